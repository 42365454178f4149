/* What a process has that its fork does not inherit, or does not have for itself. */
#ifndef EVR_PLATFORM_PROCESS_TRAITS_H
#define EVR_PLATFORM_PROCESS_TRAITS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <termios.h>

typedef struct evr_process_traits {
    char name[16];
    struct itimerval alarm;
    sigset_t pending;
    bool has_terminal;
    struct termios modes;
} evr_process_traits;

/* Each takes the path of the process's terminal, or NULL. */
evr_process_traits evr_process_traits_save(const char *terminal);

/* For the leader of a session that has no terminal yet, with all signals blocked. */
void evr_process_traits_restore(const evr_process_traits *traits, const char *terminal);

#endif
