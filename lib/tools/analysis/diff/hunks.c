#include "tools/analysis/diff/hunks.h"

#include <stdlib.h>

static bool append(evr_listing *listing, size_t hunk, const evr_listing_line *line)
{
    evr_listing_line *added = EVR_ARRAY_PUSH(&listing->lines);
    if (!added)
        return false;
    *added = *line;
    added->hunk = (uint32_t)hunk;
    listing->hunks.items[hunk].line_count++;
    return true;
}

static bool add_context(evr_listing *listing, evr_hunk_writer *writer, const evr_listing_line *line)
{
    if (writer->after) {
        writer->after--;
        return append(listing, writer->open - 1, line);
    }
    if (writer->before_count == EVR_LINES_BEFORE) {
        memmove(writer->before, writer->before + 1, --writer->before_count * sizeof *line);
        writer->open = 0;
    }
    writer->before[writer->before_count++] = *line;
    return true;
}

bool evr_hunks_add(evr_listing *listing, evr_hunk_writer *writer, const evr_listing_line *line,
                   uint64_t serial)
{
    if (!evr_line_differs(line))
        return add_context(listing, writer, line);
    const uint64_t frame = evr_line_frame(line);
    bool ok = true;
    if (!writer->open || listing->hunks.items[writer->open - 1].frame != frame) {
        evr_hunk *hunk = EVR_ARRAY_PUSH(&listing->hunks);
        if (!hunk)
            return false;
        *hunk = writer->next;
        hunk->frame = frame;
        hunk->serial = serial;
        writer->open = listing->hunks.count;
        const evr_listing_line heading = {.runs = {{.frame = frame}, {.frame = frame}}};
        ok = append(listing, writer->open - 1, &heading);
    }
    for (size_t i = 0; ok && i < writer->before_count; i++)
        ok = append(listing, writer->open - 1, &writer->before[i]);
    writer->before_count = 0;
    writer->after = EVR_LINES_AFTER;
    return ok && append(listing, writer->open - 1, line);
}

static int by_place(const void *first, const void *second)
{
    const evr_hunk *a = *(evr_hunk *const *)first, *b = *(evr_hunk *const *)second;
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    if (a->serial != b->serial)
        return a->serial < b->serial ? -1 : 1;
    return (a > b) - (a < b);
}

bool evr_hunks_sort(evr_listing *listing)
{
    const size_t hunks = listing->hunks.count, lines = listing->lines.count;
    if (!lines)
        return true;
    evr_hunk **order = calloc(hunks, sizeof(evr_hunk *));
    size_t *starts = calloc(hunks, sizeof *starts);
    evr_listing_line *sorted = calloc(lines, sizeof *sorted);
    const bool ok = order && starts && sorted;
    if (ok) {
        for (size_t i = 0; i < hunks; i++)
            order[i] = &listing->hunks.items[i];
        qsort(order, hunks, sizeof(evr_hunk *), by_place);
        for (size_t i = 0, start = 0; i < hunks; start += order[i++]->line_count)
            starts[order[i] - listing->hunks.items] = start;
        for (size_t i = 0; i < lines; i++)
            sorted[starts[listing->lines.items[i].hunk]++] = listing->lines.items[i];
        uint32_t ordinal = 0;
        for (size_t i = 0; i < lines; i++) {
            sorted[i].ordinal = ordinal += evr_line_differs(&sorted[i]);
            listing->lines.items[i] = sorted[i];
        }
    }
    free(order);
    free(starts);
    free(sorted);
    return ok;
}
