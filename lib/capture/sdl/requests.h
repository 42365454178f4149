/* What the program plays, and what else it asks of SDL. A replay serves such a call's result and
 * all that followed from it, such as events or a window's size, so a change in the call would
 * otherwise not show. Each is a check, whose text is the function's name and then `detail`, as for
 * printf. None is made without --capture, or in a call that is not captured. */
#ifndef EVR_CAPTURE_SDL_REQUESTS_H
#define EVR_CAPTURE_SDL_REQUESTS_H

#include "capture/sdl/library.h"
#include "stream/captured_names.h"

bool evr_sdl_checks_calls(const evr_call *call);

/* `detail` may be NULL. */
void evr_sdl_check_call(const evr_call *call, const char *check, const char *detail, ...)
    EVR_PRINTF(3, 4);

/* For the `call` in scope. The arguments are evaluated only if it is checked. */
#define EVR_SDL_CHECK(check, ...)                                                                  \
    (evr_sdl_checks_calls(&call) ? evr_sdl_check_call(&call, check, __VA_ARGS__) : (void)0)
#define EVR_SDL_REQUEST(...) EVR_SDL_CHECK(EVR_SDL_REQUEST_CHECK, __VA_ARGS__)
#define EVR_SDL_SOUND(...) EVR_SDL_CHECK(EVR_SOUND_CHECK, __VA_ARGS__)

void evr_sdl_check_push(const evr_call *call, const SDL_Event *event);

/* These put arguments in a form that is the same in every run. Each takes NULL. */
const char *evr_sdl_or_empty(const char *text);
unsigned evr_sdl_id_of(SDL_Window *window);
unsigned long long evr_sdl_hash_of(const void *data, size_t size);

#endif
