/* Writes the part of an input set that is kept as a recording, which has only what a rerun reads.
 *
 * Each side stream gets a thread number of its own. Unless all posts keep their swaps, a side
 * stream loses the turns that did nothing but receive. Its values then form one sequence, which it
 * gets in order however its posts fall into swaps. */
#include "tools/testing/input_set.h"

#include "base/map.h"
#include "store/builder.h"

#include <stdlib.h>

/* It stands for the threads in no stream. The streams' numbers come after it. */
enum {
    UNNAMED_THREAD = 1
};

typedef struct stream_state {
    bool is_open;
    uint32_t turns;
    const evr_input_item *turn; /* one that is left out, unless an input of its own is kept */
} stream_state;

typedef struct writer {
    const evr_input_set *set;
    evr_builder *builder;
    stream_state *streams; /* the logic's is the first */
    evr_map ordinals;      /* of each bus's last swap in this frame */
    evr_name_id open_bus;
    uint64_t last_frame; /* that is kept */
    evr_buffer lines;    /* those kept so far of one blob */
} writer;

static evr_name_id copy_name(const writer *w, evr_name_role role, evr_name_id id)
{
    return id ? evr_builder_name(w->builder, role, evr_recording_name(w->set->recording, id)) : 0;
}

static uint32_t thread_of(uint32_t stream)
{
    return stream ? UNNAMED_THREAD + stream : 0;
}

static void add(const writer *w, uint32_t thread, evr_record record)
{
    record.thread = thread;
    evr_builder_add(w->builder, &record);
}

/* The item's record, as the builder takes it. */
static evr_record copy_record(const writer *w, const evr_input_item *item)
{
    evr_record record = item->record;
    const evr_type_info *type = record.type;
    record.bus = copy_name(w, EVR_ROLE_BUS, record.bus);
    record.name = record.kind == EVR_RECORD_READ ? copy_name(w, EVR_ROLE_READ, record.name) : 0;
    record.source = copy_name(w, EVR_ROLE_SOURCE, record.source);
    /* Reads lose their sites, so that all the results of one name form one sequence. */
    record.site = type ? copy_name(w, EVR_ROLE_SITE, record.site) : 0;
    record.type =
        type ? evr_builder_type(w->builder, type->layout, type->use, type->categories) : NULL;
    record.data = evr_input_item_data(w->set, item);
    record.event_id = evr_record_is_input(&record) ? 0 : record.event_id;
    record.time_ns = 0;
    return record;
}

static void add_edge(const writer *w, uint32_t thread, evr_input_stream stream, evr_edge edge)
{
    const evr_record_kind kind = stream.is_job ? EVR_RECORD_JOB : EVR_RECORD_THREAD;
    add(w, thread,
        (evr_record){.kind = kind,
                     .edge = edge,
                     .name = copy_name(w, evr_traits[kind].role, stream.name),
                     .number = stream.key});
}

static void open_stream(const writer *w, uint32_t stream)
{
    if (stream && !w->streams[stream].is_open)
        add_edge(w, thread_of(stream), w->set->streams.items[stream - 1], EVR_EDGE_BEGIN);
    w->streams[stream].is_open = true;
}

static void close_swap(writer *w)
{
    if (w->open_bus)
        add(w, 0, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP});
    w->open_bus = 0;
}

/* Opens the logic's swap with that ordinal, if its bus has not passed it yet. What was moved here
 * from dropped frames joins the open swap, and so keeps its order. */
static bool open_swap(writer *w, evr_name_id bus, uint32_t recorded)
{
    const uint32_t last = (uint32_t)evr_map_get(&w->ordinals, bus);
    if (bus == w->open_bus && recorded <= last)
        return true;
    const uint32_t ordinal = recorded > last ? recorded : last + 1;
    close_swap(w);
    add(w, 0,
        (evr_record){
            .kind = EVR_RECORD_SWAP, .span = EVR_SPAN_SWAP, .ordinal = ordinal, .bus = bus});
    w->open_bus = bus;
    return evr_map_put(&w->ordinals, bus, ordinal);
}

static void write_turn(const writer *w, uint32_t stream)
{
    const evr_input_item *turn = w->streams[stream].turn;
    if (!turn)
        return;
    const bool keeps_idle_swaps = w->set->schedule == EVR_POSTS_ALL_KEPT;
    add(w, thread_of(stream),
        (evr_record){.kind = EVR_RECORD_TURN,
                     .bus = copy_name(w, EVR_ROLE_BUS, turn->record.bus),
                     .number = keeps_idle_swaps ? turn->record.totals.swaps : 0});
    w->streams[stream].turn = NULL;
    w->streams[stream].turns++;
}

static bool write_input(writer *w, const evr_input_item *item)
{
    const evr_record input = copy_record(w, item);
    write_turn(w, item->stream);
    if (!item->stream && !open_swap(w, input.bus, input.posting.ordinal))
        return false;
    add(w, thread_of(item->stream), input);
    return true;
}

/* Its post has been written in its sender's stream, if that has one. */
static bool write_receipt(writer *w, const evr_input_item *item)
{
    const evr_record recorded = copy_record(w, item);
    if (evr_receipt_sender(&recorded) == EVR_SENT_ANONYMOUSLY)
        add(w, UNNAMED_THREAD,
            (evr_record){.kind = EVR_RECORD_EVENT,
                         .event_kind = EVR_EVENT_POSTED,
                         .bus = recorded.bus,
                         .type = recorded.type,
                         .event_id = recorded.event_id,
                         .data = recorded.data});
    const bool with_bus = recorded.posting.with_bus;
    if (!item->stream && !with_bus && !open_swap(w, recorded.bus, recorded.posting.ordinal))
        return false;
    add(w, thread_of(item->stream),
        (evr_record){.kind = EVR_RECORD_RECEIVE,
                     .bus = recorded.bus,
                     .source = recorded.source,
                     .event_id = recorded.event_id,
                     .posting.with_bus = with_bus});
    return true;
}

static void write_side_frame(const writer *w, const evr_input_item *item, bool is_in_kept_frame)
{
    stream_state *state = &w->streams[item->stream];
    if (item->record.edge == EVR_EDGE_END) {
        add_edge(w, thread_of(item->stream), w->set->streams.items[item->stream - 1], EVR_EDGE_END);
        *state = (stream_state){.turns = state->turns + 1};
        return;
    }
    state->turn = item;
    const bool only_receives = item->has_receipts && !item->has_inputs;
    if (is_in_kept_frame && (!only_receives || w->set->schedule == EVR_POSTS_ALL_KEPT))
        write_turn(w, item->stream);
}

static void write_read(writer *w, const evr_input_item *item)
{
    evr_record read = copy_record(w, item);
    if (!item->kept && read.read_kind == EVR_READ_POLL)
        read.read.bits = read.read.idle;
    /* The builder joins the polls of one segment, and these must not span two turns. */
    if (item->stream)
        read.read.segment = w->streams[item->stream].turns;
    add(w, thread_of(item->stream), read);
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
    add(w, thread_of(item->stream), read);
    w->lines.size = 0;
}

/* A job is found by its key in any frame. A thread may get ahead of where it was, and so come to
 * reads that it made after the last frame that is kept. */
static bool keeps_read(const writer *w, const evr_input_item *item)
{
    const evr_input_set *set = w->set;
    return set->frames_kept[item->record.frame] ||
           (item->stream &&
            (set->streams.items[item->stream - 1].is_job || item->record.frame > w->last_frame));
}

static bool write_item(writer *w, const evr_input_item *item)
{
    const evr_input_set *set = w->set;
    const evr_record *record = &item->record;
    const bool is_in_job = item->stream && set->streams.items[item->stream - 1].is_job;
    const bool is_in_kept_frame = set->frames_kept[record->frame] || is_in_job;
    const evr_post_schedule needed = item->stream ? EVR_POSTS_ALL_KEPT : EVR_POSTS_TO_LOGIC_KEPT;
    open_stream(w, item->stream);
    if (evr_record_is_input(record))
        return !item->kept || record->frame > w->last_frame || write_input(w, item);
    if (record->kind == EVR_RECORD_RECEIVE)
        return !is_in_kept_frame || set->schedule < needed || write_receipt(w, item);
    if (record->kind == EVR_RECORD_EVENT && set->schedule != EVR_POSTS_AS_THEY_COME)
        add(w, thread_of(item->stream), copy_record(w, item));
    else if (record->kind == EVR_RECORD_FRAME)
        write_side_frame(w, item, is_in_kept_frame);
    else if (record->kind == EVR_RECORD_READ && keeps_read(w, item))
        (item->is_line ? write_line : write_read)(w, item);
    return true;
}

static bool write_frames(writer *w)
{
    const evr_input_set *set = w->set;
    size_t next = 0;
    bool first = true;
    for (uint64_t frame = 0; frame < set->frame_count; frame++)
        w->last_frame = set->frames_kept[frame] ? frame : w->last_frame;
    for (uint64_t frame = 0; frame <= w->last_frame; frame++) {
        if (!set->frames_kept[frame])
            continue;
        if (!first)
            add(w, 0, (evr_record){.kind = EVR_RECORD_FRAME});
        first = false;
        const uint64_t end = frame == w->last_frame && set->has_threads ? UINT64_MAX : frame;
        for (; next < set->list.count && set->list.items[next].record.frame <= end; next++)
            if (!write_item(w, &set->list.items[next]))
                return false;
        close_swap(w);
        evr_map_clear(&w->ordinals);
    }
    return true;
}

bool evr_input_set_write(const evr_input_set *set, const char *path, evr_error *error)
{
    const evr_run *run = evr_recording_run(set->recording);
    const evr_setup setup = {
        .directory = "", .build_id = "", .untimed = true, .captured = run->setup.captured};
    writer w = {.set = set, .builder = evr_builder_create_scratch(path, &setup, error)};
    if (!w.builder)
        return false;
    w.streams = calloc(set->streams.count + 1, sizeof *w.streams);
    const bool written = w.streams && write_frames(&w) && !w.lines.failed;
    free(w.streams);
    evr_buffer_free(&w.lines);
    evr_map_free(&w.ordinals);
    /* After an exit, a rerun goes through the last frame even if it holds nothing. */
    const evr_ending ending = {.kind = EVR_END_EXIT, .flags = evr_run_old_ways(run)};
    return evr_builder_finish(w.builder, ending, EVR_NOT_TRUNCATED, error) &&
           (written || EVR_FAIL_MEMORY(error));
}
