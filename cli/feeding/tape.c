#include "cli/feeding/tape.h"

#include "base/map.h"
#include "store/runs.h"
#include "store/trace.h"

#include <stdlib.h>
#include <string.h>

static bool add_item(evr_tape *tape, evr_tape_item item, evr_bytes bytes)
{
    item.kept = true;
    item.offset = tape->bytes.size;
    item.size = bytes.size;
    evr_buffer_add(&tape->bytes, bytes.data, bytes.size);
    evr_tape_item *added = EVR_ARRAY_PUSH(&tape->entries);
    if (added)
        *added = item;
    return added && !tape->bytes.failed;
}

static bool add_reads(evr_tape *tape, const evr_stored_mark *mark)
{
    evr_tape_item item = {.kind = EVR_TAPE_READS,
                          .frame = mark->frame,
                          .read = {.kind = mark->read.kind,
                                   .number = mark->read.number,
                                   .name = mark->name,
                                   .segment = mark->read.segment}};
    if (mark->read.kind == EVR_READ_BLOB) {
        item.kind = EVR_TAPE_BLOB;
        item.read.bits = mark->read.bits;
        item.read.error = mark->read.error;
        return add_item(tape, item, mark->data);
    }
    item.read.idle = mark->read.bits;
    for (evr_read_runs runs = {.scanner = {.rest = mark->data}}; evr_read_runs_next(&runs);) {
        item.read.bits = runs.run.bits;
        item.read.count = runs.run.count;
        item.read.error = runs.run.error;
        if (!add_item(tape, item, (evr_bytes){0}))
            return false;
    }
    return true;
}

static bool add_records(evr_tape *tape, evr_trace *trace)
{
    uint32_t ordinal = 0; /* a swap takes its inputs before any other swap can begin */
    for (const evr_record *record; (record = evr_trace_next(trace));) {
        const evr_stored_event *event = record->event;
        bool added = true;
        if (record->thread)
            continue;
        if (record->kind == EVR_RECORD_SWAP)
            ordinal = record->swap->ordinal;
        else if (record->kind == EVR_RECORD_MARK && record->mark->kind == EVR_MARK_READ)
            added = add_reads(tape, record->mark);
        else if (record->kind == EVR_RECORD_EVENT && event->kind == EVR_EVENT_INPUT)
            added = add_item(tape,
                             (evr_tape_item){.kind = EVR_TAPE_INPUT,
                                             .frame = record->frame,
                                             .input = {event->type, event->bus, event->source,
                                                       event->site, ordinal}},
                             event->payload);
        if (!added)
            return false;
    }
    return true;
}

bool evr_tape_load(evr_tape *tape, evr_recording *recording, evr_error *error)
{
    *tape = (evr_tape){.recording = recording};
    evr_trace *trace = evr_trace_open(recording, 0);
    const bool added = trace && add_records(tape, trace);
    evr_trace_close(trace);
    if (!evr_recording_is_sound(recording, error))
        return false;
    tape->frame_count = evr_recording_run(recording)->frames + 1;
    tape->frames_kept = added ? calloc(tape->frame_count, sizeof(bool)) : NULL;
    if (!tape->frames_kept)
        return EVR_FAIL_MEMORY(error);
    memset(tape->frames_kept, true, tape->frame_count);
    while (tape->entries.count &&
           tape->entries.items[tape->entries.count - 1].frame >= tape->frame_count)
        tape->entries.count--;
    return true;
}

void evr_tape_free(evr_tape *tape)
{
    free(tape->entries.items);
    evr_buffer_free(&tape->bytes);
    free(tape->frames_kept);
}

bool evr_tape_item_is_stimulus(const evr_tape_item *item)
{
    return item->kind == EVR_TAPE_INPUT ||
           (item->read.kind == EVR_READ_POLL && item->read.bits != item->read.idle);
}

void evr_tape_truncate(evr_tape *tape, uint64_t frames)
{
    uint64_t end = 0;
    for (; end < tape->frame_count && frames; end++)
        frames -= tape->frames_kept[end];
    memset(tape->frames_kept + end, false, tape->frame_count - end);
    for (size_t i = 0; i < tape->entries.count; i++)
        tape->entries.items[i].kept &= tape->entries.items[i].frame < end;
}

typedef struct writer {
    const evr_tape *tape;
    evr_builder *builder;
    evr_map ordinals; /* this frame's last, by bus */
    evr_name_id open_bus;
} writer;

static evr_name_id copy_name(const writer *w, evr_name_role role, evr_name_id id)
{
    return id ? evr_builder_name(w->builder, role, evr_recording_name(w->tape->recording, id)) : 0;
}

static evr_bytes bytes_of(const evr_tape *tape, const evr_tape_item *item)
{
    return (evr_bytes){item->size ? tape->bytes.data + item->offset : NULL, item->size};
}

static void close_swap(writer *w)
{
    if (w->open_bus)
        evr_builder_swap_end(w->builder, 0);
    w->open_bus = 0;
}

/* Inputs that come together from several frames share a swap, and keep their order. */
static bool write_input(writer *w, const evr_tape_item *item)
{
    const evr_name_id bus = copy_name(w, EVR_ROLE_BUS, item->input.bus);
    const uint32_t last = (uint32_t)evr_map_get(&w->ordinals, bus);
    if (bus != w->open_bus || item->input.ordinal > last) {
        const uint32_t ordinal = item->input.ordinal > last ? item->input.ordinal : last + 1;
        close_swap(w);
        evr_builder_swap(w->builder, bus, ordinal, 0);
        w->open_bus = bus;
        if (!evr_map_put(&w->ordinals, bus, ordinal))
            return false;
    }
    const evr_stored_type *type = item->input.type;
    const evr_new_event event = {
        .bus = bus,
        .type = evr_builder_type(w->builder, type->layout, type->use, type->categories),
        .source = copy_name(w, EVR_ROLE_SOURCE, item->input.source),
        .site = copy_name(w, EVR_ROLE_SITE, item->input.site),
        .kind = EVR_EVENT_INPUT,
        .payload = bytes_of(w->tape, item)};
    evr_builder_event(w->builder, &event);
    return true;
}

static void write_read(const writer *w, const evr_tape_item *item)
{
    evr_new_read read = item->read;
    read.name = copy_name(w, EVR_ROLE_READ, read.name);
    if (item->kind == EVR_TAPE_BLOB) {
        const evr_stored_mark mark = {
            .kind = EVR_MARK_READ,
            .name = read.name,
            .data = bytes_of(w->tape, item),
            .read = {read.kind, read.number, read.segment, read.error, 1, read.bits}};
        evr_builder_mark(w->builder, &mark);
        return;
    }
    if (!item->kept && read.kind == EVR_READ_POLL)
        read.bits = read.idle;
    evr_builder_read(w->builder, &read);
}

static bool write_frames(writer *w)
{
    const evr_tape *tape = w->tape;
    size_t next = 0;
    bool first = true;
    for (uint64_t frame = 0; frame < tape->frame_count; frame++) {
        if (!tape->frames_kept[frame])
            continue;
        if (!first)
            evr_builder_frame(w->builder, false);
        first = false;
        for (; next < tape->entries.count && tape->entries.items[next].frame <= frame; next++) {
            const evr_tape_item *item = &tape->entries.items[next];
            if (item->kind == EVR_TAPE_INPUT && item->kept && !write_input(w, item))
                return false;
            if (item->kind != EVR_TAPE_INPUT && item->frame == frame)
                write_read(w, item);
        }
        close_swap(w);
        evr_map_clear(&w->ordinals);
    }
    return true;
}

bool evr_tape_write(const evr_tape *tape, const char *path, evr_error *error)
{
    const evr_origin origin = {.directory = "", .build_id = "", .untimed = true};
    writer w = {.tape = tape, .builder = evr_builder_create(path, &origin, error)};
    if (!w.builder)
        return false;
    const bool written = write_frames(&w);
    evr_map_free(&w.ordinals);
    /* After an exit, a feed runs through the last frame even if it holds nothing. */
    return evr_builder_finish(w.builder, (evr_ending){EVR_END_EXIT, 0}, EVR_CUT_NONE, error) &&
           (written || EVR_FAIL_MEMORY(error));
}
