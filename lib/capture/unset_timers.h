/* The timers that a replay has left unset, for a take-over to set with the time that they have
 * left. All of this is for the logic thread, and keeps errno. */
#ifndef EVR_CAPTURE_UNSET_TIMERS_H
#define EVR_CAPTURE_UNSET_TIMERS_H

#include "capture/call.h"

#include <time.h>

typedef enum evr_timer_kind {
    EVR_INTERVAL_TIMER, /* setitimer's, by its `which` */
    EVR_POSIX_TIMER,
    EVR_DESCRIPTOR_TIMER
} evr_timer_kind;

typedef struct evr_timer_id {
    evr_timer_kind kind;
    intptr_t number;
    int signal; /* or 0 */
} evr_timer_id;

void evr_unset_timers_begin(void);

/* The call has set that timer, or stopped it with a zero. It does nothing unless it is replayed. */
void evr_unset_timers_follow(const evr_call *call, evr_timer_id id, struct itimerspec setting,
                             bool is_absolute);

/* A replay has given the program this signal, or has read this descriptor. */
void evr_unset_timers_follow_signal(int number);
void evr_unset_timers_follow_read(int file);

/* `time_ns` is the recording's time at the take-over. */
void evr_unset_timers_set(int64_t time_ns);

/* What the system is to be given for a call's setting, which may be NULL. */
struct itimerspec evr_real_timer_setting(const evr_call *call, const struct itimerspec *wanted,
                                         bool is_absolute);

#endif
