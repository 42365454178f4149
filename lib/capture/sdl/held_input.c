#include "capture/sdl/held_input.h"

#include "capture/take_over.h"

static EVR_ARRAY(SDL_Event) releases;

void evr_sdl_held_input_restart(void)
{
    releases.count = 0;
}

/* The event that ends this press, or the release itself. False for any other event. */
static bool find_release(const SDL_Event *event, SDL_Event *release)
{
    *release = *event;
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        release->key = (SDL_KeyboardEvent){.type = SDL_KEYUP,
                                           .windowID = event->key.windowID,
                                           .keysym.scancode = event->key.keysym.scancode,
                                           .keysym.sym = event->key.keysym.sym};
        return true;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        release->type = SDL_MOUSEBUTTONUP;
        release->button.state = SDL_RELEASED;
        return true;
    case SDL_JOYBUTTONDOWN:
    case SDL_JOYBUTTONUP:
        release->type = SDL_JOYBUTTONUP;
        release->jbutton.state = SDL_RELEASED;
        return true;
    case SDL_CONTROLLERBUTTONDOWN:
    case SDL_CONTROLLERBUTTONUP:
        release->type = SDL_CONTROLLERBUTTONUP;
        release->cbutton.state = SDL_RELEASED;
        return true;
    default:
        return false;
    }
}

static uint64_t control_of(const SDL_Event *release)
{
    if (release->type == SDL_KEYUP)
        return (uint64_t)release->key.keysym.scancode << 32 | (uint32_t)release->key.keysym.sym;
    if (release->type == SDL_MOUSEBUTTONUP)
        return release->button.button;
    /* A controller's event is laid out as a joystick's. */
    return (uint64_t)(uint32_t)release->jbutton.which << 8 | release->jbutton.button;
}

void evr_sdl_held_input_follow(const SDL_Event *event)
{
    SDL_Event release;
    if (!evr_take_over_is_wanted() || !find_release(event, &release))
        return;
    for (size_t i = 0; i < releases.count; i++)
        if (releases.items[i].type == release.type &&
            control_of(&releases.items[i]) == control_of(&release))
            releases.items[i] = releases.items[--releases.count];
    SDL_Event *added = event->type == release.type ? NULL : EVR_ARRAY_PUSH(&releases);
    if (added)
        *added = release;
}

void evr_sdl_held_input_release(void)
{
    for (size_t i = 0; evr_sdl.GetTicks && i < releases.count; i++)
        releases.items[i].common.timestamp = evr_sdl.GetTicks();
    if (releases.count)
        evr_sdl.PeepEvents(releases.items, (int)releases.count, SDL_ADDEVENT, 0, 0);
    releases.count = 0;
}
