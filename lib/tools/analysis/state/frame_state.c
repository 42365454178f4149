/* To find each name's latest mark, a window of marks is read backward. A name that is not in the
 * window has paused for longer than the window, so the index need only list each name's last mark
 * before such a pause. For a name that comes in every frame, that is nothing at all. */
#include "tools/analysis/state/frame_state.h"

#include <stdlib.h>

enum {
    WINDOW_COST = 512,
    WINDOW_MARKS_MIN = 8,
    SLICE_COST = 4096
};

/* One huge check must not fill the window, and hide the others of its frame. */
static uint64_t cost_in_window(const evr_record *mark)
{
    const uint64_t cost = evr_mark_cost(mark), most = WINDOW_COST / WINDOW_MARKS_MIN;
    return cost < most ? cost : most;
}

void evr_frame_state_free(evr_frame_state *state)
{
    for (size_t i = 0; i < state->entries.count; i++) {
        evr_buffer_free(&state->entries.items[i].now.wire);
        evr_buffer_free(&state->entries.items[i].before.wire);
        free(state->entries.items[i].pauses.items);
    }
    free(state->entries.items);
    evr_map_free(&state->by_key);
    evr_mark_reader_free(&state->marks);
    evr_samples_free(&state->samples);
}

const evr_state_entry *evr_frame_state_find(const evr_frame_state *state, evr_state_key key)
{
    const uint64_t number = evr_map_get(&state->by_key, key);
    return number ? &state->entries.items[number - 1] : NULL;
}

/* NULL for a mark that is not state, and when memory runs out. */
static evr_state_entry *entry_for(evr_frame_state *state, const evr_record *mark)
{
    if (!evr_mark_is_state(mark))
        return NULL;
    const evr_state_key key = evr_state_key_of(state->marks.recording, mark);
    const uint64_t number = evr_map_get(&state->by_key, key);
    if (number)
        return &state->entries.items[number - 1];
    evr_state_entry *entry = EVR_ARRAY_PUSH(&state->entries);
    if (!entry || !evr_map_put(&state->by_key, key, state->entries.count)) {
        evr_recording_lacks_memory(state->marks.recording);
        return NULL;
    }
    *entry = (evr_state_entry){.key = key, .is_read = mark->kind == EVR_RECORD_READ};
    state->is_sorted = false;
    return entry;
}

static const evr_record *mark_at(evr_frame_state *state, uint64_t id)
{
    state->marks.next = state->marks.last = id;
    return evr_mark_reader_next(&state->marks);
}

static uint64_t latest_indexed(const evr_state_entry *entry, uint64_t last)
{
    if (entry->latest <= last)
        return entry->latest;
    size_t low = 0, high = entry->pauses.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (entry->pauses.items[middle] <= last)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? entry->pauses.items[low - 1] : 0;
}

/* Sets each entry's `found` to its latest mark up to `last`. */
static void locate(evr_frame_state *state, uint64_t last)
{
    for (size_t i = 0; i < state->entries.count; i++)
        state->entries.items[i].found = 0;
    const evr_record *mark;
    for (uint64_t cost = 0; last && cost < WINDOW_COST && (mark = mark_at(state, last)); last--) {
        evr_state_entry *entry = entry_for(state, mark);
        if (entry && !entry->found)
            entry->found = last;
        cost += cost_in_window(mark);
    }
    state->needed = last > state->needed ? last : state->needed;
    for (size_t i = 0; i < state->entries.count && state->indexed >= last; i++) {
        evr_state_entry *entry = &state->entries.items[i];
        entry->found = entry->found ? entry->found : latest_indexed(entry, last);
    }
}

static void hold(evr_frame_state *state, evr_held_value *held, uint64_t id)
{
    if (held->mark == id)
        return;
    *held = (evr_held_value){.wire = {held->wire.data, 0, held->wire.capacity, false}};
    const evr_record *mark = id ? mark_at(state, id) : NULL;
    if (!mark)
        return;
    evr_part value = {0};
    for (evr_samples_begin(&state->samples, mark); evr_samples_next(&state->samples);) {
        value = state->samples.value;
        held->wire.size = 0;
        evr_buffer_add(&held->wire, value.wire.data, value.wire.size);
    }
    if (held->wire.failed || state->samples.text.failed) {
        evr_recording_lacks_memory(state->marks.recording);
        return;
    }
    value.wire = evr_buffer_bytes(&held->wire);
    *held = (evr_held_value){id, mark->frame, value, held->wire};
}

static int compare_entries(const void *left, const void *right)
{
    const evr_state_entry *a = left, *b = right;
    if (a->is_read != b->is_read)
        return a->is_read ? 1 : -1;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort(evr_frame_state *state)
{
    if (state->is_sorted || !state->entries.count)
        return;
    qsort(state->entries.items, state->entries.count, sizeof *state->entries.items,
          compare_entries);
    for (size_t i = 0; i < state->entries.count; i++)
        if (!evr_map_put(&state->by_key, state->entries.items[i].key, i + 1))
            evr_recording_lacks_memory(state->marks.recording);
    state->is_sorted = true;
}

void evr_frame_state_seek(evr_frame_state *state, uint64_t frame)
{
    evr_mark_reader_choose_frames(&state->marks, frame, frame);
    const uint64_t before = state->marks.next - 1;
    state->frame = frame;
    state->needed = 0;
    locate(state, state->marks.last);
    for (size_t i = 0; i < state->entries.count; i++)
        hold(state, &state->entries.items[i].now, state->entries.items[i].found);
    locate(state, before);
    for (size_t i = 0; i < state->entries.count; i++) {
        evr_state_entry *entry = &state->entries.items[i];
        hold(state, &entry->before, entry->now.mark > before ? entry->found : 0);
    }
    state->is_whole = state->indexed >= state->needed;
    sort(state);
}

static void add_to_index(evr_frame_state *state, const evr_record *mark)
{
    evr_state_entry *entry = entry_for(state, mark);
    state->indexed = mark->id;
    state->indexed_cost += cost_in_window(mark);
    if (!entry)
        return;
    if (entry->latest && state->indexed_cost - entry->latest_cost >= WINDOW_COST) {
        uint64_t *pause = EVR_ARRAY_PUSH(&entry->pauses);
        if (pause)
            *pause = entry->latest;
        else
            evr_recording_lacks_memory(state->marks.recording);
    }
    entry->latest = mark->id;
    entry->latest_cost = state->indexed_cost;
}

void evr_frame_state_advance(evr_frame_state *state)
{
    if (state->is_whole)
        return;
    state->marks.next = state->indexed + 1;
    state->marks.last = state->needed;
    const evr_record *mark;
    for (uint64_t cost = 0; cost < SLICE_COST && (mark = evr_mark_reader_next(&state->marks));
         cost += evr_mark_cost(mark))
        add_to_index(state, mark);
    if (state->indexed >= state->needed)
        evr_frame_state_seek(state, state->frame);
}

bool evr_frame_state_complete(evr_frame_state *state, evr_monitor monitor)
{
    const evr_recording *recording = state->marks.recording;
    while (!state->is_whole && !evr_recording_error(recording) &&
           evr_monitor_tick(monitor, state->indexed, state->needed))
        evr_frame_state_advance(state);
    return state->is_whole && !evr_recording_error(recording);
}

const evr_part *evr_frame_state_before(const evr_frame_state *state, const evr_state_entry *entry)
{
    const bool lacks_start = evr_run_first_frame(evr_recording_run(state->marks.recording));
    const bool is_known = entry->before.mark || (state->is_whole && !lacks_start);
    return entry->now.frame == state->frame && is_known ? &entry->before.value : &entry->now.value;
}
