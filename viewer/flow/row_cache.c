/* A trace can only be opened at the start of a frame and read forward, so a frame's pages are first
 * read in order. Three limits keep memory bounded:
 *
 *     - A frame has one slot, and evicts whichever frame had it before.
 *     - Past LOADED_ROWS_MAX, pages lose their rows but keep their summaries.
 *     - Every few pages, a copy of the reader is saved, up to SAVED_READERS_MAX of them.
 *
 * A page that has lost its rows is read again from the nearest saved reader before it, or else from
 * the start of its frame. */
#include "viewer/flow/row_cache.h"

#include "base/assertion.h"

#include <stdlib.h>

enum {
    LOADED_ROWS_MAX = 200000,
    SAVED_READERS_MAX = 96,
    SAVE_SPACING = 4 /* pages, at the least */
};

static void drop_rows(row_cache *rows, page *dropped)
{
    EVR_ASSERT(rows->loaded_rows >= dropped->rows.capacity);
    rows->loaded_rows -= dropped->rows.capacity;
    free(dropped->rows.items);
    dropped->rows.items = NULL;
    dropped->rows.count = dropped->rows.capacity = 0;
}

static void drop_saved_reader(row_cache *rows, page *dropped)
{
    rows->saved_readers -= dropped->saved_reader.trace != NULL;
    page_reader_close(&dropped->saved_reader);
}

static void drop_frame(row_cache *rows, cached_frame *frame)
{
    for (size_t i = 0; i < frame->pages.count; i++) {
        drop_rows(rows, &frame->pages.items[i]);
        drop_saved_reader(rows, &frame->pages.items[i]);
    }
    free(frame->pages.items);
    *frame = (cached_frame){0};
}

static void drop_frames(row_cache *rows, bool provisional_only)
{
    for (size_t i = 0; i < CACHED_FRAMES; i++)
        if (!provisional_only || rows->frames[i].provisional)
            drop_frame(rows, &rows->frames[i]);
    page_reader_close(&rows->reader);
    rows->version++;
}

void row_cache_free(row_cache *rows)
{
    drop_frames(rows, false);
    EVR_ASSERT(!rows->loaded_rows && !rows->saved_readers);
}

void row_cache_set_filter(row_cache *rows, evr_filter *filter)
{
    rows->filter = filter;
    rows->choices++;
    drop_frames(rows, false);
}

void row_cache_refresh(row_cache *rows)
{
    /* Whether an event passes a filter can change when it is delivered. */
    drop_frames(rows, !rows->filter);
}

static void limit_rows(row_cache *rows)
{
    for (size_t i = 0; i < CACHED_FRAMES && rows->loaded_rows > LOADED_ROWS_MAX / 2; i++)
        for (size_t k = 0; k < rows->frames[i].pages.count; k++)
            drop_rows(rows, &rows->frames[i].pages.items[k]);
}

/* Wide enough that a frame's saved readers stay within the limit. */
static size_t save_spacing(const cached_frame *frame)
{
    size_t spacing = SAVE_SPACING;
    while (frame->pages.count / spacing >= SAVED_READERS_MAX)
        spacing *= 2;
    return spacing;
}

static void save_reader(row_cache *rows, cached_frame *frame, size_t index)
{
    const size_t spacing = save_spacing(frame);
    page *const marked = &frame->pages.items[index];
    if (!index || index % spacing || marked->saved_reader.trace)
        return;
    for (size_t i = 0; i < CACHED_FRAMES && rows->saved_readers >= SAVED_READERS_MAX; i++)
        for (size_t k = 0; k < rows->frames[i].pages.count; k++)
            if (&rows->frames[i] != frame || k % spacing)
                drop_saved_reader(rows, &rows->frames[i].pages.items[k]);
    rows->saved_readers += page_reader_copy(&marked->saved_reader, &rows->reader);
}

/* Puts the reader at the start of a page, or of the nearest one before it that it can. */
static bool rewind_reader(row_cache *rows, const cached_frame *frame, size_t index)
{
    const bool in_frame = rows->reader.trace && rows->reader_frame == frame->number;
    for (size_t at = index;; at--) {
        if (in_frame && rows->reader_page == at)
            return true;
        const bool marked = at < frame->pages.count && frame->pages.items[at].saved_reader.trace;
        if (!marked && at)
            continue;
        page_reader_close(&rows->reader);
        rows->reader_frame = frame->number;
        rows->reader_page = at;
        return marked ? page_reader_copy(&rows->reader, &frame->pages.items[at].saved_reader)
                      : page_reader_open(&rows->reader, rows->recording, frame->number);
    }
}

static bool read_next_page(row_cache *rows, cached_frame *frame)
{
    const evr_run *const run = evr_recording_run(rows->recording);
    const size_t index = rows->reader_page;
    EVR_ASSERT(rows->reader.trace && index <= frame->pages.count);
    if (!EVR_ARRAY_RESERVE(&frame->pages, index + 1))
        return false;
    frame->pages.count += index == frame->pages.count;
    if (rows->loaded_rows > LOADED_ROWS_MAX)
        limit_rows(rows);
    save_reader(rows, frame, index);
    page *const filled = &frame->pages.items[index];
    drop_rows(rows, filled);
    const bool whole = page_read(filled, &rows->reader, rows->filter, &rows->hidden);
    rows->loaded_rows += filled->rows.capacity;
    frame->provisional |= run->live && (filled->has_unfinished || frame->number == run->frames);
    frame->complete |= filled->ends_frame;
    rows->reader_frame += filled->ends_frame;
    rows->reader_page = filled->ends_frame ? 0 : index + 1;
    return whole;
}

/* The page is one that has been read before, or the next. */
static bool load_page(row_cache *rows, cached_frame *frame, size_t index)
{
    if (!rewind_reader(rows, frame, index))
        return false;
    for (size_t at = rows->reader_page; at <= index; at++) {
        if (!read_next_page(rows, frame)) {
            rows->out_of_memory = true;
            drop_frames(rows, false);
            return false;
        }
        /* Damage can end a frame sooner than it ended the last time. */
        if (at < index && !rows->reader_page)
            return false;
    }
    return true;
}

static cached_frame *find_frame(row_cache *rows, uint64_t number)
{
    cached_frame *const frame = &rows->frames[number % CACHED_FRAMES];
    if (frame->number != number) {
        if (rows->reader_frame == frame->number)
            page_reader_close(&rows->reader);
        drop_frame(rows, frame);
    }
    frame->number = number;
    return frame;
}

/* A frame's first page is cheap and always wanted, so it cannot be cancelled. */
static bool extend_frame(row_cache *rows, cached_frame *frame)
{
    if (frame->complete || frame->number > evr_recording_run(rows->recording)->frames)
        return false;
    const size_t count = frame->pages.count;
    if (count && !evr_monitor_tick(rows->monitor, frame->pages.items[count - 1].first_row, 0))
        return false;
    return load_page(rows, frame, count);
}

const page *row_cache_page(row_cache *rows, uint64_t number, size_t index)
{
    cached_frame *const frame = find_frame(rows, number);
    while (index >= frame->pages.count)
        if (!extend_frame(rows, frame))
            return NULL;
    return &frame->pages.items[index];
}

static uint32_t end_row(const page *summary)
{
    return summary->first_row + summary->row_count;
}

const page *row_cache_page_of(row_cache *rows, place at)
{
    cached_frame *const frame = find_frame(rows, at.frame);
    while (!frame->pages.count || at.row >= end_row(&frame->pages.items[frame->pages.count - 1]))
        if (!extend_frame(rows, frame))
            return NULL;
    size_t low = 0, high = frame->pages.count - 1;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (at.row < end_row(&frame->pages.items[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return &frame->pages.items[low];
}

static bool frame_row(row_cache *rows, uint64_t number, row *found)
{
    evr_stored_frame frame;
    if (!evr_recording_frame(rows->recording, number, &frame))
        return false;
    *found = row_of_frame(&frame);
    return true;
}

bool row_cache_get(row_cache *rows, place at, row *found)
{
    if (!at.row)
        return frame_row(rows, at.frame, found);
    const page *const holder = row_cache_page_of(rows, at);
    if (!holder)
        return false;
    cached_frame *const frame = find_frame(rows, at.frame);
    if (!holder->rows.count && !load_page(rows, frame, (size_t)(holder - frame->pages.items)))
        return false;
    if (at.row - holder->first_row >= holder->rows.count)
        return false;
    *found = holder->rows.items[at.row - holder->first_row];
    return true;
}

bool row_cache_last(row_cache *rows, uint64_t number, size_t page_limit, place *last)
{
    cached_frame *const frame = find_frame(rows, number);
    while (!frame->complete)
        if (frame->pages.count >= page_limit || !extend_frame(rows, frame))
            return false;
    *last = (place){number, end_row(&frame->pages.items[frame->pages.count - 1]) - 1};
    return true;
}

bool row_cache_find(row_cache *rows, row_key wanted, place *found)
{
    *found = (place){wanted.frame, 0};
    if (wanted.kind == EVR_RECORD_FRAME)
        return true;
    const bool by_event = row_has_event(&(row){.kind = wanted.kind});
    const page *summary;
    for (size_t index = 0; (summary = row_cache_page(rows, wanted.frame, index)); index++) {
        if (by_event && (wanted.id < summary->events.first || wanted.id > summary->events.last))
            continue;
        const uint32_t end = end_row(summary);
        row seen;
        for (found->row = summary->first_row; found->row < end; found->row++) {
            if (!row_cache_get(rows, *found, &seen))
                return false;
            if (seen.kind == wanted.kind && seen.id == wanted.id && seen.call == wanted.call)
                return true;
        }
    }
    return false;
}
