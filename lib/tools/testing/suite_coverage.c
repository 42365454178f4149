#include "tools/testing/suite_coverage.h"

#include "base/escape.h"
#include "base/quantity.h"

#include <stdlib.h>

void evr_suite_coverage_free(evr_suite_coverage *self)
{
    for (size_t i = 0; i < self->names.count; i++) {
        free(self->names.items[i].name);
        free(self->names.items[i].site);
    }
    free(self->names.items);
    evr_map_free(&self->places);
}

/* The program may have written anywhere in the channel, so the text need not end. */
static char *copy_text(const evr_coverage_table *table, size_t offset)
{
    if (offset >= sizeof table->text)
        return strdup("");
    return strndup(table->text + offset, sizeof table->text - offset);
}

/* NULL when memory runs out. */
static evr_covered_name *find_or_add(evr_suite_coverage *self, const evr_coverage_table *table,
                                     uint64_t key, size_t offset)
{
    const uint64_t place = evr_map_get(&self->places, key);
    if (place)
        return &self->names.items[place - 1];
    evr_covered_name *added = EVR_ARRAY_PUSH(&self->names);
    if (!added)
        return NULL;
    added->kind = table->text[offset] ? EVR_COVERAGE_HANDLER : EVR_COVERAGE_TYPE;
    added->name = copy_text(table, offset + 1);
    added->site = added->name ? copy_text(table, offset + 2 + strlen(added->name)) : NULL;
    return added->site && evr_map_put(&self->places, key, self->names.count) ? added : NULL;
}

bool evr_suite_coverage_add(evr_suite_coverage *self, const evr_channel *channel,
                            const evr_finding *finding)
{
    const evr_coverage_table *table = &channel->coverage;
    const uint64_t frames_matched =
        evr_found_no_fault(finding->kind) ? UINT64_MAX : finding->verdict.counts.frames;
    self->overflowed |= table->overflowed;
    for (size_t i = 0; i < EVR_COUNT_OF(table->entries); i++) {
        const evr_coverage_entry *entry = &table->entries[i];
        const uint32_t text = entry->text;
        if (!text || text > sizeof table->text)
            continue;
        evr_covered_name *name = find_or_add(self, table, entry->key, text - 1);
        if (!name)
            return false;
        name->reached |= entry->reached && entry->reached - 1 <= frames_matched;
    }
    return true;
}

static int compare_names(const void *left, const void *right)
{
    const evr_covered_name *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    const int by_site = strverscmp(a->site, b->site);
    return by_site ? by_site : strcmp(a->name, b->name);
}

void evr_suite_coverage_sort(evr_suite_coverage *self)
{
    evr_map_clear(&self->places);
    if (self->names.count)
        qsort(self->names.items, self->names.count, sizeof *self->names.items, compare_names);
}

typedef struct totals {
    uint64_t all, reached;
} totals;

static totals count(const evr_suite_coverage *self, evr_coverage_kind kind)
{
    totals counted = {0};
    for (size_t i = 0; i < self->names.count; i++) {
        const evr_covered_name *name = &self->names.items[i];
        counted.all += name->kind == kind;
        counted.reached += name->kind == kind && name->reached;
    }
    return counted;
}

static const char *const nouns[EVR_COVERAGE_KINDS] = {"type", "handler"};

void evr_suite_coverage_describe(const evr_suite_coverage *self, evr_buffer *out)
{
    for (evr_coverage_kind kind = 0; kind < EVR_COVERAGE_KINDS; kind++) {
        const totals counted = count(self, kind);
        evr_buffer_add_text(out, kind ? " and " : "reached ");
        evr_say_count(out, counted.reached);
        evr_say_counted_after(out, " of ", counted.all, nouns[kind]);
    }
    evr_buffer_add_text(out, "\n");
    for (size_t i = 0; i < self->names.count; i++) {
        const evr_covered_name *name = &self->names.items[i];
        if (name->reached)
            continue;
        evr_buffer_printf(out, "      not reached: %s ", nouns[name->kind]);
        evr_escape_text(out, name->name);
        evr_buffer_add_text(out, *name->site ? ", subscribed at " : "");
        evr_escape_text(out, name->site);
        evr_buffer_add_text(out, "\n");
    }
    if (self->overflowed)
        evr_buffer_add_text(out, "      incomplete: the program has more types and handlers than a "
                                 "replay can list, so some are left out, and one that is shown may "
                                 "have been reached\n");
}

static void write_kind(const evr_suite_coverage *self, evr_json *json, const char *key,
                       evr_coverage_kind kind)
{
    const totals counted = count(self, kind);
    evr_json_object(json, key);
    evr_json_uint(json, "total", counted.all);
    evr_json_uint(json, "reached", counted.reached);
    evr_json_array(json, "not_reached");
    for (size_t i = 0; i < self->names.count; i++) {
        const evr_covered_name *name = &self->names.items[i];
        if (name->kind != kind || name->reached)
            continue;
        evr_json_object(json, NULL);
        evr_json_string(json, "name", name->name);
        if (*name->site)
            evr_json_string(json, "site", name->site);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_json_end(json);
}

void evr_suite_coverage_write_json(const evr_suite_coverage *self, evr_json *json, const char *key)
{
    evr_json_object(json, key);
    evr_json_bool(json, "complete", !self->overflowed);
    write_kind(self, json, "types", EVR_COVERAGE_TYPE);
    write_kind(self, json, "handlers", EVR_COVERAGE_HANDLER);
    evr_json_end(json);
}
