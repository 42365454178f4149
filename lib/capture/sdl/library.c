#include "capture/sdl/library.h"

#include "bus/thread.h"

#include <string.h>

evr_sdl_helpers evr_sdl;
evr_sdl_setup evr_sdl_session;

#define PLACE_OF(name) {"SDL_" #name, &evr_sdl.name},

static const struct {
    const char *name;
    void *place;
} helpers[] = {EVR_SDL_HELPERS(PLACE_OF)};

static void fill_if_empty(void *place, evr_function function)
{
    evr_function held;
    memcpy(&held, place, sizeof held);
    if (!held)
        memcpy(place, &function, sizeof function);
}

/* SDL 1 and SDL 3 have many of the same names, with other types. Only SDL 2 has this function. */
bool evr_sdl_find_helpers(void)
{
    if (!evr_find_function("SDL_RenderCopyExF"))
        return false;
    for (size_t i = 0; i < EVR_COUNT_OF(helpers); i++)
        fill_if_empty(helpers[i].place, evr_find_function(helpers[i].name));
    return true;
}

void evr_sdl_offer_helper(const char *name, evr_function function)
{
    for (size_t i = 0; i < EVR_COUNT_OF(helpers); i++)
        if (strcmp(helpers[i].name, name) == 0)
            fill_if_empty(helpers[i].place, function);
}

bool evr_sdl_is_logic_thread(void)
{
    const uint32_t session = evr_sdl_session.session;
    return session && evr_this_thread.logic_of == session && evr_is_observed();
}

void evr_sdl_begin_input_call(evr_call *call, const char *function, const void *caller)
{
    const char *site = NULL;
    const bool is_on_logic = evr_sdl_is_logic_thread();
    if (is_on_logic) {
        site = evr_sdl_session.routed_site;
        evr_sdl_session.routed_site = NULL;
    }
    evr_call_begin_at(call, function, caller, site);
    if (is_on_logic && !call->was_nested && !evr_this_thread.reading &&
        (site || !evr_sdl_session.compares_format_1)) {
        call->is_captured = true;
        call->is_replayed = evr_sdl_session.is_replay;
    }
}

void evr_sdl_mark_waiting(bool begins)
{
    const evr_hook_table *hooks = evr_current_hooks();
    if (hooks && hooks->idles)
        hooks->idles(begins);
}
