/* Reads the text form, and hands its records to the builder.
 *
 * Each line is a JSON object, in which one key, the verb, says what the line is. Before the verb's
 * function runs, the line's "depth" ends the spans that it is not inside, and its
 * "frame" ends the frames before it. Afterwards any member that nothing took is an error.
 *
 * A file with no header is a scenario, written by hand: it has only inputs and reads. */
#include "tools/formats/text/text.h"

#include "base/assertion.h"
#include "base/hash.h"
#include "tools/formats/text/import_sides.h"
#include "tools/formats/text/run_lines.h"
#include "types/compose.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    UNLISTED_FRAMES_MAX = 1000000
};

typedef struct verb {
    const char *key;
    bool (*add)(text_importer *im, const struct verb *v);
    uint32_t variant; /* the kind of event or read, or a side_verb */
    bool in_scenarios;
} verb;

static bool add_type(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    const char *name = "";
    int use = EVR_TYPE_OF_EVENT;
    bool partial = false;
    uint64_t categories = 0;
    if (!text_read_name(line, text_take(line->json, v->key), &name) ||
        !text_take_word(line, line->json, "use", &text_use_words, &use) ||
        !text_take_flag(line, line->json, "partial", &partial) ||
        !text_take_count(line, line->json, "categories", UINT64_MAX, &categories))
        return false;
    char copy[EVR_NAME_MAX + 1];
    snprintf(copy, sizeof copy, "%s", name);
    evr_layout *layout = text_read_layout(line, copy, partial, text_take(line->json, "fields"));
    const evr_type_info *type = import_layout(im, layout, (evr_type_use)use, categories);
    return type && import_remember(im, &im->declared, evr_hash_text(copy), type->id);
}

static bool add_swap(text_importer *im, const verb *v)
{
    evr_name_id bus;
    uint64_t ordinal, left = 0;
    if (import_is_in_side(im))
        return import_turn(im, v->key);
    return import_bus(im, v->key, &bus) &&
           import_ordinal(im, evr_map_get(&im->ordinals, bus) + 1, &ordinal) &&
           text_take_count(&im->line, im->line.json, "left", INT64_MAX, &left) &&
           import_open_swap(im, bus, ordinal, left);
}

static bool read_call_details(text_importer *im, cJSON *json, evr_name_id *node, int *phase,
                              int *outcome)
{
    const char *phases[EVR_CALL_BUBBLE + 1], *outcomes[EVR_CALL_ABORTED + 1] = {0};
    for (evr_call_phase each = EVR_CALL_DIRECT; each <= EVR_CALL_BUBBLE; each++)
        phases[each] = evr_call_phase_name(each);
    for (evr_call_outcome each = EVR_CALL_RETURNED; each <= EVR_CALL_ABORTED; each++)
        outcomes[each] = evr_call_outcome_name(each);
    return import_name(im, json, "node", EVR_ROLE_SOURCE, node) &&
           text_take_word(&im->line, json, "phase", &TEXT_WORDS(phases), phase) &&
           text_take_word(&im->line, json, "outcome", &TEXT_WORDS(outcomes), outcome) &&
           text_all_taken(&im->line, json);
}

/* A handler's name, or an object with "handler" and details. */
static bool add_call(text_importer *im, cJSON *json, text_span *delivery)
{
    text_line *line = &im->line;
    const cJSON *named = text_take(json, "handler");
    const char *name = "";
    if (!text_read_name(line, named ? named : json, &name))
        return false;
    const evr_name_id handler = evr_builder_name(im->builder, EVR_ROLE_HANDLER, name);
    evr_name_id node = 0;
    int phase = EVR_CALL_DIRECT, outcome = EVR_CALL_RETURNED;
    if (named && !read_call_details(im, json, &node, &phase, &outcome))
        return false;
    import_add(im, &(evr_record){.kind = EVR_RECORD_CALL,
                                 .span = EVR_SPAN_CALL,
                                 .outcome = delivery->outcome,
                                 .phase = (evr_call_phase)phase,
                                 .name = handler,
                                 .source = node});
    delivery->outcome = (evr_call_outcome)outcome;
    return true;
}

static bool add_calls(text_importer *im, const char *key)
{
    const cJSON *calls = text_take(im->line.json, key);
    if (calls && !cJSON_IsArray(calls))
        return TEXT_FAIL(&im->line, "%s must be an array of handlers", key);
    EVR_ASSERT(import_innermost(im));
    if (import_innermost(im)->span != EVR_SPAN_DELIVERY)
        return TEXT_FAIL(&im->line, "\"then\" goes on with a delivery, and none is open there");
    cJSON *call;
    cJSON_ArrayForEach (call, calls)
        if (!add_call(im, call, import_innermost(im)))
            return false;
    return true;
}

static bool add_then(text_importer *im, const verb *v)
{
    return add_calls(im, v->key);
}

static bool open_delivery(text_importer *im)
{
    return import_open_span(im, (text_span){.span = EVR_SPAN_DELIVERY}) && add_calls(im, "to");
}

/* A scenario has no swap lines. Its inputs carry their place in the file, for messages. */
static bool place_in_scenario(text_importer *im, evr_record *event)
{
    char site[EVR_NAME_MAX];
    snprintf(site, sizeof site, "%.900s:%" PRIu64, im->line.file, im->line.number);
    event->site = evr_builder_name(im->builder, EVR_ROLE_SITE, site);

    const uint64_t last = evr_map_get(&im->ordinals, event->bus);
    uint64_t ordinal;
    if (!import_ordinal(im, last ? last : 1, &ordinal))
        return false;
    if (import_is_in_swap(im, event->bus) && ordinal == last)
        return true;
    import_close_spans(im, 0);
    return import_open_swap(im, event->bus, ordinal + (ordinal == last), 0);
}

static bool add_event(text_importer *im, const verb *v)
{
    evr_record event = {.kind = EVR_RECORD_EVENT, .event_kind = (evr_event_kind)v->variant};
    if (!import_event_members(im, v->key, &event))
        return false;
    if (event.event_kind == EVR_EVENT_INPUT &&
        !(im->is_scenario ? place_in_scenario(im, &event)
                          : import_require_swap(im, v->key, event.bus)))
        return false;
    const bool waits =
        event.event_kind != EVR_EVENT_IMMEDIATE && !im->is_scenario && !im->header.lean;
    if (waits && !import_start_waiting(im, &event))
        return false;
    event.span = event.event_kind == EVR_EVENT_IMMEDIATE ? EVR_SPAN_DELIVERY : EVR_SPAN_NONE;
    import_add(im, &event);
    return event.event_kind != EVR_EVENT_IMMEDIATE || open_delivery(im);
}

static bool add_deliver(text_importer *im, const verb *v)
{
    evr_record event = {.kind = EVR_RECORD_DELIVER, .span = EVR_SPAN_DELIVERY};
    if (!import_stop_waiting(im, v->key, &event) || !import_require_swap(im, v->key, event.bus))
        return false;
    import_add(im, &event);
    return open_delivery(im);
}

static bool add_cancel(text_importer *im, const verb *v)
{
    evr_record event = {.kind = EVR_RECORD_CANCEL};
    const bool has_fired = cJSON_IsNull(text_take(im->line.json, v->key));
    if (!(has_fired ? import_bus(im, "bus", &event.bus) : import_stop_waiting(im, v->key, &event)))
        return false;
    if (has_fired &&
        !text_take_count(&im->line, im->line.json, "age", INT64_MAX, &event.posting.ticket_age))
        return false;
    if (!text_take_flag(&im->line, im->line.json, "with_bus", &event.posting.with_bus))
        return false;
    import_add(im, &event);
    return true;
}

static bool add_delay(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    evr_record mark = {.kind = EVR_RECORD_DELAY};
    const cJSON *delay = text_take(line->json, evr_delay_kind_name(mark.delay_kind));
    while (!delay && mark.delay_kind < EVR_DELAY_EVERY_FRAMES)
        delay = text_take(line->json, evr_delay_kind_name(++mark.delay_kind));
    if (!delay)
        return TEXT_FAIL(line, "a delay needs after_ns, after_frames, every_ns or every_frames");
    if (!import_event_type(im, v->key, NULL, &mark) || !import_bus(im, "bus", &mark.bus) ||
        !text_read_number(line, delay, "a delay", EVR_KIND_U64, NULL, &mark.number))
        return false;
    import_add(im, &mark);
    return true;
}

static bool add_tolerant(text_importer *im, const verb *v)
{
    evr_record mark = {.kind = EVR_RECORD_TOLERANT};
    const cJSON *with = text_take(im->line.json, "with");
    if (!import_event_type(im, v->key, with, &mark) ||
        !text_read_payload(&im->line, mark.type->layout, with, &im->wire))
        return false;
    mark.data = evr_buffer_bytes(&im->wire);
    import_add(im, &mark);
    return true;
}

static bool add_check(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    evr_record mark = {.kind = EVR_RECORD_CHECK};
    if (!import_name(im, line->json, v->key, EVR_ROLE_CHECK, &mark.name) ||
        !import_check_type(im, &mark))
        return false;
    const evr_layout *layout = mark.type->layout;
    const cJSON *value = layout->leaf_count == 1 ? text_take(line->json, "is") : NULL;
    evr_compose_begin(&im->wire, layout);
    if (!(value ? text_read_leaf(line, layout, layout->leaves, value, &im->wire)
                : text_read_payload(line, layout, text_take(line->json, "with"), &im->wire)))
        return false;
    mark.data = evr_buffer_bytes(&im->wire);
    import_add(im, &mark);
    return true;
}

/* A result, or [result, count], or [result, count, errno]. */
static bool add_run(text_importer *im, const cJSON *run, evr_record read)
{
    const text_line *line = &im->line;
    const cJSON *result = run, *count = NULL, *error = NULL;
    if (cJSON_IsArray(run)) {
        result = run->child;
        count = result ? result->next : NULL;
        error = count ? count->next : NULL;
        if (!count || (error && error->next))
            return TEXT_FAIL(line, "a run of reads is [result,count] or [result,count,errno]");
    }
    uint64_t error_bits = 0;
    read.read.count = 1;
    if (!text_read_number(line, result, "a result", read.read.number, NULL, &read.read.bits) ||
        !text_read_number(line, count, "a count", EVR_KIND_U64, NULL, &read.read.count) ||
        !text_read_number(line, error, "errno", EVR_KIND_U32, NULL, &error_bits))
        return false;
    if (!read.read.count || read.read.count >= TEXT_WHOLE_LIMIT || error_bits > INT32_MAX)
        return TEXT_FAIL(line, "a run's count must be from 1 to 2^53, and its errno below 2^31");
    read.read.error = (int32_t)error_bits;
    import_add(im, &read);
    return true;
}

static bool add_reads(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    const cJSON *is = text_take(line->json, "is");
    evr_record read = {.kind = EVR_RECORD_READ, .read_kind = (evr_read_kind)v->variant};
    if (!import_read_members(im, v->key, is, &read) ||
        !text_read_number(line, text_take(line->json, "idle"), "idle", read.read.number, NULL,
                          &read.read.idle))
        return false;
    if (!cJSON_IsArray(is))
        return add_run(im, is, read);
    const cJSON *run;
    cJSON_ArrayForEach (run, is)
        if (!add_run(im, run, read))
            return false;
    return true;
}

static bool add_blob(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    const cJSON *is = text_take(line->json, "is");
    evr_record read = {.kind = EVR_RECORD_READ, .read_kind = (evr_read_kind)v->variant};
    evr_bytes data = {0};
    if (!import_read_members(im, v->key, is, &read) || !text_read_bytes(line, is, "is", &data))
        return false;
    if (data.size > EVR_PAYLOAD_MAX)
        return TEXT_FAIL(line, "a blob can be at most %u bytes", EVR_PAYLOAD_MAX);
    uint64_t result = data.size, error = 0;
    if (!text_read_number(line, text_take(line->json, "result"), "result", EVR_KIND_I64, NULL,
                          &result) ||
        !text_take_count(line, line->json, "errno", INT32_MAX, &error))
        return false;
    read.data = data;
    read.read.bits = result;
    read.read.error = (int32_t)error;
    import_add(im, &read);
    return true;
}

static bool add_failure(text_importer *im, const verb *v)
{
#define STATUS_NAME(constant, message) #constant,
    static const char *const names[] = {EVR_STATUS_TABLE_(STATUS_NAME)};
    cJSON *json = im->line.json;
    evr_record mark = {.kind = EVR_RECORD_FAILURE};
    int status = EVR_OK;
    if (!text_take_word(&im->line, json, v->key, &TEXT_WORDS(names), &status) ||
        !import_name(im, json, "of_check", EVR_ROLE_CHECK, &mark.name) ||
        !import_name(im, json, "of_read", EVR_ROLE_READ, &mark.name) ||
        !import_name(im, json, "of_dispatcher", EVR_ROLE_BUS, &mark.bus))
        return false;
    mark.name = mark.bus ? mark.bus : mark.name;
    mark.failure = (evr_status)status;
    import_add(im, &mark);
    return true;
}

static bool add_zone(text_importer *im, const verb *v)
{
    evr_record zone = {.kind = EVR_RECORD_ZONE, .span = EVR_SPAN_ZONE};
    if (!import_name(im, im->line.json, v->key, EVR_ROLE_ZONE, &zone.name))
        return false;
    import_add(im, &zone);
    return import_open_span(im, (text_span){.span = EVR_SPAN_ZONE});
}

static bool add_log(text_importer *im, const verb *v)
{
    evr_record log = {.kind = EVR_RECORD_LOG};
    if (!text_read_bytes(&im->line, text_take(im->line.json, v->key), v->key, &log.data))
        return false;
    if (log.data.size > EVR_PAYLOAD_MAX)
        return TEXT_FAIL(&im->line, "a log can be at most %u bytes", EVR_PAYLOAD_MAX);
    import_add(im, &log);
    return true;
}

static bool read_digest(const cJSON *json, uint64_t *digest)
{
    const char *text = json && cJSON_IsString(json) ? json->valuestring : "";
    *digest = strtoull(text, NULL, 16);
    return strlen(text) == 16 && strspn(text, "0123456789abcdefABCDEF") == 16;
}

static bool add_digests(text_importer *im, const verb *v)
{
    text_line *line = &im->line;
    const cJSON *pair = text_take(line->json, v->key);
    evr_digests digests;
    if (!im->header.lean)
        return TEXT_FAIL(line, "digests belong in a file whose first line has \"lean\":true");
    if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2 ||
        !read_digest(pair->child, &digests.events) ||
        !read_digest(pair->child->next, &digests.calls))
        return TEXT_FAIL(line, "digests must be two strings of 16 hex digits");
    if (!import_is_in_side(im)) {
        evr_builder_digests(im->builder, digests, 0);
        return true;
    }
    im->stream->frame = (evr_open_frame){.digests = digests};
    return text_take_count(line, line->json, "events", INT64_MAX, &im->stream->frame.events);
}

typedef enum side_verb {
    THREAD,
    JOB,
    CLASH,
    LEAVE,
    POST,
    RECEIVE
} side_verb;

static bool add_of_sides(text_importer *im, const verb *v)
{
    static bool (*const steps[])(text_importer *, const char *) = {
        [THREAD] = import_thread, [JOB] = import_job,   [CLASH] = import_clash,
        [LEAVE] = import_leave,   [POST] = import_post, [RECEIVE] = import_receipt};
    return steps[v->variant](im, v->key);
}

/* Such a line stands outside any section, and ends none of the logic's spans. */
static bool begins_stream(const verb *v)
{
    return v && v->add == add_of_sides && v->variant <= CLASH;
}

static const verb verbs[] = {
    {"input", add_event, EVR_EVENT_INPUT, true},
    {"publish", add_event, EVR_EVENT_IMMEDIATE, false},
    {"enqueue", add_event, EVR_EVENT_QUEUED, false},
    {"timer", add_event, EVR_EVENT_TIMER, false},
    {"swap", add_swap, 0, false},
    {"deliver", add_deliver, 0, false},
    {"then", add_then, 0, false},
    {"cancel", add_cancel, 0, false},
    {"delay", add_delay, 0, false},
    {"tolerant", add_tolerant, 0, false},
    {"check", add_check, 0, false},
    {"value", add_reads, EVR_READ_VALUE, true},
    {"poll", add_reads, EVR_READ_POLL, true},
    {"clock", add_reads, EVR_READ_CLOCK, true},
    {"budget", add_reads, EVR_READ_BUDGET, false},
    {"blob", add_blob, EVR_READ_BLOB, true},
    {"failure", add_failure, 0, false},
    {"zone", add_zone, 0, false},
    {"log", add_log, 0, false},
    {"digests", add_digests, 0, false},
    {"type", add_type, 0, true},
    {"thread", add_of_sides, THREAD, false},
    {"job", add_of_sides, JOB, false},
    {"clash", add_of_sides, CLASH, false},
    {"leave", add_of_sides, LEAVE, false},
    {"post", add_of_sides, POST, false},
    {"receive", add_of_sides, RECEIVE, false},
};

static const verb *find_verb(const cJSON *json)
{
    for (size_t i = 0; i < EVR_COUNT_OF(verbs); i++)
        if (text_find(json, verbs[i].key))
            return &verbs[i];
    return NULL;
}

/* Ends whatever the line is not inside. A "then" line goes on with the delivery at its depth. */
static bool move_to_depth(text_importer *im, const verb *found)
{
    if (im->is_scenario || (found && found->add == add_type) || begins_stream(found))
        return true;
    uint64_t depth = 0;
    if (!text_take_count(&im->line, im->line.json, "depth", UINT32_MAX, &depth))
        return false;
    const bool continues = found && found->add == add_then;
    if (depth + continues > im->stream->spans.count)
        return TEXT_FAIL(&im->line, "depth is %" PRIu64 ", but no swap or delivery is open there",
                         depth);
    import_close_spans(im, depth + continues);
    return true;
}

static bool move_to_frame(text_importer *im)
{
    static const char *const endings[] = {"evr_frame", "dispatch"};
    text_line *line = &im->line;
    uint64_t frame = im->frame;
    int by_dispatch = false;
    if (!text_take_count(line, line->json, "frame", UINT32_MAX, &frame) ||
        !text_take_word(line, line->json, "after", &TEXT_WORDS(endings), &by_dispatch))
        return false;
    if (frame < im->frame)
        return TEXT_FAIL(line, "frame %" PRIu64 " comes after frame %" PRIu64 "; put them in order",
                         frame, im->frame);
    if (frame == im->frame)
        return true;
    im->unlisted_frames += frame - im->frame - 1;
    if (im->unlisted_frames > UNLISTED_FRAMES_MAX)
        return TEXT_FAIL(line, "a file can skip at most %d frames in all", UNLISTED_FRAMES_MAX);
    if (im->is_scenario)
        import_close_spans(im, 0);
    for (; im->frame < frame; im->frame++)
        import_add(im, &(evr_record){.kind = EVR_RECORD_FRAME, .totals.by_dispatch = by_dispatch});
    im->stream->segment = 0;
    evr_map_clear(&im->ordinals);
    return true;
}

static bool needs_format_2(const verb *v)
{
    return v->add == add_delay || v->add == add_tolerant || v->add == add_zone ||
           v->add == add_log || v->add == add_of_sides;
}

static bool fits_section(const text_importer *im, const verb *found)
{
    if (!import_is_in_side(im))
        return true;
    if (!found || begins_stream(found) || text_find(im->line.json, "frame"))
        return TEXT_FAIL(&im->line, "the thread or job above needs a \"leave\" line before this "
                                    "one, such as {\"leave\":\"for-now\"}");
    return im->stream != &im->unnamed || found->add == add_of_sides || found->add == add_type ||
           TEXT_FAIL(&im->line, "a thread with no name has only posts and receipts, and no \"%s\"",
                     found->key);
}

static bool import_line(text_importer *im, bool is_end)
{
    text_line *line = &im->line;
    const verb *found = is_end ? NULL : find_verb(line->json);
    if (im->is_scenario && (is_end || (found && !found->in_scenarios)))
        return TEXT_FAIL(line,
                         "\"%s\" belongs in a whole recording, whose first line is {\"evr\":%d}; "
                         "a scenario holds only inputs and reads",
                         found ? found->key : "end", TEXT_FORMAT);
    if (!is_end && !found && !text_find(line->json, "frame"))
        return TEXT_FAIL(line, "the line says nothing that evr knows; an input looks like "
                               "{\"frame\":10,\"input\":\"Key\",\"with\":{\"code\":32}}");
    if (found && im->header.format == 1 && needs_format_2(found))
        return TEXT_FAIL(line, "\"%s\" needs a first line of {\"evr\":2}", found->key);
    return fits_section(im, found) && move_to_depth(im, found) && move_to_frame(im) &&
           (!found || found->add(im, found)) && (is_end || text_all_taken(line, line->json)) &&
           import_is_built(im);
}

static bool import_lines(text_importer *im, evr_ending *ending, evr_truncation *truncation)
{
    text_line *line = &im->line;
    uint64_t last_number = 1;
    while (line->json) {
        const bool is_end = text_find(line->json, "end");
        last_number = line->number;
        if (!import_line(im, is_end) ||
            (is_end &&
             !(text_read_stack(line, im->builder) && text_read_ending(line, ending, truncation))) ||
            !text_line_next(line))
            return false;
        if (is_end && im->header.format == 1 &&
            (ending->flags || ending->posts_left || ending->wrapper_status)) {
            line->number = last_number;
            return TEXT_FAIL(line, "such an ending needs a first line of {\"evr\":2}");
        }
        if (is_end)
            return !line->json || TEXT_FAIL(line, "nothing may follow the \"end\" line");
    }
    line->number = last_number;
    if (!im->is_scenario)
        return TEXT_FAIL(line, "the file stops with no \"end\" line, so it has been cut short; "
                               "restore it, or export it again");
    /* The last frame that a scenario names is part of it. */
    import_close_spans(im, 0);
    import_add(im, &(evr_record){.kind = EVR_RECORD_FRAME});
    return import_is_built(im);
}

static bool read_header(text_importer *im)
{
    text_line *line = &im->line;
    if (!text_line_next(line))
        return false;
    if (!line->json)
        return EVR_FAIL(line->error, EVR_ERROR_FORMAT, "%s: the file is empty", line->file);
    im->is_scenario = !text_find(line->json, "evr");
    if (im->is_scenario)
        return true;
    return text_read_header(line, &im->header) && text_line_next(line);
}

static bool build(text_importer *im, const char *path)
{
    const evr_setup setup = {.directory = "",
                             .build_id = im->header.build_id,
                             .format = im->header.format,
                             .lean = im->header.lean,
                             .captured = im->header.captured,
                             .untimed = true};
    im->builder = evr_builder_create(path, &setup, im->line.error);
    if (!im->builder)
        return false;
    evr_ending ending = {0};
    evr_truncation truncation = EVR_NOT_TRUNCATED;
    const bool read = import_lines(im, &ending, &truncation);
    evr_builder_add(im->builder,
                    &(evr_record){.kind = EVR_RECORD_LAST, .time_ns = im->header.duration_ns});
    /* Finishing even a failed one leaves a single file to remove. */
    const bool finished =
        evr_builder_finish(im->builder, ending, truncation, read ? im->line.error : NULL);
    if (!read || !finished)
        unlink(path);
    return read && finished;
}

bool evr_text_import_stream(FILE *in, const char *name, const char *recording_path,
                            evr_error *error)
{
    text_importer im = {.line = {.in = in, .file = name, .error = error},
                        .logic = {.kind = EVR_SENT_BY_LOGIC},
                        .unnamed = {.kind = EVR_SENT_ANONYMOUSLY, .thread = TEXT_UNNAMED_THREAD}};
    im.stream = &im.logic;
    const bool imported = read_header(&im) && build(&im, recording_path);
    import_free(&im);
    return imported;
}

bool evr_text_import(const char *text_path, const char *recording_path, evr_error *error)
{
    FILE *in = fopen(text_path, "re");
    if (!in)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", text_path, strerror(errno));
    const bool imported = evr_text_import_stream(in, text_path, recording_path, error);
    fclose(in);
    return imported;
}
