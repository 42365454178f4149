/* An event's shape, and the digits at the end of its data: see _event in the schema.
 *
 * An event's small numbers follow its payload as decimal digits, which plain SQL can read with
 * substr. Its shape says how many digits each number has, so the data needs no separators. */
#include "store/rows/write/shapes.h"

#include "base/compiler.h"
#include "store/rows/digits.h"

static inline evr_widths width_as(evr_number number, uint64_t value)
{
    return (evr_widths)evr_digits_needed(value) << (8 * number);
}

static inline uint8_t *put_number(uint8_t *at, evr_widths widths, evr_number number, uint64_t value)
{
    return evr_digits_put(at, evr_width_of(widths, number), value);
}

typedef struct packing {
    uint64_t shape;
    uint8_t *digits;
    size_t digit_count;
} packing;

EVR_ALWAYS_INLINE bool begin(evr_builder *builder, const evr_new_shape *shape, bool finished,
                             packing *row)
{
    row->shape = evr_shapes_find(builder, shape);
    row->digit_count = evr_digit_count(shape->widths, shape->route.calls);
    row->digits = evr_batch_reshape(builder, shape->event, row->shape, row->digit_count, finished);
    return row->digits || EVR_NO_MEMORY(&builder->database);
}

static inline bool end(evr_builder *builder, const evr_unfinished *event, const packing *row)
{
    return event->id >= builder->batch.first_id ||
           evr_batch_update_written(builder, event, row->shape,
                                    (evr_bytes){row->digits, row->digit_count});
}

bool evr_pack_undelivered(evr_builder *builder, const evr_unfinished *event,
                          evr_event_outcome outcome)
{
    const evr_route_row route = {.outcome = outcome};
    const evr_new_shape shape = {event, route, evr_checksum_route(0, route), NULL,
                                 width_as(EVR_NUMBER_CAUSE, event->cause)};
    packing row;
    if (!begin(builder, &shape, outcome != EVR_OUTCOME_PENDING, &row))
        return false;
    put_number(row.digits, shape.widths, EVR_NUMBER_CAUSE, event->cause);
    return end(builder, event, &row);
}

/* A running call has no length yet for nested time to be part of. */
static inline int64_t nested_ns_of(const evr_open_call *call)
{
    return call->row.outcome == EVR_CALL_NONE ? 0 : call->nested_ns;
}

/* Fills in the route, and the widths of the numbers that each call has. */
static inline void describe_calls(evr_new_shape *shape, bool finished)
{
    static const evr_event_outcome outcomes[] = {
        [EVR_CALL_CONSUMED] = EVR_OUTCOME_CONSUMED,
        [EVR_CALL_STOPPED] = EVR_OUTCOME_STOPPED,
        [EVR_CALL_ABORTED] = EVR_OUTCOME_ABORTED,
    };
    const uint32_t count = shape->route.calls;
    evr_event_outcome outcome = count ? EVR_OUTCOME_DELIVERED : EVR_OUTCOME_UNHEARD;
    uint64_t hash = 0, any_nested = 0;
    for (uint32_t i = 0; i < count; i++) {
        const evr_open_call *call = &shape->calls[i];
        hash = evr_checksum_route_call(hash, call->row);
        any_nested |= (uint64_t)nested_ns_of(call);
        if (call->row.outcome > EVR_CALL_RETURNED)
            outcome = outcomes[call->row.outcome];
    }
    shape->route.outcome = finished ? outcome : EVR_OUTCOME_RUNNING;
    shape->route_hash = evr_checksum_route(hash, shape->route);
    /* Pad durations to two digits, so that 9 ns and 10 ns share one `_shape` row. */
    const uint64_t last_end_ns = count ? (uint64_t)shape->calls[count - 1].end_ns : 0;
    if (count)
        shape->widths |= width_as(EVR_NUMBER_ENDS, last_end_ns < 10 ? 10 : last_end_ns);
    if (any_nested)
        shape->widths |=
            width_as(EVR_NUMBER_NESTED, any_nested < EVR_TIME_MAX ? any_nested : EVR_TIME_MAX);
}

static uint64_t delivery_sum(const evr_open_delivery *delivery, uint64_t shape,
                             const evr_open_call *calls, uint32_t count)
{
    uint64_t calls_sum = 0;
    for (uint32_t i = 0; i < count; i++)
        calls_sum = evr_checksum_call(calls_sum, calls[i].end_ns, calls[i].nested_ns);
    const evr_stored_event stored = {.id = delivery->event.id,
                                     .delivery = delivery->number,
                                     .swap = delivery->swap,
                                     .wait_ns = delivery->start_ns - delivery->event.time_ns,
                                     .first_effect = delivery->first_effect,
                                     .last_effect = delivery->last_effect};
    return evr_checksum_delivery(&stored, shape, calls_sum);
}

bool evr_pack_delivery(evr_builder *builder, const evr_open_delivery *delivery,
                       const evr_open_call *calls, uint32_t count, bool finished)
{
    const evr_unfinished *event = &delivery->event;
    const int64_t wait_ns = delivery->start_ns - event->time_ns;
    const uint64_t turn = evr_zigzag((int64_t)(delivery->number - event->id));
    const uint64_t effect = delivery->first_effect ? delivery->first_effect - event->id : 0;
    const uint64_t effects = delivery->last_effect - delivery->first_effect;
    evr_new_shape shape = {.event = event, .route.calls = count, .calls = calls};
    if (event->cause | turn)
        shape.widths |= width_as(EVR_NUMBER_CAUSE, event->cause) | width_as(EVR_NUMBER_TURN, turn);
    if (delivery->swap | (uint64_t)wait_ns)
        shape.widths |= width_as(EVR_NUMBER_WAIT, (uint64_t)wait_ns) |
                        width_as(EVR_NUMBER_SWAP, delivery->swap);
    if (effect)
        shape.widths |= width_as(EVR_NUMBER_EFFECT, effect) | width_as(EVR_NUMBER_SPAN, effects);
    describe_calls(&shape, finished);
    packing row;
    if (!begin(builder, &shape, finished, &row))
        return false;

    const evr_widths widths = shape.widths;
    uint8_t *at = row.digits;
    if (effect)
        at = put_number(put_number(at, widths, EVR_NUMBER_SPAN, effects), widths, EVR_NUMBER_EFFECT,
                        effect);
    for (uint32_t i = 0; evr_width_of(widths, EVR_NUMBER_NESTED) && i < count; i++)
        at = put_number(at, widths, EVR_NUMBER_NESTED, (uint64_t)nested_ns_of(&calls[i]));
    for (uint32_t i = 0; i < count; i++)
        at = put_number(at, widths, EVR_NUMBER_ENDS, (uint64_t)calls[i].end_ns);
    at = put_number(at, widths, EVR_NUMBER_TURN, turn);
    at = put_number(at, widths, EVR_NUMBER_SWAP, delivery->swap);
    at = put_number(at, widths, EVR_NUMBER_WAIT, (uint64_t)wait_ns);
    put_number(at, widths, EVR_NUMBER_CAUSE, event->cause);
    if (finished && evr_sums_by_frame(&builder->row.run))
        builder->row.frame_sum += delivery_sum(delivery, row.shape, calls, count);
    return end(builder, event, &row);
}

bool evr_pack_waiting_events(evr_builder *builder)
{
    const evr_batch *batch = &builder->batch;
    for (size_t i = 0; i < builder->changed_waiting.count; i++) {
        const evr_pending_event *pending =
            &builder->waiting.items[builder->changed_waiting.items[i]];
        if (pending->given_id && !pending->fired && pending->event.id >= batch->first_id &&
            !evr_pack_undelivered(builder, &pending->event, EVR_OUTCOME_PENDING))
            return false;
    }
    return true;
}
