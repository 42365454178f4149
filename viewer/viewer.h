/* The viewer without its terminal: presses go in, and a grid of cells comes out. The event loop,
 * the tests and the benchmark all drive it this way.
 *
 *     viewer *shown = viewer_create(recording, &(viewer_options){.name = "run.evr"});
 *     viewer_type(shown, ":1200\r");
 *     grid_reset(&screen, 80, 24);
 *     viewer_draw(shown, &screen);
 *
 * Unless the grid is `ascii`, LC_CTYPE must be a UTF-8 locale. */
#ifndef EVR_VIEWER_H
#define EVR_VIEWER_H

#include "replay/gaps.h"
#include "store/recording.h"
#include "viewer/input/key.h"
#include "viewer/screen/grid.h"

typedef struct viewer viewer;

/* All of it is borrowed for the viewer's life. */
typedef struct viewer_options {
    const char *name;     /* what the user calls the recording */
    char *const *program; /* to replay; NULL for none */
    bool loose;
    evr_gap_set allowed;
    const char *ignore;
    const struct evr_checkpoint_limits *checkpoints; /* NULL for none */

    evr_recording
        *other; /* to set beside it; NULL for none. `loose`, `allowed` and `ignore` apply. */
    const char *other_name;
    const char *replay_verdict; /* if the other is a replay of it: how its report begins */

    /* Called often during long work; false cancels it. `total` may be 0. NULL never cancels. */
    bool (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
    void *context;
} viewer_options;

/* NULL when memory runs out. The recording must outlive the viewer. */
viewer *viewer_create(evr_recording *recording, const viewer_options *options);
void viewer_destroy(viewer *model);

/* What the terminal is to do after a press. */
typedef enum viewer_request {
    VIEWER_CONTINUE,
    VIEWER_REPAINT,
    VIEWER_SUSPEND,
    VIEWER_RUN_EDITOR,
    VIEWER_COPY,
    VIEWER_QUIT
} viewer_request;

viewer_request viewer_press(viewer *model, press pressed);

/* Presses each character of UTF-8 text in turn, and returns the last request. */
viewer_request viewer_type(viewer *model, const char *keys);

/* The arguments for VIEWER_RUN_EDITOR, valid until the next press. */
char *const *viewer_editor_command(viewer *model);

/* The text for VIEWER_COPY, valid until the next press. It is one line, with no controls. */
const char *viewer_copied_text(viewer *model);

/* Shows an error in place of the footer, until the next press. */
void viewer_error(viewer *model, const char *format, ...) EVR_PRINTF(2, 3);

/* Does a slice of the background work: following a live recording, playing, and reading the frame
 * times and the flame chart. `now_ns` is any steady clock. True if the screen may have changed. */
bool viewer_update(viewer *model, int64_t now_ns);

/* How soon viewer_update has more to do, or -1 if it has nothing. */
int viewer_timeout_ms(const viewer *model);

/* `screen` is blank. Its size is also what the next presses page and click by. */
void viewer_draw(viewer *model, grid *screen);

#endif
