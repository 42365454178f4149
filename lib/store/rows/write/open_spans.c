/* The rows of _swap and _frame, which may be written while spans are still open: at a commit, and
 * at the end of a frame that ends inside a handler. */
#include "store/rows/write/builder_internal.h"

#define INTO_SWAP "REPLACE INTO _swap SELECT " EVR_10_COLUMNS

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
    const evr_stored_swap *row = &swap->row;
    evr_buffer *runs = &builder->scratch;
    evr_buffer_clear(runs);
    if (last_byte > swap->first_byte)
        evr_buffer_add(runs, thread->runs.data + swap->first_byte, last_byte - swap->first_byte);
    evr_swap_add_run(runs, swap);
    if (runs->failed || thread->runs.failed)
        return EVR_NO_MEMORY(&builder->database);
    const evr_cell cells[] = {EVR_INT(row->id),
                              EVR_INT(row->frame),
                              EVR_INT(row->thread),
                              EVR_INT(row->bus),
                              EVR_INT(row->ordinal),
                              EVR_INT(row->time_ns),
                              EVR_INT_IF(row->finished, row->duration_ns),
                              EVR_INT(row->delivered),
                              EVR_INT(row->left),
                              EVR_BLOB_CELL(evr_buffer_bytes(runs)),
                              EVR_INT(evr_checksum_swap_row(row, evr_buffer_bytes(runs)))};
    const bool is_summed = evr_sums_by_frame(&builder->row.run);
    return evr_bulk_add(&builder->database, &builder->bulk, &builder->swap_rows,
                        is_summed ? INTO_SWAP " FROM evr_rows" : INTO_SWAP ", c10 FROM evr_rows",
                        cells, EVR_COUNT_OF(cells) - is_summed);
}

bool evr_frame_write(evr_builder *builder, evr_bytes open)
{
    evr_stored_frame *frame = &builder->frame;
    frame->last_event = builder->row.run.events;
    const int32_t checksum =
        evr_sums_by_frame(&builder->row.run)
            ? evr_checksum_fold(builder->row.frame_sum + evr_checksum_frame(frame, open))
            : evr_checksum_frame_row(frame, builder->row.run.marks, open);
    const evr_bytes digests = {(const uint8_t *)&frame->digests, sizeof frame->digests};
    return evr_bulk_add(
        &builder->database, &builder->bulk, &builder->frame_rows,
        "REPLACE INTO _frame SELECT " EVR_10_COLUMNS ", c10 FROM evr_rows",
        EVR_CELLS(EVR_INT(frame->number), EVR_INT(frame->time_ns),
                  EVR_INT_IF(frame->finished, frame->duration_ns), EVR_INT(frame->events),
                  EVR_INT(frame->first_event), EVR_INT(frame->last_event),
                  EVR_INT(builder->row.run.marks), EVR_INT(frame->by_dispatch), EVR_INT(checksum),
                  EVR_BLOB_CELL(open), frame->has_digests ? EVR_BLOB_CELL(digests) : EVR_NULL));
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
