#include "tools/formats/text/importer.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEPTH_MAX = 4096
};

void import_free(text_importer *im)
{
    free(im->logic.spans.items);
    for (size_t i = 0; i < im->sides.count; i++)
        free(im->sides.items[i].spans.items);
    free(im->sides.items);
    evr_map *maps[] = {&im->ordinals, &im->declared, &im->check_types, &im->read_kinds,
                       &im->post_ids};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    evr_buffer_free(&im->wire);
    text_waiting_free(&im->waiting);
    text_line_free(&im->line);
}

void import_add(const text_importer *im, evr_record *record)
{
    record->thread = im->stream->thread;
    evr_builder_add(im->builder, record);
}

bool import_is_built(const text_importer *im)
{
    const evr_error *cause = evr_builder_error(im->builder);
    return !cause || TEXT_FAIL(&im->line, "%s", cause->message);
}

bool import_remember(const text_importer *im, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || EVR_FAIL_MEMORY(im->line.error);
}

bool import_name(text_importer *im, cJSON *object, const char *key, evr_name_role role,
                 evr_name_id *id)
{
    const char *name = NULL;
    if (!text_read_name(&im->line, text_take(object, key), &name))
        return false;
    if (name)
        *id = evr_builder_name(im->builder, role, name);
    return import_is_built(im);
}

bool import_bus(text_importer *im, const char *key, evr_name_id *bus)
{
    *bus = im->stream->first_bus;
    if (!import_name(im, im->line.json, key, EVR_ROLE_BUS, bus))
        return false;
    if (!im->is_scenario && !im->stream->first_bus)
        im->stream->first_bus = *bus;
    if (!*bus)
        *bus = evr_builder_name(im->builder, EVR_ROLE_BUS, "");
    return import_is_built(im);
}

bool import_ordinal(text_importer *im, uint64_t least, uint64_t *ordinal)
{
    *ordinal = least;
    if (!text_take_count(&im->line, im->line.json, "nth", INT32_MAX, ordinal))
        return false;
    return *ordinal >= least ||
           TEXT_FAIL(&im->line, "nth must be at least %" PRIu64 " at this point of the frame",
                     least);
}

evr_type_info *import_layout(text_importer *im, evr_layout *layout, evr_type_use use,
                             uint64_t categories)
{
    if (!layout)
        return NULL;
    evr_type_info *type = evr_builder_type(im->builder, layout, use, categories);
    evr_layout_destroy(layout);
    return import_is_built(im) ? type : NULL;
}

/* The type whose id a map has under that key, or NULL. */
static evr_type_info *type_in(const text_importer *im, const evr_map *map, uint64_t key)
{
    return evr_builder_find_type(im->builder, (evr_type_id)evr_map_get(map, key));
}

bool import_event_type(text_importer *im, const char *verb, const cJSON *with, evr_record *event)
{
    const char *name = "";
    if (!text_read_name(&im->line, text_take(im->line.json, verb), &name))
        return false;
    event->type = type_in(im, &im->declared, evr_hash_text(name));
    if (event->type)
        return evr_use_is_event(event->type->use) ||
               TEXT_FAIL(&im->line, "%s is declared for checks, not for events", name);
    if (event->kind > EVR_RECORD_DELIVER || event->event_kind != EVR_EVENT_INPUT)
        return TEXT_FAIL(&im->line, "no \"type\" line above declares %s", name);
    event->type = import_layout(im, text_guess_layout(&im->line, name, with), EVR_TYPE_OF_EVENT, 0);
    return event->type != NULL;
}

bool import_event_members(text_importer *im, const char *verb, evr_record *event)
{
    text_line *line = &im->line;
    const cJSON *with = text_take(line->json, "with");
    if (!import_bus(im, "bus", &event->bus) ||
        !import_name(im, line->json, "source", EVR_ROLE_SOURCE, &event->source) ||
        !import_event_type(im, verb, with, event) ||
        !text_read_payload(line, event->type->layout, with, &im->wire))
        return false;
    event->data = evr_buffer_bytes(&im->wire);
    return true;
}

bool import_check_type(text_importer *im, evr_record *mark)
{
    text_line *line = &im->line;
    const char *name = NULL;
    if (!text_read_name(line, text_take(line->json, "as"), &name))
        return false;
    mark->type = name ? type_in(im, &im->declared, evr_hash_text(name))
                      : type_in(im, &im->check_types, mark->name);
    if (!mark->type || evr_use_is_event(mark->type->use))
        return TEXT_FAIL(line, "a check's first line needs \"as\", naming a type that a line above "
                               "declares with \"use\":\"check\" or \"use\":\"scalar\"");
    return import_remember(im, &im->check_types, mark->name, mark->type->id);
}

bool import_read_members(text_importer *im, const char *verb, const cJSON *is, evr_record *read)
{
    text_line *line = &im->line;
    uint64_t segment = im->stream->segment;
    if (!import_name(im, line->json, verb, EVR_ROLE_READ, &read->name) ||
        (!import_is_in_side(im) &&
         !text_take_count(line, line->json, "segment", INT32_MAX, &segment)))
        return false;
    read->read.segment = (uint32_t)segment;
    if (!is)
        return TEXT_FAIL(line, "a read needs its result, in \"is\"");

    const uint64_t key = text_read_key(read->read_kind, read->name);
    const cJSON *as = text_take(line->json, "as");
    if (!as) {
        read->read.number = (evr_kind)evr_map_get(&im->read_kinds, key);
        if (!read->read.number)
            read->read.number =
                read->read_kind == EVR_READ_BLOB ? EVR_KIND_I64 : text_guess_number_kind(is);
        return true;
    }
    read->read.number =
        cJSON_IsString(as) ? text_find_kind(as->valuestring, strlen(as->valuestring)) : 0;
    if (!evr_kind_is_number(read->read.number))
        return TEXT_FAIL(line, "as must be a kind of number, such as \"i32\", \"f64\" or \"bool\"");
    return import_remember(im, &im->read_kinds, key, read->read.number);
}

text_span *import_innermost(const text_importer *im)
{
    return im->stream->spans.count ? &im->stream->spans.items[im->stream->spans.count - 1] : NULL;
}

bool import_is_in_swap(const text_importer *im, evr_name_id bus)
{
    const text_span *span = import_innermost(im);
    return span && span->span == EVR_SPAN_SWAP && span->bus == bus;
}

bool import_require_swap(const text_importer *im, const char *verb, evr_name_id bus)
{
    const bool has_no_swaps =
        im->stream == &im->unnamed || (im->header.lean && import_is_in_side(im));
    return has_no_swaps || import_is_in_swap(im, bus) ||
           TEXT_FAIL(&im->line,
                     "\"%s\" belongs inside a swap of its bus: below the \"swap\" line, with a "
                     "\"depth\" one greater",
                     verb);
}

bool import_open_span(text_importer *im, text_span span)
{
    if (im->stream->spans.count == DEPTH_MAX)
        return TEXT_FAIL(&im->line, "depth can be at most %d", DEPTH_MAX);
    text_span *added = EVR_ARRAY_PUSH(&im->stream->spans);
    if (!added)
        return EVR_FAIL_MEMORY(im->line.error);
    *added = span;
    return true;
}

bool import_open_swap(text_importer *im, evr_name_id bus, uint64_t ordinal, uint64_t left)
{
    import_add(im, &(evr_record){.kind = EVR_RECORD_SWAP,
                                 .span = EVR_SPAN_SWAP,
                                 .ordinal = (uint32_t)ordinal,
                                 .bus = bus});
    im->stream->segment++;
    const text_span span = {.span = EVR_SPAN_SWAP, .bus = bus, .left = left};
    return import_open_span(im, span) &&
           (!ordinal || import_remember(im, &im->ordinals, bus, ordinal));
}

void import_close_spans(text_importer *im, size_t depth)
{
    for (; im->stream->spans.count > depth; im->stream->spans.count--) {
        const text_span *span = import_innermost(im);
        import_add(im, &(evr_record){.kind = EVR_RECORD_END,
                                     .span = span->span,
                                     .outcome = span->outcome,
                                     .left = span->left});
    }
}

bool import_start_waiting(text_importer *im, evr_record *event)
{
    const char *type = event->type->layout->name;
    event->event_id = text_waiting_add(&im->waiting, event->bus, type);
    return event->event_id || EVR_FAIL_MEMORY(im->line.error);
}

/* An event that a thread in no stream published before it handed over its bus. The text has no line
 * for that, so this adds the records that the other thread would have made. */
static bool add_inherited(text_importer *im, const char *verb, evr_record *event)
{
    int kind = EVR_EVENT_QUEUED;
    if (!text_take_word(&im->line, im->line.json, "inherited", &text_event_words, &kind))
        return false;
    event->event_kind = (evr_event_kind)kind;
    if (event->event_kind == EVR_EVENT_IMMEDIATE)
        return TEXT_FAIL(&im->line, "an event that was published at once cannot be inherited");
    if (!import_event_members(im, verb, event) || !import_start_waiting(im, event))
        return false;
    evr_record published = evr_event_of_delivery(event);
    published.thread = TEXT_UNNAMED_THREAD;
    const bool needs_swap = event->event_kind == EVR_EVENT_INPUT;
    if (needs_swap)
        evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                                   .span = EVR_SPAN_SWAP,
                                                   .bus = event->bus,
                                                   .thread = TEXT_UNNAMED_THREAD});
    evr_builder_add(im->builder, &published);
    if (needs_swap)
        evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_END,
                                                   .span = EVR_SPAN_SWAP,
                                                   .left = 1,
                                                   .thread = TEXT_UNNAMED_THREAD});
    return true;
}

static bool find_waiting(text_importer *im, const char *verb, evr_record *event)
{
    text_line *line = &im->line;
    const char *type = "";
    uint64_t skip = 0;
    if (!import_bus(im, "bus", &event->bus) ||
        !text_take_count(line, line->json, "skip", UINT64_MAX, &skip) ||
        !text_read_name(line, text_take(line->json, verb), &type))
        return false;
    event->event_id = text_waiting_find(&im->waiting, event->bus, type, skip);
    return event->event_id || TEXT_FAIL(line, "no event \"%s\" is waiting on this bus", type);
}

bool import_stop_waiting(text_importer *im, const char *verb, evr_record *event)
{
    const bool inherited = text_find(im->line.json, "inherited");
    if (!(inherited ? add_inherited : find_waiting)(im, verb, event))
        return false;
    const uint64_t waiting_id = event->event_id, post_id = evr_map_get(&im->post_ids, waiting_id);
    text_waiting_remove(&im->waiting, waiting_id);
    evr_map_remove(&im->post_ids, waiting_id);
    event->event_id = post_id ? post_id : waiting_id;
    return true;
}
