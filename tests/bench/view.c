/* Usage: view FILE. Prints, as JSON, how long the viewer takes to open a recording and draw it, to
 * go to its end, to go to a frame two thirds in and to zoom out to the whole run, and its peak
 * memory. */
#include "platform/ticks.h"
#include "tests/bench/memory.h"
#include "viewer/viewer.h"

#include <inttypes.h>
#include <locale.h>

static grid screen;

static uint64_t type_and_draw_ns(viewer *model, const char *keys, uint64_t began_ns)
{
    viewer_type(model, keys);
    grid_reset(&screen, 80, 24);
    viewer_draw(model, &screen);
    return evr_monotonic_ns() - began_ns;
}

static bool screen_shows_frame(uint64_t frame)
{
    char heading[64];
    evr_buffer text = {0};
    grid_text(&screen, &text);
    snprintf(heading, sizeof heading, "frame %" PRIu64 " ", frame);
    const bool found = strstr(evr_buffer_text(&text), heading);
    evr_buffer_free(&text);
    return found;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const uint64_t began_ns = evr_monotonic_ns();
    evr_recording *recording = argc == 2 ? evr_recording_open(argv[1], NULL) : NULL;
    viewer *model = recording ? viewer_create(recording, &(viewer_options){.name = argv[1]}) : NULL;
    if (!model)
        return 2;
    const uint64_t first_ns = type_and_draw_ns(model, "", began_ns);
    const uint64_t end_ns = type_and_draw_ns(model, "G", evr_monotonic_ns());
    const uint64_t frame = evr_recording_run(recording)->frames * 2 / 3;
    char keys[32];
    snprintf(keys, sizeof keys, ":%" PRIu64 "\r", frame);
    const uint64_t jump_ns = type_and_draw_ns(model, keys, evr_monotonic_ns());
    const bool arrived = screen_shows_frame(frame);
    const uint64_t zoom_ns = type_and_draw_ns(model, "2Z", evr_monotonic_ns());
    printf("{\"first screen\": %" PRIu64 ", \"jump to the end\": %" PRIu64
           ", \"jump to a frame\": %" PRIu64 ", \"zoom out to the whole run\": %" PRIu64
           ", \"memory\": %" PRIu64 "}\n",
           first_ns, end_ns, jump_ns, zoom_ns, peak_bytes());
    viewer_destroy(model);
    evr_recording_close(recording);
    grid_free(&screen);
    return arrived ? 0 : 1;
}
