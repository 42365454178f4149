/* Installing SDL's wrappers. --capture redirects the program's imports to them. evr/sdl2.h asks for
 * one at each call, which gives it the caller's file and line, and works with a static SDL too. */
#include "capture/sdl.h"

#include "base/own_calls.h"
#include "bus/thread.h"
#include "capture/sdl/callbacks.h"
#include "capture/sdl/devices.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/headless.h"
#include "capture/sdl/held_input.h"
#include "capture/sdl/keyboard.h"
#include "capture/sdl/music.h"
#include "capture/sdl/queue.h"
#include "capture/sdl/screen.h"
#include "capture/sdl/time.h"
#include "capture/sdl/windows.h"
#include "capture/take_over.h"
#include "evr/detail/sdl2_route.h"
#include "intercept/modules.h"

#include <stdlib.h>
#include <string.h>

static const evr_sdl_family *const input_families[] = {
    &evr_sdl_queue_calls,   &evr_sdl_keyboard_calls, &evr_sdl_clock_calls,
    &evr_sdl_pointer_calls, &evr_sdl_filter_calls,   &evr_sdl_device_calls};
static const evr_sdl_family *const system_families[] = {
    &evr_sdl_timer_calls, &evr_sdl_window_calls, &evr_sdl_system_calls,  &evr_sdl_audio_calls,
    &evr_sdl_mixer_calls, &evr_sdl_music_calls,  &evr_sdl_request_calls, &evr_sdl_cursor_calls};
static const evr_sdl_family *const drawing_families[] = {
    &evr_sdl_renderer_calls, &evr_sdl_texture_calls, &evr_sdl_drawing_calls,
    &evr_sdl_surface_calls};

static atomic_bool program_redirects;

static void intercept(const evr_sdl_family *const *families, size_t count, evr_callers callers)
{
    for (size_t i = 0; i < count; i++)
        evr_intercept(families[i]->rows, families[i]->count, callers);
}

static void intercept_input(void)
{
    intercept(input_families, EVR_COUNT_OF(input_families), EVR_OWN_CODE);
    evr_intercept_later_modules(NULL);
}

bool evr_sdl_can_capture(evr_error *error)
{
    (void)error;
    return true;
}

void evr_sdl_start(uint32_t session, bool captures)
{
    const evr_supplier *supplier = evr_current_supplier();
    const evr_replay_manner manner = supplier ? supplier->manner() : (evr_replay_manner){0};
    evr_sdl_session.captures = captures;
    evr_sdl_session.is_replay = supplier;
    evr_sdl_session.is_headless = captures && supplier && !evr_sdl_can_be_watched(manner);
    evr_sdl_session.is_hurried = evr_take_over_is_wanted() && !manner.is_paced;
    evr_sdl_session.compares_format_1 = manner.compares_format_1;
    evr_sdl_session.routed_site = NULL;
    evr_sdl_facts_restart();
    evr_sdl_callbacks_restart();
    evr_sdl_queue_restart();
    evr_sdl_keyboard_restart();
    evr_sdl_devices_restart();
    evr_sdl_screen_restart();
    evr_sdl_music_restart();
    evr_sdl_held_input_restart();
    evr_sdl_windows_restart();
    evr_sdl_session.session = session;
    if (!(captures || program_redirects) || !evr_sdl_find_helpers())
        return;
    intercept_input();
    if (!captures)
        return;
    intercept(system_families, EVR_COUNT_OF(system_families), EVR_OWN_CODE);
    intercept(drawing_families, EVR_COUNT_OF(drawing_families), EVR_ALL_CODE);
    evr_sdl_choose_drivers();
}

void evr_sdl_go_live(void)
{
    const bool has_events = evr_sdl.PumpEvents && evr_sdl.FilterEvents && evr_sdl.PeepEvents &&
                            (!evr_sdl.WasInit || evr_sdl.WasInit(SDL_INIT_EVENTS));
    /* First, so that the events which are dropped reach none of the program's callbacks. */
    if (has_events)
        evr_sdl_queue_go_live(evr_sdl_clocks_go_live());
    evr_sdl_session.is_replay = evr_sdl_session.is_hurried = false;
    if (has_events && evr_sdl_session.captures)
        evr_sdl_windows_go_live();
}

void evr_sdl_stop(void)
{
    evr_sdl_session.session = 0;
}

void evr_sdl_redirect(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    if (!atomic_exchange(&program_redirects, true) && evr_sdl_is_logic_thread() &&
        evr_sdl_find_helpers())
        intercept_input();
}

static const evr_interception *find_row(const char *name)
{
    for (size_t i = 0; i < EVR_COUNT_OF(input_families); i++)
        for (size_t row = 0; row < input_families[i]->count; row++)
            if (strcmp(input_families[i]->rows[row].name, name) == 0)
                return &input_families[i]->rows[row];
    return NULL;
}

bool evr_sdl_takes_in(const char *function)
{
    return program_redirects && find_row(function);
}

/* The program's address for a function may be that of an import, which would lead back here. */
static void learn(const evr_sdl_function_ *functions)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    const bool is_shared = evr_sdl_find_helpers();
    for (const evr_sdl_function_ *each = functions; each->name; each++) {
        const evr_function address = is_shared ? evr_find_function(each->name) : each->address;
        const evr_interception *row = find_row(each->name);
        evr_sdl_offer_helper(each->name, address);
        if (row && !*row->original)
            *row->original = address;
    }
}

evr_function evr_sdl_route(const evr_sdl_function_ *functions, unsigned index, const char *site)
{
    static bool has_learnt;
    const evr_sdl_function_ *wanted = &functions[index];
    if (!evr_sdl_is_logic_thread() || evr_this_thread.reading) {
        evr_sdl_keyboard_hear_of(wanted->name);
        return wanted->address;
    }
    if (!has_learnt)
        learn(functions);
    has_learnt = true;
    const evr_interception *row = find_row(wanted->name);
    evr_sdl_session.routed_site = row ? site : NULL;
    return row ? row->replacement : wanted->address;
}
