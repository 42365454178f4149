#include "tools/formats/text/write_reads.h"

#include "tools/formats/text/write_value.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RUNS_PER_LINE = 256,
    INDENT_MAX = 40
};

void text_line_begin(evr_buffer *out, uint32_t depth, const char *verb)
{
    const int indent = depth < INDENT_MAX / 2 ? 2 * (int)depth : INDENT_MAX;
    evr_buffer_printf(out, "%*s{\"%s\":", indent, "", verb);
}

void text_line_end(evr_buffer *out, uint32_t depth)
{
    if (depth)
        evr_buffer_printf(out, ",\"depth\":%" PRIu32, depth);
    evr_buffer_add_text(out, "}\n");
}

text_series *text_held_find(text_held *held, const evr_record *mark)
{
    const uint64_t number = evr_map_get(&held->newest, text_read_key(mark->read_kind, mark->name));
    if (!number)
        return NULL;
    text_series *series = &held->series.items[number - 1];
    const bool alike = series->first.read.number == mark->read.number &&
                       series->first.read.idle == mark->read.idle &&
                       series->first.read.segment == mark->read.segment;
    const bool is_last = number == held->series.count && series->offset == held->text.size;
    return alike && (is_last || mark->read_kind != EVR_READ_VALUE) ? series : NULL;
}

text_series *text_held_start(text_held *held, const evr_record *mark, uint32_t depth)
{
    text_series *series = EVR_ARRAY_PUSH(&held->series);
    if (!series)
        return NULL;
    *series = (text_series){.offset = held->text.size, .first = *mark, .depth = depth};
    const uint64_t key = text_read_key(mark->read_kind, mark->name);
    return evr_map_put(&held->newest, key, held->series.count) ? series : NULL;
}

bool text_series_extend(text_series *series, const evr_record *mark)
{
    for (evr_read_runs runs = {.scanner = {.rest = mark->data}}; evr_read_runs_next(&runs);) {
        evr_read_run *last =
            series->runs.count ? &series->runs.items[series->runs.count - 1] : NULL;
        if (last && last->bits == runs.run.bits && last->error == runs.run.error)
            last->count += runs.run.count;
        else if ((last = EVR_ARRAY_PUSH(&series->runs)))
            *last = runs.run;
        else
            return false;
    }
    return true;
}

static bool is_plain(evr_read_run run)
{
    return run.count == 1 && !run.error;
}

static void write_run(evr_buffer *out, evr_kind number, evr_read_run run)
{
    evr_buffer_add_text(out, is_plain(run) ? "" : "[");
    text_write_number(out, number, NULL, run.bits);
    if (is_plain(run))
        return;
    evr_buffer_add_text(out, ",");
    text_write_number(out, EVR_KIND_U64, NULL, run.count);
    if (run.error)
        evr_buffer_printf(out, ",%" PRId32, run.error);
    evr_buffer_add_text(out, "]");
}

static void write_series(evr_buffer *out, const text_series *series)
{
    for (size_t first = 0; first < series->runs.count; first += RUNS_PER_LINE) {
        const evr_read_run *runs = series->runs.items + first;
        const size_t left = series->runs.count - first;
        const bool listed = left > 1 || !is_plain(runs[0]);
        evr_buffer_add(out, series->opening.data, series->opening.size);
        evr_buffer_add_text(out, listed ? ",\"is\":[" : ",\"is\":");
        for (size_t i = 0; i < left && i < RUNS_PER_LINE; i++) {
            evr_buffer_add_text(out, i ? "," : "");
            write_run(out, series->first.read.number, runs[i]);
        }
        evr_buffer_add_text(out, listed ? "]" : "");
        text_line_end(out, series->depth);
    }
}

static void clear(text_held *held)
{
    for (size_t i = 0; i < held->series.count; i++) {
        evr_buffer_free(&held->series.items[i].opening);
        free(held->series.items[i].runs.items);
    }
    held->series.count = 0;
    evr_map_clear(&held->newest);
    evr_buffer_clear(&held->text);
}

static void write_part(const evr_buffer *text, size_t from, size_t to, FILE *out)
{
    if (from < to)
        fwrite(text->data + from, 1, to - from, out);
}

bool text_held_flush(text_held *held, FILE *out)
{
    bool whole = !held->text.failed;
    evr_buffer lines = {0};
    size_t written = 0;
    for (size_t i = 0; whole && i < held->series.count; i++) {
        const text_series *series = &held->series.items[i];
        write_part(&held->text, written, series->offset, out);
        written = series->offset;
        evr_buffer_clear(&lines);
        write_series(&lines, series);
        write_part(&lines, 0, lines.size, out);
        whole = !lines.failed && !series->opening.failed;
    }
    write_part(&held->text, written, held->text.size, out);
    evr_buffer_free(&lines);
    clear(held);
    return whole;
}

void text_held_free(text_held *held)
{
    clear(held);
    free(held->series.items);
    evr_map_free(&held->newest);
    evr_buffer_free(&held->text);
}
