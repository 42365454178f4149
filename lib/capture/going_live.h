/* Has every family of calls go live at a take-over. take_over.h says how. */
#ifndef EVR_CAPTURE_GOING_LIVE_H
#define EVR_CAPTURE_GOING_LIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct evr_take_over {
    int64_t time_ns; /* in the recording */
    char *lost;      /* room for a list of what could not go on; it outlasts the session */
    size_t lost_room;
    void (*warn)(const char *message); /* may be NULL */
    char notice[80];                   /* for that, unless the program has the whole screen */
} evr_take_over;

/* As any session starts, before its calls are redirected. */
void evr_capture_prepare_take_over(bool captures);

/* On the logic thread, once the replay's hooks have gone. */
void evr_capture_take_over(const evr_take_over *wanted);

#endif
