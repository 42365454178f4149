/* Usage: CONTENDER immediate|queued FRAMES EVENTS_PER_FRAME FRAMES_PER_SECOND OUTPUT
 * A rate of 0 is flat out. Prints the time spent inside frames as JSON, or fails if the handlers
 * did not see every event. */
#include "tests/bench/work.h"

#include "platform/ticks.h"
#include "tests/bench/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint8_t type_order[ORDER_LENGTH];
totals sums;

/* They are in this file so that no contender can inline them. */
#define DEFINE_HANDLERS(n)                                                                         \
    void first##n(const Event##n *event, void *into)                                               \
    {                                                                                              \
        ((totals *)into)->first[n] += event->serial + (n);                                         \
    }                                                                                              \
    void second##n(const Event##n *event, void *into)                                              \
    {                                                                                              \
        ((totals *)into)->second[n] += event->owner + (uint64_t)event->x;                          \
    }
EACH_TYPE(DEFINE_HANDLERS)

static void choose_order(void)
{
    uint64_t state = 1;
    for (size_t i = 0; i < ORDER_LENGTH; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        type_order[i] = (uint8_t)(state >> 60);
    }
}

static bool work_was_done(uint64_t events)
{
    totals expected = {0};
    for (uint64_t serial = 0; serial < events; serial++) {
        const uint8_t type = type_order[serial % ORDER_LENGTH];
        expected.first[type] += serial + type;
        expected.second[type] += serial * 3 + (serial & 1023);
    }
    return memcmp(&expected, &sums, sizeof sums) == 0;
}

static int compare_times(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    const bool queued = strcmp(argv[1], "queued") == 0;
    const uint64_t frames = strtoull(argv[2], NULL, 10), count = strtoull(argv[3], NULL, 10);
    const uint64_t rate = strtoull(argv[4], NULL, 10);
    uint64_t *frame_ns = calloc(frames, sizeof *frame_ns), busy_ns = 0;
    if (!frame_ns)
        return 2;
    choose_order();
    contender_start(argv[5]);
    const uint64_t start_ns = evr_monotonic_ns();
    for (uint64_t frame = 0; frame < frames; frame++) {
        const uint64_t due_ns = rate ? start_ns + frame * 1000000000 / rate : 0;
        uint64_t began_ns = evr_monotonic_ns();
        if (began_ns < due_ns) {
            evr_sleep_ns(due_ns - began_ns);
            began_ns = evr_monotonic_ns();
        }
        contender_frame(frame * count, count, queued);
        frame_ns[frame] = evr_monotonic_ns() - began_ns;
        busy_ns += frame_ns[frame];
    }
    contender_finish();
    qsort(frame_ns, frames, sizeof *frame_ns, compare_times);
    printf("{\"busy_ns\": %" PRIu64 ", \"p99_frame_ns\": %" PRIu64 ", \"peak_bytes\": %" PRIu64
           "}\n",
           busy_ns, frame_ns[(frames * 99 + 99) / 100 - 1], peak_bytes());
    free(frame_ns);
    if (work_was_done(frames * count))
        return 0;
    fprintf(stderr, "%s: the handlers did not see every event\n", argv[0]);
    return 1;
}
