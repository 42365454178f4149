/* Prints all that it gets through evr/sdl2.h. Its argument says what happens outside it. */
#define EVR_SDL_REDIRECT
#include <evr/sdl2.h>

#include <stdio.h>
#include <string.h>

#undef SDL_GetKeyboardState

static void push(SDL_Event event)
{
    SDL_PushEvent(&event);
}

/* Fills every member, so that one that is not described shows as a difference in the output. */
static void push_every_kind(void)
{
    static const Uint32 types[] = {SDL_KEYDOWN,       SDL_TEXTINPUT,    SDL_MOUSEMOTION,
                                   SDL_MOUSEBUTTONUP, SDL_MOUSEWHEEL,   SDL_JOYAXISMOTION,
                                   SDL_JOYBALLMOTION, SDL_FINGERMOTION, SDL_MULTIGESTURE};
    for (size_t i = 0; i < SDL_arraysize(types); i++) {
        SDL_Event event;
        memset(&event, 'a', sizeof event);
        event.type = types[i];
        if (event.type == SDL_TEXTINPUT)
            strcpy(event.text.text, "é");
        push(event);
    }
    push((SDL_Event){.drop = {.type = SDL_DROPFILE, .file = SDL_strdup("level 2.map")}});
    for (int code = 0; code < 300; code++)
        push((SDL_Event){.user = {.type = SDL_USEREVENT, .code = code}});
}

/* A pushed event does not change SDL's own state, so this does. */
static void hold_keys(Uint8 held)
{
    Uint8 *keys = (Uint8 *)SDL_GetKeyboardState(NULL);
    keys[SDL_SCANCODE_A] = keys[SDL_SCANCODE_UP] = held;
    SDL_SetModState(held ? KMOD_LSHIFT : KMOD_NONE);
}

static void act_outside(const char *mode, int frame, SDL_Window *window)
{
    if (!strcmp(mode, "busy")) {
        hold_keys(frame == 1);
        SDL_WarpMouseInWindow(window, 10 + frame, 20);
        if (frame == 0)
            push_every_kind();
    }
    if (!strcmp(mode, "pointer") && frame == 1)
        push((SDL_Event){.user = {.type = SDL_USEREVENT, .data2 = window}});
    if (!strcmp(mode, "close") && frame == 1)
        push((SDL_Event){.type = SDL_QUIT});
}

static void print_event(const SDL_Event *event)
{
    printf("event %#x at %u:", event->type, event->common.timestamp);
    if (event->type == SDL_KEYDOWN)
        printf(" %x %x %x %x", (unsigned)event->key.keysym.scancode, event->key.keysym.sym,
               event->key.keysym.mod, event->key.repeat);
    if (event->type == SDL_TEXTINPUT)
        printf(" %s", event->text.text);
    if (event->type == SDL_MOUSEMOTION)
        printf(" %d %d", event->motion.x, event->motion.yrel);
    if (event->type == SDL_MOUSEWHEEL)
        printf(" %d %g", event->wheel.y, event->wheel.preciseY);
    if (event->type == SDL_MULTIGESTURE)
        printf(" %g %d", event->mgesture.dTheta, event->mgesture.numFingers);
    if (event->type == SDL_USEREVENT)
        printf(" code %d%s", event->user.code, event->user.data2 ? " with data" : "");
    if (event->type == SDL_DROPFILE) {
        printf(" %s", event->drop.file);
        SDL_free(event->drop.file);
    }
    putchar('\n');
}

static void print_state(const Uint8 *keys)
{
    int x, y, moved;
    SDL_GetMouseState(&x, &y);
    SDL_GetRelativeMouseState(&moved, NULL);
    printf("keys %d%d%d, modifiers %d, mouse %d,%d moved %d\n", keys[SDL_SCANCODE_A],
           keys[SDL_SCANCODE_B], keys[SDL_SCANCODE_UP], (int)SDL_GetModState(), x, y, moved);
    printf("time %u %" SDL_PRIu64 " %" SDL_PRIu64 "/%" SDL_PRIu64 "\n", SDL_GetTicks(),
           SDL_GetTicks64(), SDL_GetPerformanceCounter(), SDL_GetPerformanceFrequency());
}

static bool poll_events(void)
{
    bool running = true;
    for (SDL_Event event; SDL_PollEvent(&event); running &= event.type != SDL_QUIT)
        print_event(&event);
    return running;
}

/* The first dispatch and all but the first poll each end a frame. */
static int poll_beside_a_bus(void)
{
    evr_bus *bus = evr_bus_create("game");
    evr_dispatch(bus);
    for (int i = 0; i < 20; i++)
        poll_events();
    evr_bus_destroy(bus);
    SDL_Quit();
    return 0;
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (SDL_Init(SDL_INIT_VIDEO))
        return 3;
    if (!strcmp(mode, "bus"))
        return poll_beside_a_bus();
    SDL_Window *window = SDL_CreateWindow("loop", 0, 0, 64, 64, 0);
    const Uint8 *keys = evr_sdl_get_keyboard_state(NULL);
    int frame = 0;
    for (; poll_events(); frame++) {
        print_state(keys);
        if (strcmp(mode, "unchecked") != 0)
            EVR_CHECK("frame", frame);
        evr_frame();
        act_outside(mode, frame, window);
        if (frame == 5)
            push((SDL_Event){.type = SDL_QUIT});
        SDL_Delay(!strcmp(mode, "sleepy") ? 1000000 : 1);
    }
    printf("quit after %d frames\n", frame);

    SDL_Event event;
    printf("waited: %d\n", SDL_WaitEventTimeout(&event, !strcmp(mode, "sleepy") ? 1000000 : 1));
    if (strcmp(mode, "sleepy") != 0)
        push((SDL_Event){.user = {.type = SDL_USEREVENT, .code = -1}});
    if (SDL_WaitEvent(&event))
        print_event(&event);
    SDL_DestroyWindow(window);
    SDL_Quit();
}
