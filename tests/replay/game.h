/* A small game that does one of everything in each frame, and can be told to do it differently. */
#ifndef EVR_TESTS_REPLAY_GAME_H
#define EVR_TESTS_REPLAY_GAME_H

#include "tests/replay/trial.h"

enum {
    GAME_FRAMES = 7
};

typedef enum deed {
    AS_USUAL,
    /* Changes of behaviour */
    ADD_EVENT,
    ADD_EVENT_LAST,
    DROP_EVENT,
    SWAP_EVENTS,
    ALTER_EVENT,
    QUEUE_INSTEAD,
    ALTER_CHECK,
    DROP_CHECK,
    RENAME_CHECK,
    EXTRA_VALUE,
    END_EARLY,
    RETYPE_FIELD,
    /* Changes that only a strict replay minds */
    SKIP_HANDLER,
    ADD_HANDLER,
    RENAME_HANDLER,
    CONSUME,
    EXTRA_DISPATCH,
    /* Changes that no replay minds */
    MOVE_LINES,
    REORDER_FIELDS,
    EXTRA_CLOCK_READS,
    MORE_LIVE_INPUT,
    /* Changes that leave a gap */
    SKIP_VALUE,
    SKIP_POLL,
    /* Ways to end, in a handler */
    DIE,
    JUMP
} deed;

typedef struct game {
    deed deed;
    int at_frame;
    int frames; /* GAME_FRAMES by default */
    jmp_buf *jump;

    evr_bus *bus;
    const evr_type *hit_type;
    int frame;
    int64_t score;
    int keys, hits, sounds, taken_inputs, live_reads;
} game;

/* It ends frame 0, so the game's own first frame is the recording's frame 1. */
void game_open(game *self);
void game_step(game *self);

/* The whole run, as a `program`. */
void play(void *context);

#endif
