/* Zones. Each is one row of _mark, which is numbered when the zone begins and written when it ends,
 * or as unfinished at a commit in between. A zone is no cause: what happens in it has the cause
 * that it would have without the zone. */
#include "store/rows/write/builder_internal.h"

static uint64_t innermost_zone_id(const evr_open_thread *thread)
{
    for (size_t i = thread->zones ? thread->spans.count : 0; i--;)
        if (thread->spans.items[i].kind == EVR_SPAN_ZONE)
            return thread->spans.items[i].zone.id;
    return 0;
}

void evr_zone_begin(evr_builder *builder, const evr_record *record)
{
    if (evr_sums_by_frame(&builder->row.run)) {
        EVR_INVALID_STREAM(builder, "format 1 has no zones");
        return;
    }
    evr_record mark = {0};
    const evr_place place = evr_marks_place(builder, &mark);
    const uint64_t parent = innermost_zone_id(builder->thread);
    evr_open_span *span = evr_spans_push(builder, EVR_SPAN_ZONE);
    if (!span)
        return;
    span->zone = (evr_open_zone){.id = mark.id,
                                 .parent = parent,
                                 .frame = mark.frame,
                                 .after_event = mark.after_event,
                                 .time_ns = mark.time_ns,
                                 .name = record->name,
                                 .site = record->site,
                                 .handler = mark.cause.handler,
                                 .place = place};
    builder->thread->zones++;
}

static evr_zone_times times_at_end(const evr_open_thread *thread, const evr_open_zone *zone)
{
    const int64_t duration_ns = thread->now_ns - zone->time_ns;
    return (evr_zone_times){.duration_ns = duration_ns,
                            .self_ns =
                                zone->nested_ns < duration_ns ? duration_ns - zone->nested_ns : 0,
                            .parent = zone->parent,
                            .finished = true};
}

bool evr_zone_write(evr_builder *builder, const evr_open_thread *thread, const evr_open_zone *zone,
                    bool finished)
{
    const evr_record mark = {.kind = EVR_RECORD_ZONE,
                             .name = zone->name,
                             .site = zone->site,
                             .time_ns = zone->time_ns,
                             .frame = zone->frame,
                             .zone = finished ? times_at_end(thread, zone)
                                              : (evr_zone_times){.parent = zone->parent},
                             .thread = thread->number,
                             .id = zone->id,
                             .after_event = zone->after_event,
                             .cause.handler = zone->handler};
    return evr_marks_write(builder, &mark, zone->place);
}

void evr_zones_add_nested(evr_open_thread *thread, int64_t duration_ns)
{
    size_t count = thread->spans.count;
    while (count && thread->spans.items[count - 1].kind == EVR_SPAN_SWAP)
        count--;
    evr_open_span *around = count ? &thread->spans.items[count - 1] : NULL;
    if (around && around->kind == EVR_SPAN_ZONE)
        around->zone.nested_ns += duration_ns;
    else if (around && thread->calls.count > around->delivery.first_call)
        thread->calls.items[thread->calls.count - 1].nested_ns += duration_ns;
    else if (around)
        around->delivery.early_ns += duration_ns;
}

void evr_zone_end(evr_builder *builder)
{
    evr_open_thread *thread = builder->thread;
    const evr_open_span *span = evr_innermost_span(thread);
    if (!span || span->kind != EVR_SPAN_ZONE) {
        EVR_INVALID_STREAM(builder, "a zone ends that is not open");
        return;
    }
    const evr_zone_times times = times_at_end(thread, &span->zone);
    evr_zone_write(builder, thread, &span->zone, true);
    evr_summaries_add(builder, EVR_SUMMARY_ZONE, span->zone.name, times.duration_ns, times.self_ns,
                      span->zone.id);
    thread->spans.count--;
    thread->zones--;
    evr_zones_add_nested(thread, times.duration_ns);
}
