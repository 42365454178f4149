/* Recording and replaying in this process. Anything unexpected fails the test. */
#ifndef EVR_TESTS_BUS_SESSIONS_H
#define EVR_TESTS_BUS_SESSIONS_H

#include "tests/bus/probes.h"

/* Returns the recording's path. */
const char *start_recording(bool lean);
void stop_recording(void);
void start_replay(const char *path);
evr_verdict expect_verdict(evr_result result);

/* Each run of a program is on a new bus, made before the session. */
typedef void (*program)(world *w);

const char *record_program(world *w, program run, const char *log);
evr_verdict replay_program(world *w, const char *path, program run, evr_result result);
evr_verdict assert_replays(world *w, program run, const char *log);

#endif
