/* The program's signal handlers. The kernel knows only a stand-in for them. All of these are for
 * evr's own calls (base/own_calls.h). */
#ifndef EVR_CAPTURE_HANDLERS_H
#define EVR_CAPTURE_HANDLERS_H

#include "intercept/fatal_signals.h"

#include <signal.h>
#include <stdbool.h>

typedef void (*evr_signal_handler)(int number, siginfo_t *info, void *context);

/* It runs with all signals blocked. */
void evr_handlers_use(evr_signal_handler stand_in);

/* Puts the stand-in in place of the signal's present handler, or of its default action if a timer
 * sends it. False if there is neither, or the signal is that of a crash. */
bool evr_handler_take_over(int number);
void evr_handler_note_timer(int number);

/* Turns an action that the kernel gave into the one that the program set. */
void evr_handler_reveal(int number, struct sigaction *action);
struct sigaction evr_handler_of(int number);

/* Adds the signals that are blocked while the handler runs. */
void evr_handler_add_mask(int number, sigset_t *mask);

/* Does what the kernel would, with that mask, which it leaves in force. The handler's calls are
 * captured only if `is_captured`. `context` may be NULL. */
void evr_handler_run(siginfo_t *info, void *context, const sigset_t *mask, bool is_captured);

/* Does the default action at once, unless that would stop the process. */
void evr_signal_act_by_default(int number);

bool evr_signal_stops(int number);

/* While they are on, the stand-in gets a *nudge* on the logic thread every millisecond. A call
 * that one interrupts is restarted if it would be for that signal. */
void evr_nudges_prepare(void);
void evr_nudges_turn_on(int for_number);
void evr_nudges_turn_off(void);
bool evr_is_nudge(const siginfo_t *info);
void evr_nudges_unblock_in(sigset_t *mask);

#endif
