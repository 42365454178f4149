/* Makes random calls on SDL's queue for each of some seeds, and prints every result.
 * With "alone", no event comes from outside. */
#ifndef UNMARKED
#define EVR_SDL_REDIRECT
#include <evr/sdl2.h>
#endif

#include <SDL.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    SEEDS = 40,
    CALLS = 150,
    ROOM = 4
};

static const Uint32 types[] = {SDL_KEYDOWN,       SDL_KEYUP,     SDL_MOUSEMOTION,
                               SDL_JOYBUTTONDOWN, SDL_USEREVENT, SDL_USEREVENT + 1,
                               SDL_USEREVENT + 2};
static Uint64 state;
static int serial, targets[64];
static bool is_alone;

static int roll(int sides)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)((state >> 33) % (unsigned)sides);
}

static Uint32 any_type(void)
{
    return types[roll(SDL_arraysize(types))];
}

/* The last type holds an address, which only the program itself can give. */
static SDL_Event new_event(Uint32 type)
{
    SDL_Event event = {.common.type = type};
    event.user.windowID = (Uint32)++serial;
    if (type == SDL_USEREVENT + 1)
        event.user.data1 = (void *)(intptr_t)serial;
    if (type == SDL_USEREVENT + 2) {
        event.user.windowID %= 3;
        event.user.data2 = &targets[serial % 64];
    }
    return event;
}

static void print(const char *what, const SDL_Event *event)
{
    printf(" %s:%x", what, event->type);
    if (event->type != SDL_POLLSENTINEL)
        printf("#%u", event->user.windowID);
    if (event->type == SDL_USEREVENT + 1)
        printf("=%d", (int)(intptr_t)event->user.data1);
    if (event->type == SDL_USEREVENT + 2)
        printf("@%d", (int)((int *)event->user.data2 - targets));
}

static int filter(void *modulus, SDL_Event *event)
{
    print("filter", event);
    return event->type == SDL_POLLSENTINEL || event->user.windowID % (uintptr_t)modulus != 0;
}

static int watch(void *number, SDL_Event *event)
{
    print(number ? "second" : "first", event);
    if (number && event->type == SDL_KEYUP) {
        SDL_Event echo = new_event(SDL_USEREVENT);
        SDL_PushEvent(&echo);
    }
    return 0;
}

/* Through a pointer that evr does not see, as a driver adds them. */
static void come_from_outside(int count)
{
    int (*add)(SDL_Event *, int, SDL_eventaction, Uint32, Uint32);
    *(void **)&add = dlsym(RTLD_NEXT, "SDL_PeepEvents");
    while (count--) {
        SDL_Event event = new_event(types[roll(SDL_arraysize(types) - 1)]);
        if (!is_alone)
            add(&event, 1, SDL_ADDEVENT, 0, 0);
    }
}

static void print_result(const char *what, int count, const SDL_Event *events)
{
    printf(" %s %d", what, count);
    for (int i = 0; events && i < count; i++)
        print("got", &events[i]);
}

static void call_one(void)
{
    SDL_Event events[ROOM];
    const Uint32 type = any_type(), last = type + (Uint32)roll(2) * 0x8000;
    const int few = roll(ROOM) + 1;
    void *const user = (void *)(uintptr_t)(few + 1);
    SDL_EventFilter found;
    void *found_user;
    switch (roll(24)) {
    case 0:
    case 1:
    case 2:
        come_from_outside(roll(30) ? few : 200);
        break;
    case 3:
    case 4:
    case 5:
        events[0] = new_event(type);
        print_result("push", SDL_PushEvent(events), NULL);
        break;
    case 6:
        events[0] = new_event(type);
        print_result("add", SDL_PeepEvents(events, 1, SDL_ADDEVENT, 0, 0), NULL);
        break;
    case 7:
        while (SDL_PollEvent(events))
            print("drained", events);
        print("left", events);
        break;
    case 8:
        print_result("ask", SDL_PollEvent(NULL), NULL);
        break;
    case 9:
        print_result("wait", SDL_WaitEventTimeout(events, SDL_HasEvents(0, SDL_LASTEVENT) * 1000),
                     events);
        break;
    case 10:
        print_result("peek", SDL_PeepEvents(events, few, SDL_PEEKEVENT, type, last), events);
        break;
    case 11:
        print_result("get", SDL_PeepEvents(events, few, SDL_GETEVENT, type, last), events);
        break;
    case 12:
        print_result("count", SDL_PeepEvents(NULL, 0, SDL_PEEKEVENT, type, last), NULL);
        break;
    case 13:
        print_result("has", few % 2 ? (int)SDL_HasEvent(type) : (int)SDL_HasEvents(type, last),
                     NULL);
        break;
    case 14:
        few % 2 ? SDL_FlushEvent(type) : SDL_FlushEvents(type, last);
        break;
    case 15:
        print_result("state", SDL_EventState(type, few % 3 - 1), NULL);
        break;
    case 16:
        if (roll(3) == 0)
            SDL_SetEventFilter(few % 2 ? filter : NULL, user);
        print_result("filtered", SDL_GetEventFilter(&found, &found_user), NULL);
        printf(" %d %d", found == filter, (int)(uintptr_t)found_user);
        break;
    case 17:
        roll(3) ? SDL_DelEventWatch(watch, few % 2 ? &state : NULL)
                : SDL_AddEventWatch(watch, few % 2 ? &state : NULL);
        break;
    case 18:
        SDL_FilterEvents(filter, user);
        break;
    case 19:
        SDL_PumpEvents();
        break;
    default:
        print_result("poll", SDL_PollEvent(events), events);
    }
    putchar('\n');
}

int main(int count, char **arguments)
{
    (void)arguments;
    is_alone = count > 1;
    for (Uint64 seed = 1; seed <= SEEDS; seed++) {
        printf("seed %d\n", (int)seed);
        state = seed;
        SDL_Init(SDL_INIT_EVENTS);
        for (int i = 0; i < CALLS; i++)
            call_one();
        SDL_Quit();
    }
#ifndef UNMARKED
    EVR_CHECK("events", serial);
#endif
}
