#include "replay/clock.h"

#include "types/number.h"

#include <float.h>

enum {
    REPEATS = 8,
    READS_SHORT_OF_NEXT = 256,
    READS_PER_DOUBLING = 16,
    FIRST_STEPS_PER_FRAME = 64,
    DOUBLINGS_MAX = 40
};

static double value_of(evr_read_result time)
{
    return evr_bits_to_double(time.number, time.bits);
}

static bool is_later(evr_read_result a, evr_read_result b)
{
    if (a.number != b.number || evr_kind_is_float(a.number))
        return value_of(a) > value_of(b);
    return evr_kind_is_signed(a.number) ? (int64_t)a.bits > (int64_t)b.bits : a.bits > b.bits;
}

/* Integers are added as such, since a double cannot hold a time in nanoseconds since 1970. */
static evr_read_result plus(evr_read_result time, double step)
{
    if (evr_kind_is_float(time.number)) {
        time.bits = evr_bits_from_double(time.number, value_of(time) + step);
        return time;
    }
    const uint64_t room = evr_bits_from_double(time.number, DBL_MAX) - time.bits;
    const uint64_t units = step < 1 ? 1 : evr_bits_from_double(EVR_KIND_U64, step);
    time.bits += units < room ? units : room;
    return time;
}

static evr_read_result latest(evr_input_queue *queue)
{
    if (queue->clock.invented.number && !is_later(queue->clock.invented, queue->last))
        queue->clock.invented.number = 0;
    return queue->clock.invented.number ? queue->clock.invented : queue->last;
}

evr_read_result evr_clock_follow(evr_input_queue *queue)
{
    const uint64_t frame = queue->at.frame;
    const evr_read_result first = queue->clock.first;
    if (!first.number || frame != queue->clock.first_frame) {
        if (first.number && is_later(queue->last, first))
            queue->clock.step = (value_of(queue->last) - value_of(first)) /
                                (double)(frame - queue->clock.first_frame);
        queue->clock.first = queue->last;
        queue->clock.first_frame = frame;
    }
    queue->clock.frame = frame + 1;
    return latest(queue);
}

evr_read_result evr_clock_invent(evr_input_queue *queue, evr_kind number)
{
    const evr_record *next = evr_queue_first(queue);
    const bool frame_has_none =
        queue->clock.frame != queue->at.frame + 1 && !(next && next->frame == queue->at.frame);
    queue->clock.frame = queue->at.frame + 1;
    if (!queue->last.number)
        queue->last.number = number;
    const evr_read_result time = latest(queue);
    if (!frame_has_none && queue->extra <= REPEATS)
        return time;

    const uint64_t doublings = queue->extra / READS_PER_DOUBLING;
    double step = queue->clock.step > 0 ? queue->clock.step : evr_kind_is_float(number) ? 1e-3 : 1;
    if (!frame_has_none)
        step *= (double)(UINT64_C(1) << (doublings < DOUBLINGS_MAX ? doublings : DOUBLINGS_MAX)) /
                (double)FIRST_STEPS_PER_FRAME;
    evr_read_result later = plus(time, step);
    if (next && queue->extra < READS_SHORT_OF_NEXT && is_later(later, evr_queue_peek(queue)))
        later = evr_queue_peek(queue);
    if (is_later(later, time))
        queue->clock.invented = later;
    return latest(queue);
}

bool evr_clock_has_passed_frames(const evr_input_queue *queue, double frames)
{
    return value_of(queue->last) - value_of(queue->clock.first) > frames * queue->clock.step;
}
