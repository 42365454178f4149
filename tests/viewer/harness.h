/* A viewer on a recording, driven by keys and read back as text. */
#ifndef EVR_TESTS_VIEWER_HARNESS_H
#define EVR_TESTS_VIEWER_HARNESS_H

#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "viewer/viewer.h"

typedef struct harness {
    evr_recording *recording, *other;
    viewer *model;
    grid screen;
    int width, height;
    evr_buffer text, line;
    uint64_t progress_calls;
    bool cancels;
    uint64_t cancels_at; /* that one call of the progress function */
} harness;

/* A group's setup. */
int use_utf8(void **state);

/* Takes over the recording, and draws it at 80 by 24. */
harness *harness_open(evr_recording *recording);
harness *harness_open_two(evr_recording *recording, evr_recording *other);
void harness_close(harness *shown);

/* Each draws after every key, and returns the screen. */
const char *harness_type(harness *shown, const char *keys);
const char *harness_press(harness *shown, press pressed);
const char *harness_draw(harness *shown);

/* Presses a mouse key on the first place where the screen shows this ASCII text. */
const char *harness_point(harness *shown, int32_t key, const char *text);

/* The line that the cursor is on. */
const char *harness_cursor(harness *shown);

/* Types the keys, and fails unless the cursor's line then has that text. */
void assert_lands(harness *shown, const char *keys, const char *line);

/* With EVR_UPDATE_SCREENS set, the snapshot is written instead, to be reviewed as a diff. */
void assert_screen(const char *name, const char *screen);

/* Five frames of 16 ms, but the third takes 50. In the first, the input #1 Key makes on_key publish
 * #2 Jump and enqueue #3 Sound and #4 Dust. Those are delivered in the second, Dust to nobody. */
evr_recording *small_game(void);

/* A test whose state is a harness on that game. */
int open_game(void **state);
int close_game(void **state);
#define ON_GAME(test) cmocka_unit_test_setup_teardown(test, open_game, close_game)

#define ESC "\x1b"
#define assert_lacks(text, part) assert_null(strstr(text, part))

#endif
