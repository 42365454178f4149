#include "tools/formats/text/pending.h"

#include "tools/formats/text/words.h"

#include <stdlib.h>

enum {
    RUNS_PER_LINE = 256
};

static uint64_t group_key(const evr_record *mark)
{
    return evr_hash_word(text_read_key(mark->read_kind, mark->name), 0) + mark->thread;
}

text_read_group *text_pending_find_group(text_pending *pending, const evr_record *mark)
{
    const uint64_t number = evr_map_get(&pending->newest, group_key(mark));
    if (!number)
        return NULL;
    text_read_group *group = &pending->groups.items[number - 1];
    const bool alike = group->first.number == mark->read.number &&
                       group->first.idle == mark->read.idle &&
                       group->first.segment == mark->read.segment;
    const bool is_last = number == pending->groups.count && group->offset == pending->text.size;
    return alike && (is_last || mark->read_kind != EVR_READ_VALUE) ? group : NULL;
}

text_read_group *text_pending_start_group(text_pending *pending, const evr_record *mark,
                                          uint32_t depth)
{
    text_read_group *group = EVR_ARRAY_PUSH(&pending->groups);
    if (!group)
        return NULL;
    *group = (text_read_group){.offset = pending->text.size, .first = mark->read, .depth = depth};
    group->json = text_json(&group->opening);
    return evr_map_put(&pending->newest, group_key(mark), pending->groups.count) ? group : NULL;
}

bool text_group_extend(text_read_group *group, const evr_record *mark)
{
    for (evr_read_runs runs = {.scanner = {.rest = mark->data}}; evr_read_runs_next(&runs);) {
        evr_read_run *last = group->runs.count ? &group->runs.items[group->runs.count - 1] : NULL;
        if (last && last->bits == runs.run.bits && last->error == runs.run.error)
            last->count += runs.run.count;
        else if ((last = EVR_ARRAY_PUSH(&group->runs)))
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

/* A result, or [result, count], or [result, count, errno]. */
static void write_run(evr_json *json, evr_kind number, evr_read_run run)
{
    if (is_plain(run)) {
        text_write_number(json, NULL, number, run.bits);
        return;
    }
    evr_json_array(json, NULL);
    text_write_number(json, NULL, number, run.bits);
    text_write_number(json, NULL, EVR_KIND_U64, run.count);
    if (run.error)
        evr_json_int(json, NULL, run.error);
    evr_json_end(json);
}

/* A long group takes several lines, each with the same opening. */
static void write_group(evr_buffer *out, const text_read_group *group)
{
    for (size_t first = 0; first < group->runs.count; first += RUNS_PER_LINE) {
        const evr_read_run *runs = group->runs.items + first;
        const size_t left = group->runs.count - first;
        evr_buffer_add(out, group->opening.data, group->opening.size);
        evr_json json = group->json;
        json.buffer = out;
        if (left == 1 && is_plain(runs[0])) {
            text_write_number(&json, "is", group->first.number, runs[0].bits);
        } else {
            evr_json_array(&json, "is");
            for (size_t i = 0; i < left && i < RUNS_PER_LINE; i++)
                write_run(&json, group->first.number, runs[i]);
            evr_json_end(&json);
        }
        text_end_line(&json, group->depth);
    }
}

static void clear(text_pending *pending)
{
    for (size_t i = 0; i < pending->groups.count; i++) {
        evr_buffer_free(&pending->groups.items[i].opening);
        free(pending->groups.items[i].runs.items);
    }
    pending->groups.count = 0;
    evr_map_clear(&pending->newest);
    evr_buffer_clear(&pending->text);
}

static void write_part(const evr_buffer *text, size_t from, size_t to, FILE *out)
{
    if (from < to)
        fwrite(text->data + from, 1, to - from, out);
}

bool text_pending_flush(text_pending *pending, FILE *out)
{
    bool whole = !pending->text.failed;
    evr_buffer lines = {0};
    size_t written = 0;
    for (size_t i = 0; whole && i < pending->groups.count; i++) {
        const text_read_group *group = &pending->groups.items[i];
        write_part(&pending->text, written, group->offset, out);
        written = group->offset;
        evr_buffer_clear(&lines);
        write_group(&lines, group);
        write_part(&lines, 0, lines.size, out);
        whole = !lines.failed && !group->opening.failed;
    }
    write_part(&pending->text, written, pending->text.size, out);
    evr_buffer_free(&lines);
    clear(pending);
    return whole;
}

void text_pending_free(text_pending *pending)
{
    clear(pending);
    free(pending->groups.items);
    evr_map_free(&pending->newest);
    evr_buffer_free(&pending->text);
}
