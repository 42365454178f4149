/* The program's filters, watches, timers and mixer hooks. Each run of one is an input. */
#ifndef EVR_CAPTURE_SDL_CALLBACKS_H
#define EVR_CAPTURE_SDL_CALLBACKS_H

#include "capture/sdl/inputs.h"

void evr_sdl_callbacks_restart(void);

/* Gives a token, for SDL to pass to evr_sdl_callback_run in place of calling `function`. It is NULL
 * if the call is not captured, `function` is NULL, or memory runs out. */
void *evr_sdl_callback_add(const evr_call *call, evr_sdl_callback_kind kind, evr_function function,
                           void *user);

/* For a filter, since a replay's events are those that the recorded one let in. The token may be
 * NULL. */
void evr_sdl_callback_check_results(void *token);

/* For one that cannot run again. The token may be NULL. */
void evr_sdl_callback_expire(void *token);

/* SDL has forgotten its filter and its watches. */
void evr_sdl_filters_expire(void);

typedef struct evr_sdl_registration {
    evr_sdl_callback_kind kind;
    evr_function function;
    void *user;
    bool has_checked_results;
} evr_sdl_registration;

/* These two are for any thread. A replay does not run the callback, and gives 1. */
evr_sdl_registration evr_sdl_callback_of(void *token);
int evr_sdl_callback_run(void *token, int argument, SDL_Event *event);

/* These bracket a real call in which callbacks may run, and do nothing unless it is captured.
 * Closing records those that ran, or in a replay runs them. */
void evr_sdl_callbacks_open(evr_call *call);
void evr_sdl_callbacks_close(evr_call *call);

/* For SDL_PushEvent, whose callbacks get the program's own `pushed`. */
void evr_sdl_callbacks_close_push(evr_call *call, SDL_Event *pushed);

/* For a caller that holds `mutex`, which they may need. True if there were any. */
bool evr_sdl_callbacks_close_under(evr_call *call, SDL_mutex *mutex);

/* Other threads' callbacks run at once, until the next bracket. */
void evr_sdl_callbacks_stop_waiting(void);

/* Whether the program has had a filter or a watch in this session. */
bool evr_sdl_has_filtered(void);

#endif
