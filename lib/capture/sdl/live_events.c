#include "capture/sdl/live_events.h"

#include "platform/ticks.h"

#include <string.h>

enum {
    NAP_NS = 200000,
    NAPS_IN_RERUN = 500,
    MESSAGES_KEPT = 64,
    MESSAGE_ROOM = 256 /* more than any system's SDL_SysWMmsg */
};

bool evr_sdl_asks_to_close(const SDL_Event *event)
{
    return event->type == SDL_QUIT ||
           (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_CLOSE);
}

static int drop_event(void *context, SDL_Event *event)
{
    SDL_Event *closing = context;
    if (evr_sdl_asks_to_close(event) && closing->type != SDL_QUIT)
        *closing = *event;
    char **text = evr_sdl_text_of(event);
    if (text)
        evr_sdl.free(*text);
    return evr_sdl_holds_address(event);
}

bool evr_sdl_drop_live_events(SDL_Event *closing)
{
    closing->type = 0;
    evr_sdl.FilterEvents(drop_event, closing);
    return closing->type != 0;
}

bool evr_sdl_look_alike(const SDL_UserEvent *one, const SDL_UserEvent *other)
{
    return one->type == other->type && one->code == other->code && one->windowID == other->windowID;
}

typedef struct search {
    SDL_UserEvent *wanted;
    size_t passed;
    bool takes, has_found;
} search;

static int look_at_event(void *context, SDL_Event *event)
{
    search *self = context;
    if (self->has_found || !evr_sdl_holds_address(event) ||
        !evr_sdl_look_alike(&event->user, self->wanted) || self->passed--)
        return true;
    self->wanted->data1 = event->user.data1;
    self->wanted->data2 = event->user.data2;
    self->has_found = true;
    return !self->takes;
}

/* Another thread may not have pushed it yet. If it never does, the replay has hung. */
static bool find_pointers(SDL_UserEvent *wanted, bool takes, size_t passed)
{
    for (unsigned naps = 0;; naps++) {
        search self = {wanted, passed, takes, false};
        evr_sdl.FilterEvents(look_at_event, &self);
        const evr_supplier *supplier = evr_current_supplier();
        if (self.has_found || !supplier)
            return self.has_found;
        const evr_replay_manner manner = supplier->manner();
        if (manner.has_verdict || (manner.is_rerun && naps == NAPS_IN_RERUN))
            return false;
        evr_sleep_ns(NAP_NS);
    }
}

void evr_sdl_sweep_live_event(const SDL_Event *event, bool is_kept)
{
    SDL_Event taken = *event;
    if (evr_sdl_holds_address(event) && find_pointers(&taken.user, true, 0) && is_kept)
        evr_sdl.PeepEvents(&taken, 1, SDL_ADDEVENT, 0, 0);
}

static SDL_SysWMmsg *message_of(const evr_sdl_input *input)
{
    static _Alignas(max_align_t) uint8_t messages[MESSAGES_KEPT][MESSAGE_ROOM];
    static size_t count;
    return memcpy(messages[count++ % MESSAGES_KEPT], input->window_system,
                  sizeof input->window_system);
}

bool evr_sdl_hand_over(evr_sdl_input *input, SDL_Event *event, bool is_taken, size_t passed)
{
    SDL_Event given = input->event;
    if (input->lacks_address && !find_pointers(&given.user, is_taken, passed))
        return false;
    if (given.type == SDL_SYSWMEVENT)
        given.syswm.msg = message_of(input);
    input->owns_text &= !is_taken;
    *event = given;
    return true;
}
