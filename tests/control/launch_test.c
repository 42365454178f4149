/* The launcher's own promises, on shell commands. tests/e2e has them with real replays. */
#include "tests/support/testing.h"

#include "tools/control/launch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static evr_launch *start_script(const char *script, evr_standard_streams streams)
{
    char shell[] = "sh", flag[] = "-c", text[256];
    snprintf(text, sizeof text, "%s", script);
    const evr_launch_options options = {.program = (char *[]){shell, flag, text, NULL},
                                        .request.mode = EVR_MODE_REPLAY,
                                        .replay_path = "unused.evr",
                                        .streams = streams,
                                        .timeout_s = 60};
    evr_launch *launch = evr_launch_start(&options, NULL);
    assert_non_null(launch);
    return launch;
}

static const char *await_output(evr_launch *launch, const char *part)
{
    for (bool over = false; !over && !strstr(evr_buffer_text(evr_launch_output(launch)), part);) {
        evr_launch_wait(&launch, 1);
        over = evr_launch_poll(launch);
    }
    assert_contains(evr_buffer_text(evr_launch_output(launch)), part);
    return evr_buffer_text(evr_launch_output(launch));
}

static void pseudo_terminal_has_a_size(void **state)
{
    (void)state;
    evr_launch *launch = start_script("stty size </dev/tty", EVR_STREAMS_PTY);
    await_output(launch, "24 80");
    evr_launch_destroy(launch);
}

static void flood_of_output_keeps_its_end_in_bounded_memory(void **state)
{
    (void)state;
    evr_launch *launch =
        start_script("yes | head -c 9000000; echo last >&2; cat; exit 7", EVR_STREAMS_CAPTURED);
    assert_int_equal(WEXITSTATUS(evr_launch_await(launch, NULL)->wait_status), 7);
    assert_in_range(evr_launch_output(launch)->size, 1 << 20, 3 << 20);
    assert_contains(evr_buffer_text(evr_launch_output(launch)), "y\nlast\n");
    evr_launch_destroy(launch);
}

static void finishing_one_launch_kills_its_orphans_and_spares_anothers(void **state)
{
    (void)state;
    static const char script[] = "(setsid sleep 100 & echo $!); exec sleep 100";
    evr_launch *first = start_script(script, EVR_STREAMS_CAPTURED);
    evr_launch *second = start_script(script, EVR_STREAMS_CAPTURED);
    const pid_t first_orphan = (pid_t)strtol(await_output(first, "\n"), NULL, 10);
    const pid_t second_orphan = (pid_t)strtol(await_output(second, "\n"), NULL, 10);

    const evr_outcome *outcome = evr_launch_finish(first);

    assert_true(outcome->stopped);
    assert_int_equal(outcome->finding.verdict.result, EVR_CANNOT_VERIFY);
    assert_int_equal(kill(first_orphan, 0), -1);
    assert_int_equal(kill(second_orphan, 0), 0);
    evr_launch_destroy(first);
    evr_launch_destroy(second);
    assert_int_equal(kill(second_orphan, 0), -1);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pseudo_terminal_has_a_size),
        cmocka_unit_test(flood_of_output_keeps_its_end_in_bounded_memory),
        cmocka_unit_test(finishing_one_launch_kills_its_orphans_and_spares_anothers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
