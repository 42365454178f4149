/* Running the handlers of pending signals at places that a replay can find again. */
#ifndef EVR_CAPTURE_DEFERRAL_H
#define EVR_CAPTURE_DEFERRAL_H

#include "capture/call.h"

#include <ucontext.h>

void evr_deferral_begin(void);

/* At a take-over: live signals reach their handlers again. */
void evr_deferral_go_live(void);

/* The watcher of calls, for a program that has a handler. */
void evr_deferral_watch_call(evr_call *call, evr_call_stage stage);

/* On the logic thread, which may be a daemon's child by now. */
void evr_deferral_follow_process(void);

/* The rest are for the stand-in, which may not ask the session, since that could settle a fork. */
bool evr_deferral_is_of_this_process(void);
bool evr_deferral_is_replayed(void);

/* Ctrl-C or the like has come. */
void evr_deferral_note_interruption(void);

/* On the logic thread, these run a handler there and then if it is not to wait any longer. */
void evr_deferral_run_if_due(ucontext_t *context, bool was_in_evr);
void evr_deferral_take_nudge(ucontext_t *context, bool was_in_evr);

#endif
