/* What people type at a sound recording: keys in the viewer, and a command's words. */
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "viewer/viewer.h"

enum {
    PRESSES_MAX = 64,
    TICKS_MAX = 20,
    FIRST_SPECIAL = 0x80,
    RESIZE = 0xff
};

/* A query may never end. */
static bool is_patient(void *ticks, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity, (void)done, (void)total;
    return ++*(unsigned *)ticks < TICKS_MAX;
}

/* Bytes that begin no character stand for the other keys, and for the mouse with its place. */
static press take_press(evr_bytes *input)
{
    uint32_t character;
    const size_t size = evr_utf8_decode(*input, &character);
    if (size) {
        *input = (evr_bytes){input->data + size, input->size - size};
        return (press){.key = (int32_t)character};
    }
    press pressed = {.key = PRESS_SPECIAL + (take_byte(input) - FIRST_SPECIAL) %
                                                (PRESS_WHEEL_DOWN + 1 - PRESS_SPECIAL)};
    if (pressed.key >= PRESS_CLICK) {
        pressed.x = take_byte(input) % 128;
        pressed.y = take_byte(input) % 32;
    }
    return pressed;
}

static void draw(viewer *model, grid *screen, int width, int height)
{
    viewer_update(model, 0);
    grid_reset(screen, width, height);
    viewer_draw(model, screen);
}

/* The first byte chooses one recording or two. Drawing costs far more than a press, so it is done
 * only at the end and where the input asks, as if the keys had been pasted. */
static void run_keys(evr_bytes input)
{
    const uint8_t choice = take_byte(&input);
    const form which = choice % FORMS, other = choice / FORMS % FORMS;
    evr_recording *recording = original_opened(which);
    unsigned ticks = 0;
    const viewer_options options = {.name = "run.evr",
                                    .other =
                                        other && other != which ? original_opened(other) : NULL,
                                    .other_name = "other.evr",
                                    .progress = is_patient,
                                    .context = &ticks};
    viewer *model = viewer_create(recording, &options);
    grid screen = {0};
    evr_buffer text = {0};
    int width = 60, height = 12;
    use_utf8();
    REQUIRE(model);
    draw(model, &screen, width, height);
    for (int presses = 0; input.size && presses < PRESSES_MAX; presses++, ticks = 0) {
        if (*input.data == RESIZE) {
            take_byte(&input);
            width = take_byte(&input) % 128;
            height = take_byte(&input) % 32;
            draw(model, &screen, width, height);
            presses += PRESSES_MAX / 8;
        } else if (viewer_press(model, take_press(&input)) == VIEWER_COPY) {
            REQUIRE(is_safe_to_show(viewer_copied_text(model)));
        }
    }
    draw(model, &screen, width, height);
    grid_text(&screen, &text);
    REQUIRE(is_safe_to_show(evr_buffer_text(&text)) && !evr_recording_error(recording));
    evr_buffer_free(&text);
    grid_free(&screen);
    viewer_destroy(model);
}

const target keys_target = {.name = "keys",
                            .run = run_keys,
                            .text_seeds = (const char *const[]){
                                "\4jj}xXcb]d-+y\xff\x78\x18J\x8a\x05\x05IU",
                                "\4fty\t=B\t items[*].id>7\rG\x80i+jl", "\4]]6+jjmvV]\r",
                                "\7Tjj\0332Zt", "\074nnNldt\r", "\3:2\r#5\r@+1ms\r/o.*k\rnN",
                                "\0042l+zjL0\r3tlo\r4\rw?j\033",
                                "\1;select * from ev\t\r\x83\r;\x80\x17\x01\x04\x0b\xc3\xa9\r",
                                "\4G\xff\x7f\x1fg\x8c\1\4", NULL}};

/* A recording, a command, and then its words. None of these commands
 * writes a file, runs a program or takes a second path. */
static void run_command(evr_bytes input)
{
    static const char *const names[] = {"dump", "state", "stats", "why", "lint", "info"};
    const form which = take_byte(&input) % FORMS;
    const char *name = names[take_byte(&input) % EVR_COUNT_OF(names)];
    char *text = text_of(input), *words;
    REQUIRE(asprintf(&words, "%s @ %s", name, text) > 0);
    read_with_command(words, evr_recording_path(original_opened(which)));
    free(words);
    free(text);
}

const target command_target = {
    .name = "command",
    .run = run_command,
    .text_seeds = (const char *const[]){
        "\4\6check=bag items[id=7].marks[0]>0 --last 3", "\4\1bag.items[*].id u.* --from 1 --to=4",
        "\4\1--frame 2 --json", "\5\1ordered --limit 0 --full", "\3\2thread=0 --histograms",
        "\4\3 3 --handler on_bag", "\3\4--budget 1.5us --storm 2", "\4\5--json", NULL}};
