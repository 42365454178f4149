/* Going back by way of checkpoints, in tests/programs/hoarder.c. */
#include "tests/viewer/harness.h"

#include "base/hash.h"
#include "platform/files.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "tests/support/programs.h"
#include "viewer/model.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FRAMES = 20,
    FEW_FRAMES = 8,
    STOPS_MAX = 4 * FRAMES,
    MOVES = 27,
    WRITER_NAPS = 2000
};

#define PATIENCE_NS UINT64_C(60000000000)

typedef struct trial {
    int frames;
    char *words[8];
    evr_recording *recording;
    viewer *model;
    grid screen;
    evr_buffer text;
} trial;

static const evr_checkpoint_limits at_every_frame = {
    .spacing_ns = 1, .count = 6, .bytes = 1 << 30, .stall_ns = PATIENCE_NS};

/* It adopts orphans, so that any process that is left behind is its child. */
static int set_up(void **state)
{
    return use_utf8(state) || prctl(PR_SET_CHILD_SUBREAPER, 1) ||
           mkdir(scratch_path("tmp"), 0700) || setenv("TMPDIR", scratch_path("tmp"), true) ||
           mkdir(scratch_path("work"), 0700) || chdir(scratch_path("work"));
}

static void reset_folder(void)
{
    evr_folder_remove("den");
    FILE *seed = fopen("seed", "w");
    assert_non_null(seed);
    fputs("the quick brown fox jumps over the lazy dog", seed);
    fclose(seed);
}

static void set_program(trial *self, const char *wrapper, const char *habit)
{
    static char shell[] = "sh", flag[] = "-c", script[128];
    snprintf(script, sizeof script, "play() { $1 \"$0\" %d %s; }; %s", self->frames, habit,
             wrapper ? wrapper : "play exec");
    memcpy(self->words, (char *[]){shell, flag, script, program_path("hoarder"), NULL},
           5 * sizeof(char *));
}

static trial record_frames(int frames, const char *habit, evr_record_options how)
{
    trial self = {.frames = frames};
    const char *path = fresh_path(".evr");
    set_program(&self, NULL, habit);
    reset_folder();
    evr_launch *launch = evr_launch_start(&(evr_launch_options){.program = self.words,
                                                                .request.record = how,
                                                                .record_path = path,
                                                                .streams = EVR_STREAMS_PTY},
                                          NULL);
    assert_non_null(launch);
    assert_int_equal(evr_launch_await(launch, NULL)->wait_status, 0);
    evr_launch_destroy(launch);
    /* The writer ends a moment after the program. */
    for (int naps = 0; waitpid(-1, NULL, WNOHANG | __WALL) >= 0 && naps < WRITER_NAPS; naps++)
        evr_sleep_ns(1000000);
    reset_folder();
    self.recording = evr_recording_open(path, NULL);
    assert_non_null(self.recording);
    return self;
}

static trial record_few(const char *habit)
{
    return record_frames(FEW_FRAMES, habit, (evr_record_options){0});
}

static trial record(const char *habit, evr_record_options how)
{
    return record_frames(FRAMES, habit, how);
}

static player *replay_of(const trial *self)
{
    return &self->model->replay;
}

static const char *draw(trial *self)
{
    grid_reset(&self->screen, 160, 30);
    viewer_draw(self->model, &self->screen);
    evr_buffer_clear(&self->text);
    grid_text(&self->screen, &self->text);
    return evr_buffer_text(&self->text);
}

static void update(trial *self, uint64_t deadline_ns)
{
    if (evr_monotonic_ns() > deadline_ns)
        fail_msg("it never settled:\n%s", draw(self));
    evr_sleep_ns(500000);
    viewer_update(self->model, (int64_t)evr_monotonic_ns());
}

/* Waits until the program has paused or ended. */
static void press_keys(trial *self, const char *keys)
{
    const uint64_t deadline_ns = evr_monotonic_ns() + PATIENCE_NS;
    viewer_type(self->model, keys);
    while (replay_of(self)->state <= RUN_RUNNING)
        update(self, deadline_ns);
}

static void run_to_frame(trial *self, uint32_t frame)
{
    char keys[32];
    snprintf(keys, sizeof keys, ":%" PRIu32 "\rr", frame);
    press_keys(self, keys);
}

static void open_viewer(trial *self, const evr_checkpoint_limits *limits, evr_gap_set allowed)
{
    self->model = viewer_create(self->recording, &(viewer_options){.name = "run.evr",
                                                                   .program = self->words,
                                                                   .allowed = allowed,
                                                                   .checkpoints = limits});
    assert_non_null(self->model);
    draw(self);
    press_keys(self, "");
}

static void close_viewer(trial *self)
{
    viewer_destroy(self->model);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    DIR *temporary = opendir(scratch_path("tmp"));
    for (const struct dirent *entry; (entry = readdir(temporary));)
        assert_int_equal(entry->d_name[0], '.');
    closedir(temporary);
}

static void finish(trial *self)
{
    close_viewer(self);
    evr_recording_close(self->recording);
    grid_free(&self->screen);
    evr_buffer_free(&self->text);
}

static uint64_t stop_of(const trial *self)
{
    return replay_of(self)->position.deliveries + replay_of(self)->position.counts.frames;
}

/* Of the program's screen, with its scrollback and colours. */
static uint64_t output_hash(const trial *self)
{
    const console *output = &replay_of(self)->output;
    grid all = {0};
    grid_reset(&all, output->screen.width, console_rows(output));
    console_draw(output, 0, 0, &all, (rect){0, 0, all.width, all.height});
    uint64_t hash = 1;
    for (size_t i = 0; i < all.cells.count; i++)
        hash = evr_hash_word(evr_hash_word(hash, (uint64_t)all.cells.items[i].characters[0]),
                             all.cells.items[i].style);
    grid_free(&all);
    return hash;
}

static pid_t launched_pid(const trial *self)
{
    return evr_launch_channel(replay_of(self)->launch)->first_pid;
}

/* What the program has printed by each stop, in runs that only go forward. */
static void learn_outputs(trial *self, uint64_t outputs[STOPS_MAX])
{
    open_viewer(self, NULL, 0);
    for (const char *const *key = (const char *const[]){".", ">", NULL}; *key; key++)
        for (press_keys(self, "R"); replay_of(self)->state == RUN_PAUSED; press_keys(self, *key))
            outputs[stop_of(self)] = output_hash(self);
    outputs[0] = output_hash(self);
    assert_contains(draw(self), "matched");
    close_viewer(self);
}

static void move_at_random(trial *self, uint64_t seed)
{
    static const char *const keys[] = {",", ",", "<", "<", ".", ">", ",,,", ".>.", "<<,"};
    uint64_t outputs[STOPS_MAX] = {0};
    learn_outputs(self, outputs);
    open_viewer(self, &at_every_frame, 0);
    const pid_t launched = launched_pid(self);
    unsigned resumed = 0;
    for (uint32_t move = 0; move < MOVES; move++) {
        const uint64_t before = stop_of(self);
        const uint32_t choice = random_below(&seed, EVR_COUNT_OF(keys) + 4);
        if (choice < EVR_COUNT_OF(keys))
            press_keys(self, keys[choice]);
        else
            run_to_frame(self, random_below(&seed, 2 + move * (FRAMES - 2) / MOVES));
        if (choice < 4 && before > 1)
            assert_in_range(before - stop_of(self), 1, 3);
        resumed += replay_of(self)->rewind.shown != NULL;
        assert_int_equal(output_hash(self),
                         outputs[replay_of(self)->state == RUN_OVER ? 0 : stop_of(self)]);
        assert_in_range(replay_of(self)->rewind.kept.list.count, 1, at_every_frame.count);
        assert_false(replay_of(self)->rewind.has_retried);
    }
    press_keys(self, "))))) ");
    assert_contains(draw(self), "matched");
    assert_int_equal(output_hash(self), outputs[0]);
    /* The checkpoints outlast the program. */
    press_keys(self, ",<");
    assert_int_equal(output_hash(self), outputs[stop_of(self)]);
    assert_int_equal(launched_pid(self), launched);
    assert_in_range(resumed, MOVES / 3, MOVES);
    assert_int_not_equal(access("den", F_OK), 0);
    finish(self);
}

static void every_move_lands_on_the_state_of_a_fresh_run(void **state)
{
    (void)state;
    trial self = record("jobs 8", (evr_record_options){0});
    set_program(&self, "echo before; play; echo after", "jobs 8");
    move_at_random(&self, 1);
}

static void so_it_does_in_a_captured_lean_recording(void **state)
{
    (void)state;
    trial self = record("", (evr_record_options){.lean = true, .capture = true});
    move_at_random(&self, 2);
}

static void expect_rerun(trial *self, const char *reason)
{
    run_to_frame(self, 3);
    const uint64_t output = output_hash(self);
    run_to_frame(self, 4);
    const pid_t before = launched_pid(self);
    run_to_frame(self, 3);
    assert_contains(self->model->message, reason);
    assert_contains(self->model->message, "by running again from the start");
    assert_contains(draw(self), " paused");
    assert_int_not_equal(launched_pid(self), before);
    assert_int_equal(output_hash(self), output);
}

static void a_checkpoint_that_differs_or_stalls_is_not_the_programs_fault(void **state)
{
    (void)state;
    evr_checkpoint_limits limits = at_every_frame;
    limits.count = 2;
    trial self = record_few("");
    set_program(&self, NULL, "pid 2");
    open_viewer(&self, &limits, 0);
    expect_rerun(&self, "differed from the recording in frame 2, which the program itself did not");
    /* After a second failure it takes no more, and still says why. */
    expect_rerun(&self, "differed");
    expect_rerun(&self, "differed");
    assert_int_equal(replay_of(&self)->rewind.kept.list.count, 0);
    press_keys(&self, "))))) ");
    assert_contains(draw(&self), "matched");
    close_viewer(&self);

    limits.stall_ns = 200000000;
    set_program(&self, NULL, "worker");
    open_viewer(&self, &limits, 0);
    expect_rerun(&self, "stalled in frame 1, which the program itself did not (a checkpoint lacks");
    finish(&self);
}

static void a_program_that_cannot_be_copied_is_run_again_and_told_why(void **state)
{
    (void)state;
    const struct sockaddr_un address = {AF_UNIX, ".X11-unix/X0"};
    const int display = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_false(mkdir(".X11-unix", 0700) ||
                 bind(display, (const void *)&address, sizeof address) || listen(display, 8));
    trial self = record_few("");
    evr_checkpoint_limits small = at_every_frame;
    evr_checkpoint_limits medium = at_every_frame;
    small.bytes = 1000;
    medium.bytes = 2 << 20;
    const struct {
        const char *wrapper, *habit;
        const evr_checkpoint_limits *limits;
        const char *reason;
    } cases[] = {
        {NULL, "display 1", &at_every_frame, "the program holds a display"},
        {NULL, "", &small, "are too large to copy"},
        {"play | cat >/dev/null", "", &at_every_frame, "goes through another process"},
        {NULL, "large", &medium, "one checkpoint takes more memory than"},
        {NULL, "child", &at_every_frame, "the program has a child process"},
        {NULL, "logger", &at_every_frame, "another thread of the program writes"},
        {NULL, "letters", &at_every_frame, "messages are waiting"},
        {NULL, "confined 2", &at_every_frame, "ended as a checkpoint was taken"},
    };
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        if (i)
            close_viewer(&self);
        set_program(&self, cases[i].wrapper, cases[i].habit);
        open_viewer(&self, cases[i].limits, 0);
        expect_rerun(&self, cases[i].reason);
    }
    close_viewer(&self);
    close(display);

    set_program(&self, "rm -rf den; echo a >seed; play exec", "");
    open_viewer(&self, &at_every_frame, EVR_ALLOW_EFFECTS);
    expect_rerun(&self, "effects are allowed");
    finish(&self);

    self = record_few("named");
    open_viewer(&self, &at_every_frame, 0);
    expect_rerun(&self, "has threads that are replayed");
    finish(&self);
}

static void the_programs_own_failure_stays_its_own(void **state)
{
    (void)state;
    trial self = record_few("");
    static const char *const cases[][2] = {{"wrong 6", " diverged"}, {"crash 6", " crashed"}};
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        if (i)
            close_viewer(&self);
        set_program(&self, NULL, cases[i][0]);
        open_viewer(&self, &at_every_frame, 0);
        const pid_t launched = launched_pid(&self);
        run_to_frame(&self, 3);
        /* It is met first after going back, and then again from just before it. */
        for (const char *const *keys = (const char *const[]){"<))))) ", ",,...", NULL}; *keys;
             keys++) {
            press_keys(&self, *keys);
            assert_contains(draw(&self), cases[i][1]);
            assert_int_equal(replay_of(&self)->finding.frame, 6);
            assert_lacks(draw(&self), "checkpoint");
            assert_int_equal(launched_pid(&self), launched);
        }
    }
    finish(&self);
}

static void a_checkpoint_that_was_killed_gives_way_to_the_one_before(void **state)
{
    (void)state;
    trial self = record_few("");
    open_viewer(&self, &at_every_frame, 0);
    run_to_frame(&self, 5);
    const uint64_t output = output_hash(&self);
    press_keys(&self, ">");
    const pid_t launched = launched_pid(&self);
    const evr_destination goal = {EVR_UNTIL_FRAME_END, 4, 5};
    kill(evr_checkpoints_before(&replay_of(&self)->rewind.kept, goal)->pid, SIGKILL);
    press_keys(&self, "<");
    assert_true(replay_of(&self)->rewind.has_retried);
    assert_int_equal(output_hash(&self), output);
    assert_int_equal(launched_pid(&self), launched);
    finish(&self);
}

static void checkpoints_keep_to_their_memory_and_gather_behind_the_cursor(void **state)
{
    (void)state;
    trial self = record("", (evr_record_options){0});
    evr_checkpoint_limits limits = at_every_frame;
    limits.count = FRAMES;
    limits.bytes = 40 << 20;
    set_program(&self, NULL, "large");
    open_viewer(&self, &limits, 0);
    run_to_frame(&self, FRAMES - 1);
    const evr_checkpoints *kept = &replay_of(&self)->rewind.kept;
    const evr_process_memory launched = evr_process_measure(launched_pid(&self));
    uint64_t bytes = launched.share_bytes;
    for (size_t i = 0; i < kept->list.count; i++)
        bytes += evr_process_measure(kept->list.items[i].pid).share_bytes;
    /* What the program itself needs is more than the limit, and is not counted. */
    assert_in_range(bytes - launched.whole_bytes, limits.bytes / 3,
                    limits.bytes + limits.bytes / 8);
    assert_int_equal(kept->list.items[kept->list.count - 1].frames, FRAMES - 1);
    finish(&self);
}

static void a_long_run_shows_progress_and_a_pause_fills_the_gap_behind_it(void **state)
{
    (void)state;
    trial self = record("", (evr_record_options){0});
    evr_checkpoint_limits limits = at_every_frame;
    limits.spacing_ns = 10000000;
    limits.count = FRAMES + 2;
    set_program(&self, NULL, "slow");
    open_viewer(&self, &limits, 0);
    player *const replay = replay_of(&self);
    const uint64_t deadline_ns = evr_monotonic_ns() + PATIENCE_NS;

    /* The program waits for the viewer at each frame, and the viewer's clock gains a second. */
    viewer_type(self.model, ":17\rr");
    while (replay->state == RUN_RUNNING && replay->position.counts.frames < 9) {
        assert_true(evr_monotonic_ns() < deadline_ns);
        evr_sleep_ns(500000);
        viewer_update(self.model, (int64_t)(replay->position.counts.frames + 1) * 1000000000);
    }
    assert_contains(draw(&self), " running 5");
    assert_contains(draw(&self), " s left");
    press_keys(&self, "");
    assert_lacks(draw(&self), " left");

    evr_checkpoints *kept = &replay->rewind.kept;
    for (int i = 0; i < 5; i++)
        evr_checkpoints_drop(kept, &kept->list.items[kept->list.count - 3]);
    const size_t thinned = kept->list.count;
    run_to_frame(&self, 16);
    const uint64_t output = output_hash(&self);
    while (replay->rewind.filler)
        update(&self, deadline_ns);
    assert_int_equal(kept->list.count, thinned + 5);
    assert_int_equal(output_hash(&self), output);
    press_keys(&self, "<<<>>>");
    assert_int_equal(output_hash(&self), output);
    finish(&self);
}

static void blame_starts_from_a_checkpoint_and_says_what_that_leaves_out(void **state)
{
    (void)state;
    trial self = record_frames(100, "tidy", (evr_record_options){0});
    set_program(&self, NULL, "spoilt");
    open_viewer(&self, &at_every_frame, 0);
    evr_checkpoints *kept = &replay_of(&self)->rewind.kept;
    kept->limits.count = 30;
    run_to_frame(&self, 26);
    /* It has no use for later ones. */
    evr_launch_channel(kept->launch)->checkpoints.spacing_ns = PATIENCE_NS;
    press_keys(&self, "))))) ");
    press_keys(&self, "a");
    const evr_blame *blame = &self.model->lines.blame;
    assert_contains(draw(&self),
                    "pantry.jars up to frame 90, where it is 104 and was recorded as 5");
    assert_contains(draw(&self), "writes up to frame 26 are not listed");
    assert_int_equal(blame->writes.count, 4);
    assert_string_equal(blame->writes.items[0].new, "104");
    assert_int_equal(blame->writes.items[3].frame, 30);
    if (blame->has_watchpoint)
        assert_contains(blame->writes.items[0].stack, "hoarder+0x");

    /* If the checkpoint fails, it is the whole run's list. */
    for (size_t i = 0; i < kept->list.count; i++)
        kill(kept->list.items[i].pid, SIGKILL);
    press_keys(&self, "1a");
    assert_int_equal(blame->writes.count, 5);
    assert_lacks(draw(&self), "checkpoint");
    finish(&self);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_move_lands_on_the_state_of_a_fresh_run),
        cmocka_unit_test(so_it_does_in_a_captured_lean_recording),
        cmocka_unit_test(a_checkpoint_that_differs_or_stalls_is_not_the_programs_fault),
        cmocka_unit_test(a_program_that_cannot_be_copied_is_run_again_and_told_why),
        cmocka_unit_test(the_programs_own_failure_stays_its_own),
        cmocka_unit_test(a_checkpoint_that_was_killed_gives_way_to_the_one_before),
        cmocka_unit_test(checkpoints_keep_to_their_memory_and_gather_behind_the_cursor),
        cmocka_unit_test(a_long_run_shows_progress_and_a_pause_fills_the_gap_behind_it),
        cmocka_unit_test(blame_starts_from_a_checkpoint_and_says_what_that_leaves_out),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
