/* What Ctrl-C, SIGTERM, SIGHUP and a closed pipe do to a command.
 *
 * By default they end it at once and quietly, after removing its temporary files, so most commands
 * need nothing from here. */
#ifndef EVR_CLI_SIGNALS_H
#define EVR_CLI_SIGNALS_H

#include <stdbool.h>

void evr_signals_install(void);

/* From now on such a signal only makes evr_interrupted true and blocking calls fail with EINTR. The
 * command winds up and returns, and evr then ends by that signal. */
void evr_interrupt_defer(void);

/* The last such signal, or 0. */
int evr_interrupted(void);

/* Whether the terminal sent it, and so to every process of the job. */
bool evr_interrupt_was_typed(void);

/* For a command to which the signal was an ordinary request, so that its exit status stands. */
void evr_interrupt_forget(void);

/* Ends evr as that signal would, with no core dump. */
_Noreturn void evr_die_by_signal(int signal_number);

/* Passes on how a program ended: it returns the exit status, or ends evr by the same signal. */
int evr_exit_as(int wait_status);

#endif
