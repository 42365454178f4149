/* Running the program's signal handlers at the same places in a replay. */
#ifndef EVR_CAPTURE_SIGNALS_H
#define EVR_CAPTURE_SIGNALS_H

#include "capture/call.h"

#include <signal.h>

/* On the logic thread, as capture starts. */
void evr_signals_begin(void);

/* The rest do nothing for a call that is not captured. */

/* The call may have set the signal's action, or a timer that sends it. */
void evr_signals_follow_action(const evr_call *call, int number);
void evr_signals_follow_timer(const evr_call *call, int number);

/* The call may have changed which signals are blocked. */
void evr_signals_follow_mask(const evr_call *call);

/* Runs the handlers of the signals that have arrived, before the call changes what those mean. */
void evr_signals_deliver(evr_call *call);

/* The call is about to send this signal; or 0, once it has. */
void evr_signals_sending(const evr_call *call, int number);

/* The program is about to longjmp, perhaps out of a handler whose calls are not captured. */
void evr_signals_jump(void);

#endif
