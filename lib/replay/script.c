#include "replay/script.h"

#include "base/hash.h"
#include "store/trace.h"

#include <stdlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    VERIFIED_FRAME_BYTES = 8 << 20, /* a longer frame is handed out before its checksum is seen */
    NAMES_PER_PAGE = 256
};

struct evr_script {
    evr_recording *recording;
    evr_trace *trace;
    evr_detail detail;
    evr_outline outline;
    EVR_ARRAY(evr_known_name *) name_pages;
    evr_error gap;
    evr_cue lost_cue; /* stands in for one that there was no memory for */

    evr_chunk *chunk;
    uint64_t frames;
    uint64_t swaps_in_frame;
    uint32_t ordinal;
    bool frame_is_split;
    evr_call_outcome returned; /* of the handler whose next call or end has not come yet */
};

static const evr_known_name no_name = {"", 0};

size_t evr_chunk_size(const evr_chunk *chunk)
{
    return chunk->cues.count * sizeof(evr_cue) + chunk->data.size + chunk->supplies.size;
}

void evr_chunks_destroy(evr_chunk *chunk)
{
    while (chunk) {
        evr_chunk *next = chunk->next;
        free(chunk->cues.items);
        evr_buffer_free(&chunk->data);
        evr_buffer_free(&chunk->supplies);
        free(chunk);
        chunk = next;
    }
}

static void run_out_of_memory(evr_script *script)
{
    evr_error_set(&script->gap, EVR_ERROR_MEMORY, "out of memory while reading the recording");
}

static const evr_known_name *learn_name(evr_script *script, evr_name_id id)
{
    const size_t page = id / NAMES_PER_PAGE;
    const char *text = evr_recording_name(script->recording, id);
    if (!id || evr_recording_error(script->recording))
        return &no_name;
    evr_known_name **names =
        EVR_ARRAY_RESERVE(&script->name_pages, page + 1) ? &script->name_pages.items[page] : NULL;
    if (names && !*names)
        *names = calloc(NAMES_PER_PAGE, sizeof **names);
    if (!names || !*names) {
        run_out_of_memory(script);
        return &no_name;
    }
    evr_known_name *name = *names + id % NAMES_PER_PAGE;
    *name = (evr_known_name){text, evr_hash_text(text)};
    return name;
}

static inline const evr_known_name *name_of(evr_script *script, evr_name_id id)
{
    if (!id)
        return &no_name;
    const size_t page = id / NAMES_PER_PAGE;
    const evr_known_name *names =
        page < script->name_pages.capacity ? script->name_pages.items[page] : NULL;
    return names && names[id % NAMES_PER_PAGE].text ? &names[id % NAMES_PER_PAGE]
                                                    : learn_name(script, id);
}

/* For the caller to complete where it lies, which is much faster than copying one in. */
static inline evr_cue *add_cue(evr_script *script, const evr_record *record, evr_step step,
                               uint32_t subject)
{
    evr_cue *cue = EVR_ARRAY_PUSH(&script->chunk->cues);
    if (!cue) {
        run_out_of_memory(script);
        cue = &script->lost_cue;
    }
    *cue = (evr_cue){.step = (uint8_t)step,
                     .subject = subject,
                     .name = &no_name,
                     .source = &no_name,
                     .time_ns = record->time_ns};
    return cue;
}

static void attach_data(evr_script *script, evr_cue *cue, evr_bytes data)
{
    evr_buffer *all = &script->chunk->data;
    cue->data_at = (uint32_t)all->size;
    cue->data_size = (uint32_t)data.size;
    evr_buffer_add(all, data.data, data.size);
    if (all->failed)
        run_out_of_memory(script);
}

static void add_supply(evr_script *script, evr_supply supply, evr_bytes data)
{
    supply.frame = script->frames;
    supply.data_size = (uint32_t)data.size;
    uint8_t *room = evr_buffer_extend(&script->chunk->supplies, evr_supply_size(&supply));
    if (!room) {
        run_out_of_memory(script);
        return;
    }
    memcpy(room, &supply, sizeof supply);
    if (data.size)
        memcpy(room + sizeof supply, data.data, data.size);
}

static void add_event(evr_script *script, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const evr_known_name *bus = name_of(script, event->bus);
    const evr_known_name *source = name_of(script, event->source);
    const char *site = name_of(script, event->site)->text;
    if (event->kind == EVR_EVENT_INPUT) {
        const evr_supply input = {.name = bus,
                                  .kind = EVR_SUPPLY_INPUT,
                                  .segment = script->ordinal,
                                  .input = {event->id, event->type, source, site}};
        add_supply(script, input, event->payload);
    } else if (script->detail >= EVR_DETAIL_EFFECTS) {
        evr_cue *cue = add_cue(script, record, EVR_STEP_PUBLISH, event->type->id);
        cue->how = (uint8_t)event->kind;
        cue->name = bus;
        cue->source = source;
        cue->type = event->type;
        cue->site = site;
        cue->number = event->id;
        attach_data(script, cue, event->payload);
    }
}

static evr_cue *add_cue_of_mark(evr_script *script, const evr_record *record, evr_step step)
{
    evr_cue *cue = add_cue(script, record, step, record->mark->name);
    cue->name = name_of(script, record->mark->name);
    cue->site = name_of(script, record->mark->site)->text;
    return cue;
}

static void add_read(evr_script *script, const evr_record *record)
{
    const evr_stored_mark *mark = record->mark;
    const evr_read_kind kind = mark->read.kind;
    const uint64_t count = kind == EVR_READ_BLOB ? 1 : mark->read.count;
    const evr_supply read = {.name = name_of(script, mark->name),
                             .kind = kind,
                             .segment = mark->read.segment,
                             .read = {mark->read.number, mark->read.error, count, mark->read.bits}};
    if (!count)
        return;
    add_supply(script, read, mark->data);
    if (script->detail == EVR_DETAIL_ALL && (kind == EVR_READ_VALUE || kind == EVR_READ_BLOB)) {
        evr_cue *cue = add_cue_of_mark(script, record, EVR_STEP_READ);
        cue->how = (uint8_t)kind;
        cue->number = count;
    }
}

static void add_check(evr_script *script, const evr_record *record)
{
    const evr_stored_type *type = evr_recording_type(script->recording, record->mark->type);
    if (!type) {
        evr_error_set(&script->gap, EVR_ERROR_FORMAT, "a recorded check has no type");
        return;
    }
    evr_cue *cue = add_cue_of_mark(script, record, EVR_STEP_CHECK);
    cue->type = type;
    attach_data(script, cue, record->mark->data);
}

static void add_mark(evr_script *script, const evr_record *record)
{
    const evr_stored_mark *mark = record->mark;
    if (mark->kind == EVR_MARK_READ)
        add_read(script, record);
    else if (mark->kind == EVR_MARK_CHECK && script->detail >= EVR_DETAIL_EFFECTS)
        add_check(script, record);
    else if (mark->kind == EVR_MARK_FAILURE && mark->name)
        evr_error_set(&script->gap, mark->failure, "\"%s\" is missing from the recording: %s",
                      name_of(script, mark->name)->text, evr_status_message(mark->failure));
}

static void add_frame(evr_script *script, const evr_record *record)
{
    const evr_stored_frame *frame = record->ended;
    evr_cue *cue = add_cue(script, record, EVR_STEP_FRAME, 0);
    cue->how = frame->by_dispatch;
    cue->number = script->swaps_in_frame;
    attach_data(script, cue, (evr_bytes){(const uint8_t *)&frame->digests, sizeof frame->digests});
    script->frames++;
    script->swaps_in_frame = 0;
}

static uint8_t take_returned(evr_script *script)
{
    const evr_call_outcome outcome = script->returned;
    script->returned = EVR_CALL_NONE;
    return (uint8_t)outcome;
}

static void add_call(evr_script *script, const evr_record *record)
{
    evr_cue *cue = add_cue(script, record, EVR_STEP_CALL, record->call->handler);
    cue->how = (uint8_t)record->call->phase;
    cue->outcome = take_returned(script);
    cue->name = name_of(script, record->call->handler);
    cue->source = name_of(script, record->call->node);
}

static void add_delivery_step(evr_script *script, const evr_record *record, evr_step step)
{
    evr_cue *cue = add_cue(script, record, step, record->event->type->id);
    cue->outcome = take_returned(script);
    cue->type = record->event->type;
    /* Another thread's input is live, so it has no recorded id. */
    const bool is_live = record->event->thread && record->event->kind == EVR_EVENT_INPUT;
    cue->number = is_live ? 0 : record->event->id;
}

static void add_swap(evr_script *script, const evr_record *record)
{
    evr_cue *cue = add_cue(script, record, EVR_STEP_DISPATCH, record->swap->bus);
    cue->name = name_of(script, record->swap->bus);
    cue->site = name_of(script, record->mark->site)->text;
}

/* What only a strict replay of a full recording compares. */
static void add_flow(evr_script *script, const evr_record *record)
{
    if (record->kind == EVR_RECORD_RETURN)
        script->returned = record->call->outcome;
    else if (record->kind == EVR_RECORD_CALL)
        add_call(script, record);
    else if (record->kind == EVR_RECORD_DONE)
        add_delivery_step(script, record, EVR_STEP_RETURN);
    else if (record->kind == EVR_RECORD_SWAP)
        add_swap(script, record);
    else if (record->kind == EVR_RECORD_SWAP_END)
        add_cue(script, record, EVR_STEP_DISPATCHED, 0)->number = record->swap->left;
    else if (record->event->kind != EVR_EVENT_IMMEDIATE)
        add_delivery_step(script, record, EVR_STEP_DELIVER);
}

/* An event that came with another thread's bus is first met, and compared, as it is delivered. */
static void add_inheritance(evr_script *script, const evr_record *record)
{
    if (record->event->thread && record->event->kind != EVR_EVENT_INPUT)
        add_event(script, record);
}

static void add_record(evr_script *script, const evr_record *record)
{
    if (record->kind == EVR_RECORD_SWAP) {
        script->ordinal = record->swap->ordinal;
        script->swaps_in_frame++;
    }
    if (record->kind == EVR_RECORD_DELIVER)
        add_inheritance(script, record);
    if (record->kind == EVR_RECORD_EVENT)
        add_event(script, record);
    else if (record->kind == EVR_RECORD_MARK)
        add_mark(script, record);
    else if (record->kind == EVR_RECORD_FRAME)
        add_frame(script, record);
    else if (script->detail == EVR_DETAIL_ALL && !script->outline.run.origin.lean)
        add_flow(script, record);
}

typedef struct extent {
    size_t cues, data, supplies;
    uint64_t frames;
} extent;

static extent extent_of(const evr_script *script)
{
    const evr_chunk *chunk = script->chunk;
    return (extent){chunk->cues.count, chunk->data.size, chunk->supplies.size, script->frames};
}

static void cut_to(evr_chunk *chunk, extent kept)
{
    chunk->cues.count = kept.cues;
    chunk->data.size = kept.data;
    chunk->supplies.size = kept.supplies;
    chunk->frames = kept.frames;
}

static bool is_full(evr_script *script, bool frame_ended)
{
    const size_t size = evr_chunk_size(script->chunk);
    if (frame_ended)
        script->frame_is_split = false;
    else if (size >= VERIFIED_FRAME_BYTES)
        script->frame_is_split = true;
    return size >= CHUNK_BYTES && (frame_ended || script->frame_is_split);
}

bool evr_script_fill(evr_script *script, evr_chunk *chunk)
{
    script->chunk = chunk;
    cut_to(chunk, (extent){0});
    extent sound = extent_of(script);
    bool full = false;
    for (const evr_record *record;
         !full && !script->gap.status && (record = evr_trace_next(script->trace));) {
        if (record->thread)
            continue;
        add_record(script, record);
        const bool frame_ended = record->kind == EVR_RECORD_FRAME;
        if (frame_ended && !script->gap.status && !evr_recording_error(script->recording))
            sound = extent_of(script);
        full = is_full(script, frame_ended);
    }
    const evr_error *damage = evr_recording_error(script->recording);
    if (damage)
        script->gap = *damage;
    const bool broken = damage || script->gap.status == EVR_ERROR_MEMORY;
    cut_to(chunk, broken ? sound : extent_of(script));
    return full && !script->gap.status;
}

const char *evr_script_gap(const evr_script *script)
{
    return script->gap.status ? script->gap.message : NULL;
}

static bool begin(evr_script *script)
{
    evr_recording *recording = script->recording;
    if (!evr_outline_read(&script->outline, recording))
        return false;
    script->trace = evr_trace_open(recording, 0);
    return script->trace && !evr_recording_error(recording);
}

evr_script *evr_script_open(evr_recording *recording, evr_detail detail, evr_error *error)
{
    evr_script *script = calloc(1, sizeof *script);
    if (script) {
        script->recording = recording;
        script->detail = detail;
        if (begin(script))
            return script;
    }
    if (evr_recording_error(recording))
        *error = *evr_recording_error(recording);
    else
        (void)EVR_FAIL_MEMORY(error);
    evr_script_close(script);
    return NULL;
}

void evr_script_close(evr_script *script)
{
    if (!script)
        return;
    evr_trace_close(script->trace);
    for (size_t page = 0; page < script->name_pages.capacity; page++)
        free(script->name_pages.items[page]);
    free(script->name_pages.items);
    evr_outline_free(&script->outline);
    free(script);
}

const evr_outline *evr_script_outline(const evr_script *script)
{
    return &script->outline;
}
