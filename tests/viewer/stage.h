/* A viewer on a recording, driven by keys and read back as text. */
#ifndef EVR_TESTS_STAGE_H
#define EVR_TESTS_STAGE_H

#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "viewer/viewer.h"

typedef struct stage {
    evr_recording *recording;
    viewer *model;
    grid screen;
    int width, height;
    evr_buffer text, line;
    uint64_t progress_calls;
    bool cancels;
} stage;

/* A group's setup. */
int use_utf8(void **state);

/* Takes over the recording, and draws it at 80 by 24. */
stage *stage_open(evr_recording *recording);
void stage_close(stage *shown);

/* Each draws after every key, and returns the screen. */
const char *stage_type(stage *shown, const char *keys);
const char *stage_press(stage *shown, press pressed);
const char *stage_draw(stage *shown);

/* Presses a mouse key on the first place where the screen shows this ASCII text. */
const char *stage_point(stage *shown, int32_t key, const char *text);

/* The line that the cursor is on. */
const char *stage_cursor(stage *shown);

/* Five frames of 16 ms, but the third takes 50. In the first, the input #1 Key makes on_key publish
 * #2 Jump and enqueue #3 Sound and #4 Dust. Those are delivered in the second, Dust to nobody. */
evr_recording *small_game(void);

#define assert_lacks(text, part) assert_null(strstr(text, part))

#endif
