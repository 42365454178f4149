#include "tests/viewer/harness.h"

#include "base/escape.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

int use_utf8(void **state)
{
    (void)state;
    return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static bool note_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    harness *const shown = context;
    (void)activity;
    (void)done;
    (void)total;
    return ++shown->progress_calls != shown->cancels_at && !shown->cancels;
}

harness *harness_open(evr_recording *recording)
{
    return harness_open_two(recording, NULL);
}

harness *harness_open_two(evr_recording *recording, evr_recording *other)
{
    harness *const shown = test_calloc(1, sizeof *shown);
    *shown = (harness){.recording = recording, .other = other, .width = 80, .height = 24};
    const viewer_options options = {.name = "run.evr",
                                    .other = other,
                                    .other_name = "new.evr",
                                    .progress = note_progress,
                                    .context = shown};
    shown->model = viewer_create(recording, &options);
    assert_non_null(shown->model);
    harness_draw(shown);
    return shown;
}

void harness_close(harness *shown)
{
    viewer_destroy(shown->model);
    evr_recording_close(shown->recording);
    evr_recording_close(shown->other);
    grid_free(&shown->screen);
    evr_buffer_free(&shown->text);
    evr_buffer_free(&shown->line);
    test_free(shown);
}

const char *harness_draw(harness *shown)
{
    grid_reset(&shown->screen, shown->width, shown->height);
    viewer_draw(shown->model, &shown->screen);
    evr_buffer_clear(&shown->text);
    grid_text(&shown->screen, &shown->text);
    return evr_buffer_text(&shown->text);
}

const char *harness_press(harness *shown, press pressed)
{
    viewer_press(shown->model, pressed);
    return harness_draw(shown);
}

const char *harness_type(harness *shown, const char *keys)
{
    uint32_t key;
    for (size_t size; (size = evr_utf8_decode(evr_text_bytes(keys), &key)); keys += size)
        harness_press(shown, (press){.key = (int32_t)key});
    return evr_buffer_text(&shown->text);
}

static bool shows_at(const grid *screen, int x, int y, const char *text)
{
    for (; *text; text++, x++)
        if (!grid_cell(screen, x, y) || grid_cell(screen, x, y)->characters[0] != *text)
            return false;
    return true;
}

const char *harness_point(harness *shown, int32_t key, const char *text)
{
    for (int y = 0; y < shown->height; y++)
        for (int x = 0; x < shown->width; x++)
            if (shows_at(&shown->screen, x, y, text))
                return harness_press(shown, (press){key, x, y});
    fail_msg("\"%s\" is not in:\n%s", text, evr_buffer_text(&shown->text));
    return "";
}

const char *harness_cursor(harness *shown)
{
    const char *const line = strstr(evr_buffer_text(&shown->text), "\n›");
    evr_buffer_clear(&shown->line);
    if (line)
        evr_buffer_add(&shown->line, line + 1, strcspn(line + 1, "\n"));
    return evr_buffer_text(&shown->line);
}

void assert_lands(harness *shown, const char *keys, const char *line)
{
    harness_type(shown, keys);
    if (!strstr(harness_cursor(shown), line))
        fail_msg("the cursor is not on \"%s\":\n%s", line, harness_draw(shown));
}

void assert_screen(const char *name, const char *screen)
{
    char path[256], expected[16384] = "";
    snprintf(path, sizeof path, "tests/viewer/screens/%s.txt", name);
    const bool updating = getenv("EVR_UPDATE_SCREENS");
    FILE *const file = fopen(path, updating ? "w+" : "r");
    assert_non_null(file);
    if (updating)
        fputs(screen, file);
    rewind(file);
    assert_true(fread(expected, 1, sizeof expected - 1, file) > 0);
    fclose(file);
    if (strcmp(screen, expected) != 0)
        fail_msg("%s differs from:\n%s", path, screen);
}

static void end_frame_at(fixture *f, int64_t time_ms)
{
    fixture_wait(f, time_ms * 1000000 - f->now_ns);
    fixture_frame(f);
}

evr_recording *small_game(void)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    fixture_swap(f);
    fixture_deliver(f, fixture_input(f, "Key", 32));
    fixture_call(f, "on_key", 2000);
    fixture_handled(f, "Jump", 7, "on_jump", 4000);
    const uint64_t sound = fixture_enqueue(f, "Sound", 440), dust = fixture_enqueue(f, "Dust", 3);
    fixture_call(f, "log_key", 2000);
    fixture_done(f);
    fixture_swap_end(f, 0);
    fixture_check(f, "height", 7);
    end_frame_at(f, 16);

    fixture_swap(f);
    fixture_deliver(f, sound);
    f->outcome = EVR_CALL_CONSUMED;
    fixture_call(f, "play_sound", 30000);
    fixture_done(f);
    fixture_deliver(f, dust);
    fixture_done(f);
    fixture_swap_end(f, 0);
    end_frame_at(f, 32);

    fixture_handled(f, "Jump", 9, "on_jump", 40000000);
    end_frame_at(f, 82);
    fixture_handled(f, "Jump", 11, "on_jump", 5000);
    end_frame_at(f, 98);
    end_frame_at(f, 114);
    return fixture_open(f);
}

int open_game(void **state)
{
    *state = harness_open(small_game());
    return 0;
}

int close_game(void **state)
{
    harness_close(*state);
    return 0;
}
