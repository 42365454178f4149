/* Usage: plots FRAMES, with EVR_RECORD set, makes a recording of a tracked struct. plots FRAMES
 * FILE prints, as JSON, the CPU time that the viewer takes over its State view: to open it at the
 * last frame, to go back one, for its longest slice of background work, and until its plot is
 * exact. */
#include "viewer/viewer.h"

#include <evr.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct Ball {
    int x, y, dx, dy;
} Ball;
EVR_DESCRIBE(Ball, x, y, dx, dy);

static grid screen;

static void play(long frames)
{
    Ball ball = {.dx = EVR_VALUE("seed", 3), .dy = 7};
    EVR_TRACK_IN_BLOCK("ball", Ball, &ball);
    for (long frame = 0; frame < frames; frame++) {
        ball.x = frame == frames / 3 ? 99999 : (int)((frame * ball.dx) % 5000);
        ball.y = (ball.y + ball.dy) % 3000;
        evr_frame();
    }
}

static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t type_and_draw_ns(viewer *model, const char *keys)
{
    const uint64_t began_ns = cpu_ns();
    viewer_type(model, keys);
    grid_reset(&screen, 160, 50);
    viewer_draw(model, &screen);
    return cpu_ns() - began_ns;
}

static bool screen_shows_the_spike(void)
{
    evr_buffer text = {0};
    grid_text(&screen, &text);
    const bool found = strstr(evr_buffer_text(&text), "to 99999");
    evr_buffer_free(&text);
    return found;
}

static bool measure(viewer *model)
{
    type_and_draw_ns(model, "G[");
    const uint64_t open_ns = type_and_draw_ns(model, "6"), step_ns = type_and_draw_ns(model, "[");
    const uint64_t began_ns = cpu_ns();
    uint64_t slice_ns = 0;
    for (uint64_t before_ns = began_ns; viewer_timeout_ms(model) == 0; before_ns = cpu_ns()) {
        viewer_update(model, 0);
        const uint64_t took_ns = cpu_ns() - before_ns;
        slice_ns = took_ns > slice_ns ? took_ns : slice_ns;
    }
    printf("{\"open\": %" PRIu64 ", \"step\": %" PRIu64 ", \"slice\": %" PRIu64
           ", \"exact\": %" PRIu64 "}\n",
           open_ns, step_ns, slice_ns, cpu_ns() - began_ns);
    type_and_draw_ns(model, "");
    return screen_shows_the_spike();
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc == 2) {
        play(strtol(argv[1], NULL, 10));
        return 0;
    }
    evr_recording *recording = argc == 3 ? evr_recording_open(argv[2], NULL) : NULL;
    viewer *model = recording ? viewer_create(recording, &(viewer_options){.name = argv[2]}) : NULL;
    const bool is_right = model && measure(model);
    viewer_destroy(model);
    evr_recording_close(recording);
    grid_free(&screen);
    return is_right ? 0 : 1;
}
