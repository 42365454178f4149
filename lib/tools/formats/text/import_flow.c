/* The lines for swaps, events and handler calls. */
#include "tools/formats/text/importer.h"

#include "base/hash.h"
#include "tools/formats/text/read_type.h"

#include <inttypes.h>

enum {
    DEPTH_MAX = 4096
};

static text_scope *innermost(const text_importer *im)
{
    return im->scopes.count ? &im->scopes.items[im->scopes.count - 1] : NULL;
}

static bool is_in_swap(const text_importer *im)
{
    return im->scopes.count && innermost(im)->span == EVR_SPAN_SWAP;
}

static bool open_scope(text_importer *im, text_scope scope)
{
    if (im->scopes.count == DEPTH_MAX)
        return TEXT_FAIL(&im->line, "depth can be at most %d", DEPTH_MAX);
    text_scope *added = EVR_ARRAY_PUSH(&im->scopes);
    if (!added)
        return EVR_FAIL_MEMORY(im->line.error);
    *added = scope;
    return true;
}

void import_close_scopes(text_importer *im, size_t depth)
{
    for (; im->scopes.count > depth; im->scopes.count--) {
        const text_scope *scope = innermost(im);
        evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_END,
                                                   .span = scope->span,
                                                   .outcome = scope->outcome,
                                                   .left = scope->left});
    }
}

/* A line that names no bus means the file's first; in a scenario, whichever the program has. */
static bool take_bus(text_importer *im, const char *key, evr_name_id *bus)
{
    *bus = im->first_bus;
    if (!import_name(im, im->line.json, key, EVR_ROLE_BUS, bus))
        return false;
    if (!im->is_scenario && !im->first_bus)
        im->first_bus = *bus;
    if (!*bus)
        *bus = evr_builder_name(im->builder, EVR_ROLE_BUS, "");
    return import_is_built(im);
}

static bool begin_swap(text_importer *im, evr_name_id bus, uint64_t ordinal, uint64_t left)
{
    evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                               .span = EVR_SPAN_SWAP,
                                               .ordinal = (uint32_t)ordinal,
                                               .bus = bus});
    im->segment++;
    const text_scope scope = {
        .span = EVR_SPAN_SWAP, .bus = bus, .ordinal = (uint32_t)ordinal, .left = left};
    return open_scope(im, scope) && import_remember(im, &im->ordinals, bus, ordinal);
}

static bool take_ordinal(text_importer *im, uint64_t least, uint64_t *ordinal)
{
    *ordinal = least;
    if (!text_take_count(&im->line, im->line.json, "nth", INT32_MAX, ordinal))
        return false;
    return *ordinal >= least ||
           TEXT_FAIL(&im->line, "nth must be at least %" PRIu64 " at this point of the frame",
                     least);
}

bool import_swap(text_importer *im, const char *verb)
{
    evr_name_id bus;
    uint64_t ordinal, left = 0;
    return take_bus(im, verb, &bus) &&
           take_ordinal(im, evr_map_get(&im->ordinals, bus) + 1, &ordinal) &&
           text_take_count(&im->line, im->line.json, "left", INT64_MAX, &left) &&
           begin_swap(im, bus, ordinal, left);
}

/* A scenario has no swap lines. Its inputs carry their place in the file, for messages. */
static bool place_in_scenario(text_importer *im, evr_record *event)
{
    char site[EVR_NAME_MAX];
    snprintf(site, sizeof site, "%.900s:%" PRIu64, im->line.file, im->line.number);
    event->site = evr_builder_name(im->builder, EVR_ROLE_SITE, site);

    const uint64_t last = evr_map_get(&im->ordinals, event->bus);
    uint64_t ordinal;
    if (!take_ordinal(im, last ? last : 1, &ordinal))
        return false;
    if (is_in_swap(im) && innermost(im)->bus == event->bus && ordinal == last)
        return true;
    import_close_scopes(im, 0);
    return begin_swap(im, event->bus, ordinal + (ordinal == last), 0);
}

static bool find_type(text_importer *im, const char *name, const cJSON *with, evr_record *event)
{
    event->type = import_find_type(im, &im->declared, evr_hash_text(name));
    if (event->type)
        return evr_use_is_event(event->type->use) ||
               TEXT_FAIL(&im->line, "%s is declared for checks, not for events", name);
    if (event->event_kind != EVR_EVENT_INPUT)
        return TEXT_FAIL(&im->line, "no \"type\" line above declares %s", name);
    event->type = import_layout(im, text_guess_layout(&im->line, name, with), EVR_TYPE_OF_EVENT, 0);
    return event->type != NULL;
}

/* Reads everything but the kind and the ticket. */
static bool read_event(text_importer *im, const char *verb, evr_record *event)
{
    text_line *line = &im->line;
    const cJSON *with = text_take(line->json, "with");
    const char *name = "";
    if (!take_bus(im, "bus", &event->bus) ||
        !import_name(im, line->json, "source", EVR_ROLE_SOURCE, &event->source) ||
        !text_read_name(line, text_take(line->json, verb), &name) ||
        !find_type(im, name, with, event) ||
        !text_read_payload(line, event->type->layout, with, &im->wire))
        return false;
    event->data = evr_buffer_bytes(&im->wire);
    return true;
}

static bool give_ticket(text_importer *im, evr_record *event)
{
    const char *type = event->type->layout->name;
    event->event_id = text_waiting_add(&im->waiting, event->bus, type);
    return event->event_id || EVR_FAIL_MEMORY(im->line.error);
}

static bool require_swap(const text_importer *im, const char *verb, evr_name_id bus)
{
    return (is_in_swap(im) && innermost(im)->bus == bus) ||
           TEXT_FAIL(&im->line,
                     "\"%s\" belongs inside a swap of its bus: below the \"swap\" line, with a "
                     "\"depth\" one greater",
                     verb);
}

static bool begin_calls(text_importer *im)
{
    return open_scope(im, (text_scope){.span = EVR_SPAN_DELIVERY}) && import_calls(im, "to");
}

bool import_event(text_importer *im, const char *verb)
{
    evr_record event = {.kind = EVR_RECORD_EVENT,
                        .event_kind = (evr_event_kind)text_word_find(&text_event_words, verb)};
    if (!read_event(im, verb, &event))
        return false;
    if (event.event_kind == EVR_EVENT_INPUT &&
        !(im->is_scenario ? place_in_scenario(im, &event) : require_swap(im, verb, event.bus)))
        return false;
    const bool waits = event.event_kind != EVR_EVENT_IMMEDIATE && !im->is_scenario && !im->lean;
    if (waits && !give_ticket(im, &event))
        return false;
    event.span = event.event_kind == EVR_EVENT_IMMEDIATE ? EVR_SPAN_DELIVERY : EVR_SPAN_NONE;
    evr_builder_add(im->builder, &event);
    return event.event_kind != EVR_EVENT_IMMEDIATE || begin_calls(im);
}

/* An event that another thread published before it handed over its bus. */
static bool take_inherited(text_importer *im, const char *verb, evr_record *event)
{
    int kind = EVR_EVENT_QUEUED;
    if (!text_take_word(&im->line, im->line.json, "inherited", &text_event_words, &kind))
        return false;
    event->event_kind = (evr_event_kind)kind;
    if (event->event_kind == EVR_EVENT_IMMEDIATE)
        return TEXT_FAIL(&im->line, "an event that was published at once cannot be inherited");
    if (!read_event(im, verb, event) || !give_ticket(im, event))
        return false;
    evr_record published = evr_event_of_delivery(event);
    published.thread = 1;
    const bool needs_swap = event->event_kind == EVR_EVENT_INPUT;
    if (needs_swap)
        evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                                   .span = EVR_SPAN_SWAP,
                                                   .bus = event->bus,
                                                   .thread = 1});
    evr_builder_add(im->builder, &published);
    if (needs_swap)
        evr_builder_add(
            im->builder,
            &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = 1, .thread = 1});
    return true;
}

static bool find_waiting(text_importer *im, const char *verb, evr_record *event)
{
    text_line *line = &im->line;
    const char *type = "";
    uint64_t skip = 0;
    if (!take_bus(im, "bus", &event->bus) ||
        !text_take_count(line, line->json, "skip", UINT64_MAX, &skip) ||
        !text_read_name(line, text_take(line->json, verb), &type))
        return false;
    event->event_id = text_waiting_find(&im->waiting, event->bus, type, skip);
    return event->event_id || TEXT_FAIL(line, "no such %s event is waiting on this bus", type);
}

/* Gives the bus and the ticket. */
static bool take_waiting(text_importer *im, const char *verb, evr_record *event)
{
    const bool inherited = cJSON_GetObjectItemCaseSensitive(im->line.json, "inherited");
    if (!(inherited ? take_inherited : find_waiting)(im, verb, event))
        return false;
    text_waiting_remove(&im->waiting, event->event_id);
    return true;
}

bool import_deliver(text_importer *im, const char *verb)
{
    evr_record event = {.kind = EVR_RECORD_DELIVER, .span = EVR_SPAN_DELIVERY};
    if (!take_waiting(im, verb, &event) || !require_swap(im, verb, event.bus))
        return false;
    evr_builder_add(im->builder, &event);
    return begin_calls(im);
}

bool import_cancel(text_importer *im, const char *verb)
{
    evr_record event = {.kind = EVR_RECORD_CANCEL};
    const bool has_fired = cJSON_IsNull(text_take(im->line.json, verb));
    if (!(has_fired ? take_bus(im, "bus", &event.bus) : take_waiting(im, verb, &event)))
        return false;
    evr_builder_add(im->builder, &event);
    return true;
}

static bool import_call(text_importer *im, cJSON *json, text_scope *delivery)
{
    text_line *line = &im->line;
    const cJSON *named = text_take(json, "handler");
    const char *name = "";
    if (!text_read_name(line, named ? named : json, &name))
        return false;
    const evr_name_id handler = evr_builder_name(im->builder, EVR_ROLE_HANDLER, name);
    evr_name_id node = 0;
    int phase = EVR_CALL_DIRECT, outcome = EVR_CALL_RETURNED;
    if (named && !(import_name(im, json, "node", EVR_ROLE_SOURCE, &node) &&
                   text_take_word(line, json, "phase", &text_phase_words, &phase) &&
                   text_take_word(line, json, "outcome", &text_outcome_words, &outcome) &&
                   text_all_taken(line, json)))
        return false;
    evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_CALL,
                                               .span = EVR_SPAN_CALL,
                                               .outcome = delivery->outcome,
                                               .phase = (evr_call_phase)phase,
                                               .name = handler,
                                               .source = node});
    delivery->outcome = (evr_call_outcome)outcome;
    return true;
}

bool import_calls(text_importer *im, const char *verb)
{
    const cJSON *calls = text_take(im->line.json, verb);
    if (calls && !cJSON_IsArray(calls))
        return TEXT_FAIL(&im->line, "%s must be an array of handlers", verb);
    if (is_in_swap(im))
        return TEXT_FAIL(&im->line, "\"then\" goes on with a delivery, and none is open there");
    cJSON *call;
    cJSON_ArrayForEach (call, calls)
        if (!import_call(im, call, innermost(im)))
            return false;
    return true;
}
