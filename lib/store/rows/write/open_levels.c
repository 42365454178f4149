/* Writes down the swaps and deliveries that are still open, at a frame's end or a commit. */
#include "store/rows/write/building.h"

/* How many calls the delivery at a level has begun. */
static uint32_t calls_begun(const evr_open_thread *thread, size_t level)
{
    const evr_open_level *levels = thread->levels.items;
    size_t inner = level + 1;
    while (inner < thread->levels.count && levels[inner].is_swap)
        inner++;
    const size_t end =
        inner < thread->levels.count ? levels[inner].delivery.first_call : thread->calls.count;
    return (uint32_t)(end - levels[level].delivery.first_call);
}

void evr_open_levels_list(const evr_builder *builder, evr_buffer *out)
{
    evr_buffer_clear(out);
    for (size_t t = 0; t < builder->threads.count; t++) {
        const evr_open_thread *thread = &builder->threads.items[t];
        if (!thread->levels.count)
            continue;
        evr_varint_add(out, thread->number);
        evr_varint_add(out, thread->levels.count);
        for (size_t i = 0; i < thread->levels.count; i++) {
            const evr_open_level *level = &thread->levels.items[i];
            evr_varint_add(out, level->is_swap);
            evr_varint_add(out, level->is_swap ? level->swap.row.id : level->delivery.event.id);
            evr_varint_add(out,
                           level->is_swap ? level->swap.row.delivered : calls_begun(thread, i));
        }
    }
}

static void write_open_levels(evr_builder *builder, const evr_open_thread *thread)
{
    evr_cause *running = &builder->row.run.running;
    size_t last_byte = thread->runs.size;
    for (size_t i = thread->levels.count; i--;) {
        evr_open_level *level = &thread->levels.items[i];
        if (level->is_swap) {
            evr_flow_write_swap(builder, thread, &level->swap, last_byte);
            last_byte = level->swap.first_byte;
            continue;
        }
        const uint32_t count = calls_begun(thread, i);
        const evr_open_call *calls =
            count ? &thread->calls.items[level->delivery.first_call] : NULL;
        evr_pack_delivery(builder, &level->delivery, calls, count, false);
        if (count && !thread->number && !running->event)
            *running =
                (evr_cause){level->delivery.event.id, count - 1, calls[count - 1].step.handler};
    }
}

bool evr_open_levels_write(evr_builder *builder)
{
    builder->row.run.running = (evr_cause){0};
    for (size_t i = 0; i < builder->threads.count && !builder->database.failed; i++)
        write_open_levels(builder, &builder->threads.items[i]);
    return !builder->database.failed;
}
