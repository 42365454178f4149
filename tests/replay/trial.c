#include "tests/replay/trial.h"

#include "base/hash.h"
#include "store/recovery.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

const char *record_with(program run, void *context, evr_record_options options)
{
    const char *path = fresh_path(".evr");
    evr_error error;
    options.ring_bytes = options.ring_bytes ? options.ring_bytes : 1 << 20;
    if (evr_record_start(path, &options, &error) != EVR_OK)
        fail_msg("%s", error.message);
    run(context);
    if (evr_record_stop(&error) != EVR_OK && !options.max_bytes)
        fail_msg("%s", error.message);
    return path;
}

const char *record(program run, void *context)
{
    return record_with(run, context, (evr_record_options){0});
}

void die(void)
{
    for (;;)
        raise(SIGKILL);
}

const char *record_death(program run, void *context, bool lean, evr_ending seen)
{
    const char *path = fresh_path(".evr");
    const pid_t child = fork();
    if (child == 0) {
        const evr_record_options options = {.lean = lean, .ring_bytes = 1 << 20};
        if (evr_record_start(path, &options, NULL) == EVR_OK)
            run(context);
        die();
    }
    evr_error error;
    assert_int_equal(waitpid(child, NULL, 0), child);
    if (!evr_recover(path, seen, &error))
        fail_msg("%s", error.message);
    return path;
}

evr_verdict replay_with(const char *path, program run, void *context, evr_replay_options options)
{
    if (evr_replay_start(path, &options, NULL) == EVR_OK)
        run(context);
    return evr_replay_finish();
}

evr_verdict replay(const char *path, program run, void *context)
{
    return replay_with(path, run, context, (evr_replay_options){0});
}

evr_verdict replay_loosely(const char *path, program run, void *context)
{
    return replay_with(path, run, context, (evr_replay_options){.loose = true});
}

uint64_t outside(void)
{
    static _Atomic uint64_t calls;
    return evr_hash_word(0, ++calls);
}

void check_verdict(evr_verdict verdict, evr_result result, const char *const *parts,
                   const char *file, int line)
{
    if (verdict.result != result) {
        print_error("the result is %d, not %d:\n%s", verdict.result, result, verdict.report);
        _fail(file, line);
    }
    for (; *parts; parts++) {
        if (!strstr(verdict.report, *parts)) {
            print_error("\"%s\" is not in:\n%s", *parts, verdict.report);
            _fail(file, line);
        }
    }
}
