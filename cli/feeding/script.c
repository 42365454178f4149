#include "cli/feeding/script.h"

#include "base/map.h"
#include "store/runs.h"
#include "store/trace.h"

#include <stdlib.h>
#include <string.h>

static bool add_cue(evr_script *script, evr_cue cue, evr_bytes bytes)
{
    cue.kept = true;
    cue.offset = script->bytes.size;
    cue.size = bytes.size;
    evr_buffer_add(&script->bytes, bytes.data, bytes.size);
    evr_cue *added = EVR_ARRAY_PUSH(&script->cues);
    if (added)
        *added = cue;
    return added && !script->bytes.failed;
}

static bool add_reads(evr_script *script, const evr_stored_mark *mark)
{
    evr_cue cue = {.kind = EVR_CUE_READS,
                   .frame = mark->frame,
                   .read = {.kind = mark->read.kind,
                            .number = mark->read.number,
                            .name = mark->name,
                            .segment = mark->read.segment}};
    if (mark->read.kind == EVR_READ_BLOB) {
        cue.kind = EVR_CUE_BLOB;
        cue.read.bits = mark->read.bits;
        cue.read.error = mark->read.error;
        return add_cue(script, cue, mark->data);
    }
    cue.read.idle = mark->read.bits;
    for (evr_read_runs runs = {.scanner = {.rest = mark->data}}; evr_read_runs_next(&runs);) {
        cue.read.bits = runs.run.bits;
        cue.read.count = runs.run.count;
        cue.read.error = runs.run.error;
        if (!add_cue(script, cue, (evr_bytes){0}))
            return false;
    }
    return true;
}

static bool add_records(evr_script *script, evr_trace *trace)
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
            added = add_reads(script, record->mark);
        else if (record->kind == EVR_RECORD_EVENT && event->kind == EVR_EVENT_INPUT)
            added = add_cue(
                script,
                (evr_cue){.kind = EVR_CUE_INPUT,
                          .frame = record->frame,
                          .input = {event->type, event->bus, event->source, event->site, ordinal}},
                event->payload);
        if (!added)
            return false;
    }
    return true;
}

bool evr_script_load(evr_script *script, evr_recording *recording, evr_error *error)
{
    *script = (evr_script){.recording = recording};
    evr_trace *trace = evr_trace_open(recording, 0);
    const bool added = trace && add_records(script, trace);
    evr_trace_close(trace);
    if (evr_recording_error(recording)) {
        *error = *evr_recording_error(recording);
        return false;
    }
    script->frame_count = evr_recording_run(recording)->frames + 1;
    script->frames_kept = added ? calloc(script->frame_count, sizeof(bool)) : NULL;
    if (!script->frames_kept)
        return EVR_FAIL_MEMORY(error);
    memset(script->frames_kept, true, script->frame_count);
    while (script->cues.count &&
           script->cues.items[script->cues.count - 1].frame >= script->frame_count)
        script->cues.count--;
    return true;
}

void evr_script_free(evr_script *script)
{
    free(script->cues.items);
    evr_buffer_free(&script->bytes);
    free(script->frames_kept);
}

bool evr_cue_is_stimulus(const evr_cue *cue)
{
    return cue->kind == EVR_CUE_INPUT ||
           (cue->read.kind == EVR_READ_POLL && cue->read.bits != cue->read.idle);
}

void evr_script_truncate(evr_script *script, uint64_t frames)
{
    uint64_t end = 0;
    for (; end < script->frame_count && frames; end++)
        frames -= script->frames_kept[end];
    memset(script->frames_kept + end, false, script->frame_count - end);
    for (size_t i = 0; i < script->cues.count; i++)
        script->cues.items[i].kept &= script->cues.items[i].frame < end;
}

typedef struct writer {
    const evr_script *script;
    evr_builder *builder;
    evr_map ordinals; /* this frame's last, by bus */
    evr_name_id open_bus;
} writer;

static evr_name_id copy_name(const writer *w, evr_name_role role, evr_name_id id)
{
    return id ? evr_builder_name(w->builder, role, evr_recording_name(w->script->recording, id))
              : 0;
}

static evr_bytes bytes_of(const evr_script *script, const evr_cue *cue)
{
    return (evr_bytes){cue->size ? script->bytes.data + cue->offset : NULL, cue->size};
}

static void close_swap(writer *w)
{
    if (w->open_bus)
        evr_builder_swap_end(w->builder, 0);
    w->open_bus = 0;
}

/* Inputs that come together from several frames share a swap, and keep their order. */
static bool write_input(writer *w, const evr_cue *cue)
{
    const evr_name_id bus = copy_name(w, EVR_ROLE_BUS, cue->input.bus);
    const uint32_t last = (uint32_t)evr_map_get(&w->ordinals, bus);
    if (bus != w->open_bus || cue->input.ordinal > last) {
        const uint32_t ordinal = cue->input.ordinal > last ? cue->input.ordinal : last + 1;
        close_swap(w);
        evr_builder_swap(w->builder, bus, ordinal, 0);
        w->open_bus = bus;
        if (!evr_map_put(&w->ordinals, bus, ordinal))
            return false;
    }
    const evr_stored_type *type = cue->input.type;
    const evr_new_event event = {
        .bus = bus,
        .type = evr_builder_type(w->builder, type->layout, type->use, type->categories),
        .source = copy_name(w, EVR_ROLE_SOURCE, cue->input.source),
        .site = copy_name(w, EVR_ROLE_SITE, cue->input.site),
        .kind = EVR_EVENT_INPUT,
        .payload = bytes_of(w->script, cue)};
    evr_builder_event(w->builder, &event);
    return true;
}

static void write_read(const writer *w, const evr_cue *cue)
{
    evr_new_read read = cue->read;
    read.name = copy_name(w, EVR_ROLE_READ, read.name);
    if (cue->kind == EVR_CUE_BLOB) {
        const evr_stored_mark mark = {
            .kind = EVR_MARK_READ,
            .name = read.name,
            .data = bytes_of(w->script, cue),
            .read = {read.kind, read.number, read.segment, read.error, 1, read.bits}};
        evr_builder_mark(w->builder, &mark);
        return;
    }
    if (!cue->kept && read.kind == EVR_READ_POLL)
        read.bits = read.idle;
    evr_builder_read(w->builder, &read);
}

static bool write_frames(writer *w)
{
    const evr_script *script = w->script;
    size_t next = 0;
    bool first = true;
    for (uint64_t frame = 0; frame < script->frame_count; frame++) {
        if (!script->frames_kept[frame])
            continue;
        if (!first)
            evr_builder_frame(w->builder, false);
        first = false;
        for (; next < script->cues.count && script->cues.items[next].frame <= frame; next++) {
            const evr_cue *cue = &script->cues.items[next];
            if (cue->kind == EVR_CUE_INPUT && cue->kept && !write_input(w, cue))
                return false;
            if (cue->kind != EVR_CUE_INPUT && cue->frame == frame)
                write_read(w, cue);
        }
        close_swap(w);
        evr_map_clear(&w->ordinals);
    }
    return true;
}

bool evr_script_write(const evr_script *script, const char *path, evr_error *error)
{
    const evr_origin origin = {.directory = "", .build_id = "", .untimed = true};
    writer w = {.script = script, .builder = evr_builder_create(path, &origin, error)};
    if (!w.builder)
        return false;
    const bool written = write_frames(&w);
    evr_map_free(&w.ordinals);
    /* After an exit, a feed runs through the last frame even if it holds nothing. */
    return evr_builder_finish(w.builder, (evr_ending){EVR_END_EXIT, 0}, EVR_CUT_NONE, error) &&
           (written || EVR_FAIL_MEMORY(error));
}
