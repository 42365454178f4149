/* Reads of what SDL reports. Each is named after its call, and then `detail`, which is as for
 * printf and may be NULL. In a call that is not captured, each gives `live`. */
#ifndef EVR_CAPTURE_SDL_FACTS_H
#define EVR_CAPTURE_SDL_FACTS_H

#include "capture/sdl/library.h"
#include "capture/take_over.h"

/* A fact is a state that has no idle value, such as a window's size. It is a poll whose every
 * result counts as idle. So a replay may ask more or less often, and shrinking leaves it alone. In
 * a replay, `live` is the answer until the recording has given one. */
int64_t evr_sdl_fact(evr_call *call, int64_t live, const char *detail, ...) EVR_PRINTF(3, 4);
float evr_sdl_float_fact(evr_call *call, float live, const char *detail, ...) EVR_PRINTF(3, 4);
double evr_sdl_double_fact(evr_call *call, double live);

/* A state that is 0 when nothing is happening, such as a button's. */
int64_t evr_sdl_activity(evr_call *call, int64_t live, const char *detail, ...) EVR_PRINTF(3, 4);

/* For an int that a call has filled in. `place` may be NULL. */
void evr_sdl_fact_at(evr_call *call, int *place, const char *detail);

/* A short text that SDL owns, or NULL. A replay's copy is never freed. */
const char *evr_sdl_text(evr_call *call, const char *live);

/* A text of any length, or NULL, for the program to SDL_free. A replay ignores `live`. */
char *evr_sdl_owned_text(evr_call *call, char *live);

/* Evaluates the expression unless the call is replayed. */
#define EVR_SDL_LIVE(...) (call.is_replayed ? 0 : (__VA_ARGS__))

/* The same, but also in a replay that is going to be taken over, and will need what it makes. */
#define EVR_SDL_KEPT(...) (call.is_replayed && !evr_take_over_is_wanted() ? 0 : (__VA_ARGS__))

void evr_sdl_facts_restart(void);

#endif
