/* What programs have shown: text screens, thumbnails, and the output that the viewer interprets. */
#include "stream/screen_sides.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "viewer/panes/thumbnail.h"
#include "viewer/replay/console.h"

enum {
    QUICK_CELLS_MAX = 2000
};

/* Filling a large screen is slow, and is the same as filling a small one. */
static bool is_slow(evr_bytes value)
{
    char *line = text_of(take_until(&value, '\n')), *rest = line + strcspn(line, "0123456789");
    const double rows = (double)strtoull(rest, &rest, 10);
    const double cells = *rest == 'x' ? rows * (double)strtoull(rest + 1, NULL, 10) : 0;
    free(line);
    return cells > QUICK_CELLS_MAX && cells <= EVR_SCREEN_CELLS_MAX;
}

static bool have_same_cells(const evr_screen screens[2])
{
    return screens[0].rows == screens[1].rows && screens[0].columns == screens[1].columns &&
           (!screens[0].cells ||
            !memcmp(screens[0].cells, screens[1].cells,
                    sizeof(evr_screen_cell) * (size_t)screens[0].rows * screens[0].columns));
}

/* A forged value can leave half of a wide character, which curses never does. */
static void write_and_read(const evr_screen *screen)
{
    for (int i = 0; i < screen->rows * screen->columns; i++)
        if (screen->cells[i].look.attributes & EVR_WIDE)
            return;
    evr_screen screens[2] = {*screen};
    evr_buffer value = {0};
    evr_screen_write_whole(&value, screen);
    evr_screen_apply(&screens[1], evr_buffer_bytes(&value));
    REQUIRE(have_same_cells(screens) && screens[1].has_cursor == screen->has_cursor);
    evr_screen_free(&screens[1]);
    evr_buffer_free(&value);
}

/* Two values, parted by a zero byte. */
static void run_screen(evr_bytes input)
{
    const evr_bytes first = take_until(&input, 0), second = take_until(&input, 0);
    if (is_slow(first) || is_slow(second))
        return;
    evr_screen screens[2] = {{0}};
    evr_buffer texts[4] = {{0}};
    evr_screen_apply(&screens[0], first);
    evr_screen_copy(&screens[1], &screens[0]);
    evr_screen_apply(&screens[1], second);
    write_and_read(&screens[1]);
    evr_screens_side_by_side(&texts[0], screens, "recorded", "live");
    const bool differ = evr_screens_first_difference(screens, &texts[1], &texts[2]);
    REQUIRE(texts[0].size < EVR_SIDES_TEXT && (differ || have_same_cells(screens)));
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++) {
        REQUIRE(is_safe_to_show(evr_buffer_text(&texts[i])));
        evr_buffer_free(&texts[i]);
    }
    evr_screen_free(&screens[0]);
    evr_screen_free(&screens[1]);
}

static void make_screen_seeds(seed_taker take)
{
    static const char seed[] = "4x20\n1,2 Lives: {b1/4}*{{*\ncursor 3,5\n\0"
                               "1,9 {w}\xe4\xb8\x80{}e{+}\xcc\x81\ncursor off\n";
    take((evr_bytes){(const uint8_t *)seed, sizeof seed - 1});
}

const target screen_target = {.name = "screen", .run = run_screen, .make_seeds = make_screen_seeds};

/* The two sides, those of the pane, and then the first pixels. */
static void run_thumbnail(evr_bytes input)
{
    static thumbnail shown;
    const uint32_t width = take_byte(&input), height = take_byte(&input);
    const rect pane = {1, 1, take_byte(&input) % 24, take_byte(&input) % 12};
    const evr_record record = {.number = width << 16 | height,
                               .data.size = (size_t)width * height * 3};
    evr_picture picture;
    if (!evr_picture_of(&record, &picture))
        return;
    shown.width = picture.width;
    shown.height = picture.height;
    REQUIRE((size_t)width * height <= EVR_COUNT_OF(shown.pixels));
    if (input.size)
        memcpy(shown.pixels, input.data,
               input.size < sizeof shown.pixels ? input.size : sizeof shown.pixels);
    grid screen = {0};
    grid_reset(&screen, pane.width + 2, pane.height + 2);
    thumbnail_draw(&shown, &screen, pane);
    const cell *corner = grid_cell(&screen, pane.width + 1, pane.height + 1);
    REQUIRE(grid_cell(&screen, pane.width + 1, 1)->style == corner->style &&
            grid_cell(&screen, 1, pane.height + 1)->style == corner->style);
    grid_free(&screen);
    memset(shown.pixels, 0, sizeof shown.pixels);
}

const target thumbnail_target = {
    .name = "thumbnail",
    .run = run_thumbnail,
    .text_seeds = (const char *const[]){"\x80\x60\x17\x0bpixels", "\1\1\1\1\xff\xff\xff", NULL}};

static void draw_console(const console *output, evr_buffer *text)
{
    grid screen = {0};
    grid_reset(&screen, 7, 4);
    console_draw(output, console_resting_row(output, 4), 1, &screen, (rect){0, 0, 7, 4});
    grid_text(&screen, text);
    REQUIRE(is_safe_to_show(evr_buffer_text(text)));
    grid_free(&screen);
}

/* Its size, and then the output. */
static void run_console(evr_bytes input)
{
    static console output;
    const uint8_t size = take_byte(&input);
    evr_buffer saved = {0}, before = {0}, after = {0};
    use_utf8();
    console_reset(&output, 2 + size % 8, 2 + size / 8 % 4);
    /* The scrollback is most of what a reset costs, so the width is small. */
    console_write(&output, input);
    draw_console(&output, &before);
    if (size >= 224) {
        console_save(&output, &saved);
        console_write(&output, input);
        console_restore(&output, &saved);
        draw_console(&output, &after);
        REQUIRE(are_same(evr_buffer_bytes(&before), evr_buffer_bytes(&after)));
    }
    evr_buffer_free(&saved);
    evr_buffer_free(&before);
    evr_buffer_free(&after);
}

const target console_target = {
    .name = "console",
    .run = run_console,
    .text_seeds = (const char *const[]){
        "\xe2one\r\ntwo\t\b\n\n\xe4\xb8\x80"
        "e\xcc\x81\033]0;title\a\033(0q\033(B",
        "\x1a\033[?1049h\033[2;3r\033[2;2H\033[1;38;5;9mx\033[2L\033[M\033[3@\033[P\033[?1049l",
        "\x19\0337\033M\033D\033#6\0338\033[4hab\033[2S\033[T\033[1J\033[2X\033[Z\033H\033[3g\033c",
        NULL}};
