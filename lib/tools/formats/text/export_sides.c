/* A side stream's lines stand in sections, each from a "thread" or "job" line to a "leave" line. */
#include "tools/formats/text/exporter.h"

static bool is_lean(const text_exporter *x)
{
    return evr_recording_run(x->recording)->setup.lean;
}

void export_clashes(text_exporter *x)
{
    const evr_map *clashes = &x->order.source.clashes;
    for (evr_name_id id = 0; clashes->count && id < evr_recording_run(x->recording)->names; id++)
        if (evr_map_get(clashes, id + 1))
            export_begin_line(x, "clash", export_name(x, id + 1));
}

/* Most turns of a busy thread have digests, and most jobs have none. */
static void write_digests(text_exporter *x, const evr_frame_totals *totals)
{
    if (!is_lean(x) || (!totals->digests.events && !totals->digests.calls && !totals->events))
        return;
    export_digests(x, totals->digests);
    text_write_count(&x->json, "events", totals->events, 0);
}

void export_edge(text_exporter *x, const evr_record *mark)
{
    text_stream *side = x->order.stream;
    export_enter_section(x);
    if (mark->edge == EVR_EDGE_BEGIN)
        return;
    const evr_frame_totals totals = evr_side_totals(mark);
    write_digests(x, &totals);
    const evr_edge edge = mark->kind == EVR_RECORD_JOB ? EVR_EDGE_END : mark->edge;
    text_write_count(export_leave_section(x, edge), "idle", totals.swaps, 0);
    if (edge != EVR_EDGE_CUT) {
        side->depth = 0;
        side->is_open = side->has_bus = false;
    }
}

void export_turn(text_exporter *x, const evr_record *turn)
{
    const evr_frame_totals totals = evr_side_totals(turn);
    write_digests(x, &totals);
    evr_json *json = export_begin_line(x, "swap", export_name(x, turn->bus));
    export_bus(x, turn->bus, true);
    text_write_count(json, "idle", totals.swaps, 0);
    text_write_count(json, "left", turn->swap ? turn->swap->left : 0, 0);
}

bool export_post(text_exporter *x, const evr_stored_event *post)
{
    const text_stream *sender = x->order.stream;
    const evr_layout *layout = post->type->layout;
    if (!export_declare(x, post->type))
        return false;
    evr_json *json = export_begin_line(x, "post", layout->name);
    text_write_name(json, "bus", export_name(x, post->bus));
    text_write_fields(json, layout, post->payload, EVR_FIELD_IGNORED);
    const uint64_t inbox = text_inbox(post->bus, sender->kind, sender->name_id, sender->key);
    return export_start_waiting(x, post->id, inbox, post->type) &&
           export_remember(x, &x->senders, post->id,
                           ((uint64_t)sender->kind + 1) << 32 | sender->name_id) &&
           (!sender->key || export_remember(x, &x->sender_keys, post->id, sender->key));
}

static void write_sender(text_exporter *x, uint64_t post)
{
    const uint64_t sender = evr_map_get(&x->senders, post);
    const evr_sender_kind kind = (evr_sender_kind)((sender >> 32) - 1);
    if (kind == EVR_SENT_ANONYMOUSLY)
        evr_json_null(&x->json, "from");
    else if (kind != EVR_SENT_BY_LOGIC)
        text_write_name(&x->json, "from", export_name(x, (evr_name_id)sender));
    if (kind == EVR_SENT_BY_JOB)
        text_write_number(&x->json, "key", EVR_KIND_U64, evr_map_get(&x->sender_keys, post));
    evr_map_remove(&x->senders, post);
    evr_map_remove(&x->sender_keys, post);
}

bool export_receipt(text_exporter *x, const evr_record *receipt)
{
    const uint64_t waiting_id = evr_map_get(&x->waiting_ids, receipt->event_id);
    evr_stored_event post;
    if (!waiting_id || !evr_map_get(&x->senders, receipt->event_id) ||
        !evr_recording_event(x->recording, receipt->event_id, &post))
        return false;
    evr_map_remove(&x->waiting_ids, post.id);
    evr_json *json = export_begin_line(x, "receive", post.type->layout->name);
    export_bus(x, post.bus, false);
    write_sender(x, post.id);
    text_write_count(json, "skip", text_waiting_remove(&x->waiting, waiting_id), 0);
    if (receipt->source)
        text_write_name(json, "source", export_name(x, receipt->source));
    if (receipt->posting.with_bus)
        evr_json_bool(json, "with_bus", true);
    return is_lean(x) || export_start_waiting(x, post.id, post.bus, post.type);
}
