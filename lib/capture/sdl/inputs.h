/* SDL's events as inputs with named fields, and the two buses that carry them. */
#ifndef EVR_CAPTURE_SDL_INPUTS_H
#define EVR_CAPTURE_SDL_INPUTS_H

#include "capture/sdl/library.h"

typedef enum evr_sdl_callback_kind {
    EVR_SDL_FILTER, /* or a watch; its event is the next input */
    EVR_SDL_TIMER,
    EVR_SDL_CHANNEL_FINISHED,
    EVR_SDL_MUSIC_FINISHED
} evr_sdl_callback_kind;

typedef enum evr_sdl_callback_place {
    EVR_SDL_IN_THIS_CALL,
    EVR_SDL_IN_EARLIER_CALL, /* on the logic thread, in a call that evr does not follow */
    EVR_SDL_ON_OTHER_THREAD
} evr_sdl_callback_place;

/* One run of one of the program's callbacks. */
typedef struct evr_sdl_callback {
    uint32_t kind, place;
    uint32_t number;  /* the session's callbacks count from 1, as the program registers them */
    int32_t argument; /* a timer's interval, or a channel */
} evr_sdl_callback;

typedef struct evr_sdl_input {
    evr_sdl_callback callback; /* all zero for an event of the queue */
    SDL_Event event;
    bool owns_text;           /* it was supplied, and its text has not been handed to the program */
    bool lacks_address;       /* it was supplied, and its pointers must come from the live event */
    uint8_t window_system[8]; /* the start of a SDL_SysWMmsg, which is all that is not an address */
} evr_sdl_input;

typedef EVR_ARRAY(evr_sdl_input) evr_sdl_inputs;

typedef enum evr_sdl_bus {
    EVR_SDL_QUEUE_BUS,
    EVR_SDL_CALLBACK_BUS,
    EVR_SDL_BUSES
} evr_sdl_bus;

/* Whether a user event holds what may be an address, and not just a small number. */
bool evr_sdl_holds_address(const SDL_Event *event);

/* The place of the text that the event's receiver must free; or NULL. */
char **evr_sdl_text_of(SDL_Event *event);

/* An input for a live event. It borrows the event's text. */
evr_sdl_input evr_sdl_input_of(const SDL_Event *event);

/* One swap. It records `inputs`, or in a replay adds the recorded ones to them. */
void evr_sdl_swap(evr_call *call, evr_sdl_bus which, evr_sdl_inputs *inputs);

/* Frees what the input owns. */
void evr_sdl_input_free(evr_sdl_input *input);

/* This thread's. */
void evr_sdl_destroy_buses(void);

#endif
