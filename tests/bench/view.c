/* Usage: view FILE. Prints, as JSON, how long the viewer takes to open a recording and draw it, to
 * go to its end, to go to a frame two thirds in and to zoom out to the whole run, and its peak
 * memory.
 *
 * With a second file, it prints the first screen of the two side by side. */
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

static int compare(const char *a, const char *b)
{
    evr_recording *const runs[] = {evr_recording_open(a, NULL), evr_recording_open(b, NULL)};
    viewer *model =
        runs[0] && runs[1]
            ? viewer_create(runs[0],
                            &(viewer_options){.name = a, .other = runs[1], .other_name = b})
            : NULL;
    if (!model)
        return 2;
    type_and_draw_ns(model, "", 0);
    evr_buffer text = {0};
    grid_text(&screen, &text);
    fputs(evr_buffer_text(&text), stdout);
    evr_buffer_free(&text);
    viewer_destroy(model);
    evr_recording_close(runs[0]);
    evr_recording_close(runs[1]);
    grid_free(&screen);
    return 0;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc == 3)
        return compare(argv[1], argv[2]);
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
