/* Playing, stepping and breaking. With a program they steer its replay, and without one they move
 * the cursor through the recording. */
#ifndef EVR_VIEWER_PLAYER_H
#define EVR_VIEWER_PLAYER_H

#include "tools/control/launch.h"
#include "viewer/flow/row_cache.h"
#include "viewer/input/actions.h"
#include "viewer/input/prompt.h"
#include "viewer/replay/rewind.h"
#include "viewer/viewer.h"

#include <math.h>

typedef enum run_state {
    RUN_NOT_STARTED,
    RUN_RUNNING,
    RUN_PAUSED,
    RUN_OVER /* ended, or held at a divergence */
} run_state;

enum {
    SLOWEST_STEP = -6,
    FLAT_OUT_STEP = 5,
    PROGRAM_COLUMNS = 80,
    PROGRAM_ROWS = 24,
    QUEUED_ACTIONS_MAX = 16
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct player {
    bool playing;
    int speed_step; /* the speed is 2 to this power, or flat out at the top */
    evr_filter *breakpoint;
    char break_text[PROMPT_CAPACITY];

    /* Without a program. */
    double clock_ns;   /* in the recording's time */
    int64_t ticked_ns; /* 0 until the clock first runs */
    place played;      /* the last row whose time has come */

    /* With one. */
    evr_launch *launch;
    rewinder rewind;
    bool says_why_it_reruns;
    struct {
        uint64_t goal;               /* the frame that it is running to, flat out; or 0 */
        uint64_t first, reached;     /* frames */
        int64_t began_ns, looked_ns; /* 0 until it is seen on its way */
    } journey;
    run_state state;
    evr_position position; /* its text is not to be used */
    row_key playhead;      /* the row that the program is at */
    place tracked; /* where playing last put the cursor, which tells if the user has moved it */
    bool runs_to_breakpoint;
    row_key break_mark;                /* the check or read that it runs to, if its id is not 0 */
    action queued[QUEUED_ACTIONS_MAX]; /* pressed while it ran, for when it pauses */
    size_t queued_count;
    evr_finding finding;
    bool shows_verdict;
    console output;
    bool had_output;      /* at the last poll, so more is likely */
    bool output_scrolled; /* away from its end */
    int output_column;
} player;

void player_free(player *replay);
bool player_act(viewer *model, action wanted);

/* Empty text clears the breakpoint. False, with an error message, leaves the old one. */
bool player_break_on(viewer *model, const char *text);

/* What Esc does: stops, or puts the verdict away. False if there was nothing to do. */
bool player_cancel(viewer *model);

/* As viewer_update and viewer_timeout_ms. */
bool player_update(viewer *model, int64_t now_ns);
int player_timeout_ms(const player *replay);

/* "1/4x", "2x", "max" */
void player_say_speed(evr_buffer *out, const player *replay);

/* " 42%, 12 s left", once it has been running to somewhere for long. */
void player_say_progress(evr_buffer *out, const player *replay);

/* 1 is real time, and 0 is flat out. */
static inline double player_speed(const player *replay)
{
    return replay->speed_step == FLAT_OUT_STEP ? 0 : ldexp(1, replay->speed_step);
}

#endif
