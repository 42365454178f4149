#include "tools/testing/input_set.h"

#include "base/map.h"
#include "base/quantity.h"
#include "store/builder.h"
#include "store/streams.h"
#include "stream/captured_names.h"
#include "stream/runs.h"

#include <stdlib.h>
#include <string.h>

static bool add_item(evr_input_set *set, const evr_record *record)
{
    evr_input_item *added = EVR_ARRAY_PUSH(&set->list);
    if (!added)
        return false;
    *added = (evr_input_item){.record = *record, .offset = set->bytes.size, .kept = true};
    evr_buffer_add(&set->bytes, record->data.data, record->data.size);
    return !set->bytes.failed;
}

static bool has_lines(const evr_input_set *set, const evr_record *record)
{
    return record->kind == EVR_RECORD_READ && record->read_kind == EVR_READ_BLOB &&
           record->data.size && record->read.bits == record->data.size &&
           evr_recording_run(set->recording)->setup.captured &&
           evr_is_arrival_name(evr_recording_name(set->recording, record->name));
}

static bool add_lines(evr_input_set *set, evr_record *record)
{
    for (evr_bytes rest = record->data; rest.size;) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        record->data = (evr_bytes){rest.data, end ? (size_t)(end + 1 - rest.data) : rest.size};
        rest = (evr_bytes){rest.data + record->data.size, rest.size - record->data.size};
        if (!add_item(set, record))
            return false;
        set->list.items[set->list.count - 1].is_line = true;
        set->list.items[set->list.count - 1].ends_blob = !rest.size;
    }
    return true;
}

static bool add_record(evr_input_set *set, evr_record *record)
{
    if (has_lines(set, record))
        return add_lines(set, record);
    if (record->kind != EVR_RECORD_READ || record->read_kind == EVR_READ_BLOB)
        return add_item(set, record);
    evr_read_runs runs = {.scanner = {.rest = record->data}};
    record->data = (evr_bytes){0};
    while (evr_read_runs_next(&runs)) {
        record->read.bits = runs.run.bits;
        record->read.count = runs.run.count;
        record->read.error = runs.run.error;
        if (!add_item(set, record))
            return false;
    }
    return true;
}

bool evr_input_set_load(evr_input_set *set, evr_recording *recording, evr_error *error)
{
    *set = (evr_input_set){.recording = recording};
    evr_streams stream;
    bool added = evr_streams_open(&stream, recording, 1u << EVR_RECORD_READ, false);
    for (evr_record *record; added && (record = evr_streams_next(&stream));)
        added = add_record(set, record);
    evr_streams_close(&stream);
    if (!evr_recording_is_sound(recording, error))
        return false;
    set->frame_count = evr_recording_run(recording)->frames + 1;
    set->frames_kept = added ? calloc(set->frame_count, sizeof(bool)) : NULL;
    if (!set->frames_kept)
        return EVR_FAIL_MEMORY(error);
    memset(set->frames_kept, true, set->frame_count);
    /* The file is untrusted, and an item's frame is used as an index. */
    while (set->list.count && set->list.items[set->list.count - 1].record.frame >= set->frame_count)
        set->list.count--;
    return true;
}

void evr_input_set_free(evr_input_set *set)
{
    free(set->list.items);
    evr_buffer_free(&set->bytes);
    free(set->frames_kept);
}

bool evr_input_set_can_remove(const evr_input_set *set, const evr_input_item *item)
{
    const evr_record *record = &item->record;
    if (!item->kept)
        return false;
    if (record->kind == EVR_RECORD_EVENT)
        return true;
    return (item->is_line ||
            (record->read_kind == EVR_READ_POLL && record->read.bits != record->read.idle)) &&
           set->frames_kept[record->frame];
}

evr_input_size evr_input_set_size(const evr_input_set *set)
{
    evr_input_size size = {0};
    for (size_t i = 0; i < set->list.count; i++) {
        const evr_input_item *item = &set->list.items[i];
        if (!evr_input_set_can_remove(set, item))
            continue;
        if (item->record.kind == EVR_RECORD_EVENT || item->is_line)
            size.inputs++;
        else
            size.active_polls++;
    }
    for (uint64_t frame = 0; frame < set->frame_count; frame++)
        size.frames += set->frames_kept[frame];
    if (size.frames)
        size.frames--;
    return size;
}

void evr_say_input_size(evr_buffer *out, evr_input_size size)
{
    evr_say_counted(out, size.inputs, "input");
    if (size.active_polls)
        evr_say_counted_after(out, ", ", size.active_polls, "active poll");
    evr_say_counted_after(out, ", ", size.frames, "frame");
}

void evr_input_set_truncate(evr_input_set *set, uint64_t frames)
{
    uint64_t end = 0;
    for (; end < set->frame_count && frames; end++)
        frames -= set->frames_kept[end];
    memset(set->frames_kept + end, false, set->frame_count - end);
    for (size_t i = 0; i < set->list.count; i++)
        set->list.items[i].kept &= set->list.items[i].record.frame < end;
}

typedef struct writer {
    const evr_input_set *set;
    evr_builder *builder;
    evr_map ordinals; /* of each bus's last swap in this frame */
    evr_name_id open_bus;
    evr_buffer lines; /* those kept so far of one blob */
} writer;

static evr_name_id copy_name(const writer *w, evr_name_role role, evr_name_id id)
{
    return id ? evr_builder_name(w->builder, role, evr_recording_name(w->set->recording, id)) : 0;
}

/* The item's record, as the builder takes it. */
static evr_record copy_record(const writer *w, const evr_input_item *item)
{
    evr_record record = item->record;
    const evr_type_info *type = record.type;
    record.bus = copy_name(w, EVR_ROLE_BUS, record.bus);
    record.name = copy_name(w, EVR_ROLE_READ, record.name);
    record.source = copy_name(w, EVR_ROLE_SOURCE, record.source);
    /* Reads lose their sites, so that all the results of one name form one sequence. */
    record.site = type ? copy_name(w, EVR_ROLE_SITE, record.site) : 0;
    record.type =
        type ? evr_builder_type(w->builder, type->layout, type->use, type->categories) : NULL;
    record.data.data = record.data.size ? w->set->bytes.data + item->offset : NULL;
    record.event_id = 0;
    record.time_ns = 0;
    return record;
}

static void close_swap(writer *w)
{
    if (w->open_bus)
        evr_builder_add(w->builder, &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP});
    w->open_bus = 0;
}

/* Puts the input in a swap with its recorded ordinal, if its bus has not passed that yet. Inputs
 * that were moved here from dropped frames join the open swap, and so keep their order. */
static bool write_input(writer *w, const evr_input_item *item)
{
    const evr_record input = copy_record(w, item);
    const uint32_t last = (uint32_t)evr_map_get(&w->ordinals, input.bus);
    if (input.bus != w->open_bus || input.posting.ordinal > last) {
        const uint32_t ordinal = input.posting.ordinal > last ? input.posting.ordinal : last + 1;
        close_swap(w);
        evr_builder_add(w->builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                                  .span = EVR_SPAN_SWAP,
                                                  .ordinal = ordinal,
                                                  .bus = input.bus});
        w->open_bus = input.bus;
        if (!evr_map_put(&w->ordinals, input.bus, ordinal))
            return false;
    }
    evr_builder_add(w->builder, &input);
    return true;
}

static void write_read(const writer *w, const evr_input_item *item)
{
    evr_record read = copy_record(w, item);
    if (!item->kept && read.read_kind == EVR_READ_POLL)
        read.read.bits = read.read.idle;
    evr_builder_add(w->builder, &read);
}

static void write_line(writer *w, const evr_input_item *item)
{
    evr_record read = copy_record(w, item);
    if (item->kept)
        evr_buffer_add(&w->lines, read.data.data, read.data.size);
    if (!item->ends_blob || !w->lines.size)
        return;
    read.data = evr_buffer_bytes(&w->lines);
    read.read.bits = read.data.size;
    evr_builder_add(w->builder, &read);
    w->lines.size = 0;
}

static bool write_frames(writer *w)
{
    const evr_input_set *set = w->set;
    size_t next = 0;
    bool first = true;
    for (uint64_t frame = 0; frame < set->frame_count; frame++) {
        if (!set->frames_kept[frame])
            continue;
        if (!first)
            evr_builder_add(w->builder, &(evr_record){.kind = EVR_RECORD_FRAME});
        first = false;
        for (; next < set->list.count && set->list.items[next].record.frame <= frame; next++) {
            const evr_input_item *item = &set->list.items[next];
            const bool is_input = item->record.kind == EVR_RECORD_EVENT;
            if (is_input && item->kept && !write_input(w, item))
                return false;
            if (item->is_line && item->record.frame == frame)
                write_line(w, item);
            else if (!is_input && item->record.frame == frame)
                write_read(w, item);
        }
        close_swap(w);
        evr_map_clear(&w->ordinals);
    }
    return true;
}

bool evr_input_set_write(const evr_input_set *set, const char *path, evr_error *error)
{
    const evr_setup setup = {.directory = "",
                             .build_id = "",
                             .untimed = true,
                             .captured = evr_recording_run(set->recording)->setup.captured};
    writer w = {.set = set, .builder = evr_builder_create(path, &setup, error)};
    if (!w.builder)
        return false;
    const bool written = write_frames(&w) && !w.lines.failed;
    evr_buffer_free(&w.lines);
    evr_map_free(&w.ordinals);
    /* After an exit, a rerun goes through the last frame even if it holds nothing. */
    return evr_builder_finish(w.builder, (evr_ending){.kind = EVR_END_EXIT}, EVR_NOT_TRUNCATED,
                              error) &&
           (written || EVR_FAIL_MEMORY(error));
}
