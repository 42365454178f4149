#include "cli/signals.h"

#include "base/buffer.h"
#include "cli/progress.h"
#include "store/private_copy.h"
#include "tools/files/temporary.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t deferring;
static volatile sig_atomic_t received; /* the last signal that was deferred */
static volatile sig_atomic_t typed;    /* it came from a key, such as Ctrl-C */

_Noreturn void evr_die_by_signal(int signal_number)
{
    evr_temporary_remove_all();
    evr_progress_clear();
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

int evr_exit_as(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    fflush(stdout);
    evr_die_by_signal(WTERMSIG(wait_status));
}

static void on_signal(int signal_number, siginfo_t *details, void *context)
{
    (void)context;
    if (!deferring)
        evr_die_by_signal(signal_number);
    typed = details->si_code == SI_KERNEL && signal_number != SIGHUP;
    received = signal_number;
}

static void ignore_closed_pipes(void)
{
    signal(SIGPIPE, SIG_IGN);
}

/* The write then fails with an error. Unlike SIG_IGN, a handler is not passed on to programs. */
static void on_file_too_large(int signal_number)
{
    (void)signal_number;
}

void evr_signals_install(void)
{
    evr_private_copies_watch(evr_temporary_follow_folder);
    if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < EVR_COUNT_OF(endings); i++) {
        /* A signal that was ignored when evr started stays ignored, since nohup and a shell's & do
         * that on purpose. SIGPIPE is the exception: evr always stops for a closed pipe, and
         * ignores it again only in the programs that it starts. */
        struct sigaction inherited;
        sigaction(endings[i], NULL, &inherited);
        const bool ignored = inherited.sa_handler == SIG_IGN;
        if (!ignored || endings[i] == SIGPIPE)
            sigaction(endings[i], &action, NULL);
        if (ignored && endings[i] == SIGPIPE)
            pthread_atfork(NULL, NULL, ignore_closed_pipes);
    }
}

void evr_interrupt_defer(void)
{
    deferring = true;
}

int evr_interrupted(void)
{
    return received;
}

bool evr_interrupt_was_typed(void)
{
    return typed;
}

void evr_interrupt_forget(void)
{
    received = 0;
}
