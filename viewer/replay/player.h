/* Playing, stepping and breaking. With a program they drive its replay, and without one they walk
 * the cursor through the recording. */
#ifndef EVR_VIEWER_PLAYER_H
#define EVR_VIEWER_PLAYER_H

#include "tools/control/launch.h"
#include "viewer/flow/row_cache.h"
#include "viewer/input/actions.h"
#include "viewer/replay/console.h"
#include "viewer/screen/pen.h"
#include "viewer/viewer.h"

typedef enum run_state {
    RUN_NOT_STARTED,
    RUN_RUNNING,
    RUN_PAUSED,
    RUN_OVER /* ended, or held at a divergence */
} run_state;

enum {
    PROGRAM_COLUMNS = 80,
    PROGRAM_ROWS = 24,
    QUEUED_ACTIONS_MAX = 16
};

typedef struct player {
    bool playing;
    int speed_step; /* the speed is 2 to this power, or flat out at the top */
    evr_filter *breakpoint;
    char *break_text;

    /* Without a program. */
    double clock_ns;
    int64_t ticked_ns; /* 0 until the clock first runs */
    place played;

    /* With one. */
    evr_launch *launch;
    run_state state;
    evr_position position; /* its text is not to be used */
    row_key playhead;
    place tracked; /* the cursor goes along with the playhead for as long as it is left here */
    bool runs_to_breakpoint;
    action queued[QUEUED_ACTIONS_MAX]; /* given while it was moving, to be followed once it stops */
    size_t queued_count;
    evr_finding finding;
    bool shows_verdict;
    console output;
    bool had_output;
    bool output_scrolled; /* away from its end */
    int output_column;
} player;

void player_free(player *replay);
bool player_act(viewer *model, action wanted);

/* Empty text clears the breakpoint. False, after a complaint, leaves the old one. */
bool player_break_on(viewer *model, const char *text);

/* What Esc does: stops, or puts the verdict away. False if there was nothing to do. */
bool player_cancel(viewer *model);

bool player_update(viewer *model, int64_t now_ns);
int player_timeout_ms(const player *replay);

/* For the title bar. False if there is nothing to say. */
bool player_say_state(viewer *model, pen *writer);

/* 1 is real time, and 0 is flat out. */
double player_speed(const player *replay);

bool player_is_at(const player *replay, row_key shown);

#endif
