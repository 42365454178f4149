/* The shrinker's candidates, resumed from checkpoints of tests/programs/hoarder.c. */
#include "tests/support/testing.h"

#include "platform/files.h"
#include "tests/support/programs.h"
#include "tools/testing/prefixes.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CANDIDATES = 12
};

static int never(void)
{
    return 0;
}

static evr_launch_options write_candidate(const evr_test_case *test, const evr_input_set *set)
{
    evr_launch_options launch = evr_test_case_launch_options(test);
    launch.request.mode = EVR_MODE_RERUN;
    launch.request.is_shrinking = true;
    launch.replay_path = fresh_path(".evr");
    assert_true(evr_input_set_write(set, launch.replay_path, NULL));
    return launch;
}

static bool *choose_flag(evr_input_set *set, uint64_t *seed)
{
    for (;;) {
        evr_input_item *item = &set->list.items[random_below(seed, (uint32_t)set->list.count)];
        if (evr_input_set_can_remove(set, item) && set->frames_kept[item->record.frame])
            return item->record.frame && !random_below(seed, 3)
                       ? &set->frames_kept[item->record.frame]
                       : &item->kept;
    }
}

static void compare_candidates(char *const *program, bool captures, uint64_t seed)
{
    const char *path = fresh_path(".evr");
    evr_launch *recorded =
        evr_launch_start(&(evr_launch_options){.program = program,
                                               .request.record.capture = captures,
                                               .record_path = path,
                                               .streams = EVR_STREAMS_DISCARDED},
                         NULL);
    assert_int_equal(evr_launch_await(recorded, NULL)->wait_status, 0);
    evr_launch_destroy(recorded);
    evr_folder_remove("den");
    fclose(fopen("seed", "w"));

    const evr_test_options options = {.program = program, .interrupted = never};
    const evr_checkpoint_limits limits = {.spacing_ns = 1,
                                          .count = 5,
                                          .bytes = EVR_CHECKPOINT_BYTES,
                                          .stall_ns = UINT64_C(30000000000)};
    evr_test_case test;
    evr_input_set set = {0};
    evr_prefixes prefixes = {0};
    evr_program_run fresh = {0}, resumed = {0};
    assert_true(evr_test_case_open(&test, &options, path, NULL));
    test.wants_only_stderr = true;
    assert_true(evr_input_set_load(&set, evr_recording_open(path, NULL), NULL));
    evr_prefixes_open(&prefixes, &test, write_candidate(&test, &set), &set, &limits);
    size_t most_kept = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        bool *flag = choose_flag(&set, &seed);
        *flag = false;
        const evr_launch_options launch = write_candidate(&test, &set);
        assert_true(evr_prefixes_run(&prefixes, &test, launch.replay_path, &set, &resumed));
        evr_run_program(&fresh, &test, launch, NULL);
        assert_contains(evr_buffer_text(&fresh.errors), "tock 5 ");
        assert_string_equal(evr_buffer_text(&resumed.errors), evr_buffer_text(&fresh.errors));
        assert_string_equal(resumed.finding.summary, fresh.finding.summary);
        most_kept = prefixes.kept.list.count > most_kept ? prefixes.kept.list.count : most_kept;
        *flag = random_below(&seed, 3);
        if (!*flag)
            evr_prefixes_follow(&prefixes, &set);
    }
    assert_int_equal(most_kept, limits.count);
    evr_prefixes_close(&prefixes);
    evr_program_run_free(&fresh);
    evr_program_run_free(&resumed);
    evr_recording_close(set.recording);
    evr_input_set_free(&set);
    evr_test_case_close(&test);
}

static void a_resumed_candidate_runs_as_a_fresh_one_does(void **state)
{
    (void)state;
    char *hoarder = program_path("hoarder"), frames[] = "16", habit[] = "keys";
    assert_false(mkdir(scratch_path("work"), 0700) || chdir(scratch_path("work")));
    fclose(fopen("seed", "w"));
    compare_candidates((char *[]){hoarder, frames, habit, NULL}, false, 1);
    compare_candidates((char *[]){hoarder, frames, habit, NULL}, true, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_candidate_runs_as_a_fresh_one_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
