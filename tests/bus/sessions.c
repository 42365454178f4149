#include "tests/bus/sessions.h"

const char *start_recording(bool lean)
{
    const char *path = fresh_path(".evr");
    evr_error error;
    if (evr_record_start(path, &(evr_record_options){.lean = lean, .ring_bytes = 1 << 20}, &error))
        fail_msg("%s", error.message);
    return path;
}

void stop_recording(void)
{
    evr_error error;
    if (evr_record_stop(&error) != EVR_OK)
        fail_msg("%s", error.message);
}

void start_replay(const char *path)
{
    evr_error error;
    if (evr_replay_start(path, NULL, &error) != EVR_OK)
        fail_msg("%s", error.message);
}

evr_verdict expect_verdict(evr_result result)
{
    const evr_verdict verdict = evr_replay_finish();
    if (verdict.result != result)
        fail_msg("%s", verdict.report);
    return verdict;
}

const char *record_program(world *w, program run, const char *log)
{
    world_reopen(w, (evr_bus_options){0});
    const char *path = start_recording(false);
    run(w);
    stop_recording();
    assert_log(w, log);
    return path;
}

evr_verdict replay_program(world *w, const char *path, program run, evr_result result)
{
    world_reopen(w, (evr_bus_options){0});
    start_replay(path);
    run(w);
    return expect_verdict(result);
}

evr_verdict assert_replays(world *w, program run, const char *log)
{
    const evr_verdict verdict = replay_program(w, record_program(w, run, log), run, EVR_MATCHED);
    assert_log(w, log);
    return verdict;
}
