/* The rows of _swap and _frame, which may be written while spans are still open: at a commit, and
 * at the end of a frame that ends inside a handler. */
#include "store/rows/write/builder_internal.h"

void evr_swap_add_run(evr_buffer *runs, const evr_open_swap *swap)
{
    if (!swap->run_length)
        return;
    evr_varint_add(runs, evr_zigzag((int64_t)(swap->run_first - swap->written)));
    evr_varint_add(runs, swap->run_length);
}

bool evr_swap_write(evr_builder *builder, const evr_open_thread *thread, const evr_open_swap *swap,
                    size_t last_byte)
{
    evr_buffer *runs = &builder->scratch;
    evr_buffer_clear(runs);
    if (last_byte > swap->first_byte)
        evr_buffer_add(runs, thread->runs.data + swap->first_byte, last_byte - swap->first_byte);
    evr_swap_add_run(runs, swap);
    if (runs->failed || thread->runs.failed)
        return EVR_NO_MEMORY(&builder->database);
    return evr_write_swap(&builder->tables, &swap->row, evr_buffer_bytes(runs));
}

bool evr_frame_write(evr_builder *builder, evr_bytes open)
{
    builder->frame.last_event = builder->row.run.events;
    return evr_write_frame(&builder->tables, &builder->frame, builder->row.run.marks, open,
                           builder->row.frame_sum);
}

/* How many calls the delivery at a span has begun. */
static uint32_t calls_begun(const evr_open_thread *thread, size_t span)
{
    const evr_open_span *spans = thread->spans.items;
    size_t inner = span + 1;
    while (inner < thread->spans.count && spans[inner].kind != EVR_SPAN_DELIVERY)
        inner++;
    const size_t end =
        inner < thread->spans.count ? spans[inner].delivery.first_call : thread->calls.count;
    return (uint32_t)(end - spans[span].delivery.first_call);
}

void evr_open_spans_list(const evr_builder *builder, evr_buffer *out)
{
    evr_buffer_clear(out);
    for (size_t t = 0; t < builder->threads.count; t++) {
        const evr_open_thread *thread = &builder->threads.items[t];
        if (!thread->spans.count)
            continue;
        evr_varint_add(out, thread->number);
        evr_varint_add(out, thread->spans.count);
        for (size_t i = 0; i < thread->spans.count; i++) {
            const evr_open_span *span = &thread->spans.items[i];
            const bool is_swap = span->kind == EVR_SPAN_SWAP;
            evr_varint_add(out, evr_span_number(span->kind));
            if (span->kind == EVR_SPAN_ZONE) {
                evr_varint_add(out, span->zone.id);
                evr_varint_add(out, 0);
                continue;
            }
            evr_varint_add(out, is_swap ? span->swap.row.id : span->delivery.event.id);
            evr_varint_add(out, is_swap ? span->swap.row.delivered : calls_begun(thread, i));
        }
    }
}

static void write_open_spans(evr_builder *builder, const evr_open_thread *thread)
{
    evr_cause *running = &builder->row.run.running;
    size_t last_byte = thread->runs.size;
    for (size_t i = thread->spans.count; i--;) {
        evr_open_span *span = &thread->spans.items[i];
        if (span->kind == EVR_SPAN_SWAP) {
            evr_swap_write(builder, thread, &span->swap, last_byte);
            last_byte = span->swap.first_byte;
            continue;
        }
        if (span->kind == EVR_SPAN_ZONE) {
            evr_zone_write(builder, thread, &span->zone, false);
            continue;
        }
        const uint32_t count = calls_begun(thread, i);
        const evr_open_call *calls = count ? &thread->calls.items[span->delivery.first_call] : NULL;
        evr_pack_delivery(builder, &span->delivery, calls, count, false);
        if (count && !thread->number && !running->event)
            *running =
                (evr_cause){span->delivery.event.id, count - 1, calls[count - 1].row.handler};
    }
}

bool evr_open_spans_write(evr_builder *builder)
{
    builder->row.run.running = (evr_cause){0};
    for (size_t i = 0; i < builder->threads.count && !builder->database.failed; i++)
        write_open_spans(builder, &builder->threads.items[i]);
    return !builder->database.failed;
}
