#include "base/quantity.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/report/page.h"
#include "tools/analysis/cause/cause.h"
#include "tools/analysis/cause/why_not.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>

enum {
    HANDLER,
    HOPS,
    DEPTH,
    EFFECTS,
    JSON
};

enum {
    PAYLOAD_LIMIT = 160,
    HOPS_MAX = 1000000,
    OLDEST_HOPS_SHOWN = 3,
    NEWEST_HOPS_SHOWN = 8
};

static const evr_option options[] = {
    [HANDLER] = {.name = "handler",
                 .kind = EVR_OPTION_TEXT,
                 .argument = "NAME",
                 .help = "say why this handler did not run for the event"},
    [HOPS] = {.name = "hops",
              .kind = EVR_OPTION_COUNT,
              .argument = "N",
              .help = "follow this many causes back, and show every one",
              .preset = "200"},
    [DEPTH] = {.name = "depth",
               .kind = EVR_OPTION_COUNT,
               .argument = "N",
               .help = "follow effects this deep",
               .preset = "6",
               .positive = true},
    [EFFECTS] = {.name = "effects",
                 .kind = EVR_OPTION_COUNT,
                 .argument = "N",
                 .help = "show at most this many effects",
                 .preset = "40"},
    [JSON] = EVR_JSON_OPTION,
    {0}};

typedef struct question {
    evr_recording *recording;
    const evr_option_value *given;
    uint64_t id;
    evr_chain chain;
    evr_why_not why_not;
    evr_page page;
} question;

static void print_event(question *q, const evr_stored_event *event)
{
    evr_page *page = &q->page;
    evr_buffer_add_text(&page->line, event->id == q->id ? "> " : "  ");
    evr_page_event(page, event, PAYLOAD_LIMIT);
    evr_page_end_line(page);
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_printf(&page->line, "      frame %" PRIu64 ", ", event->frame);
    if (event->thread)
        evr_buffer_printf(&page->line, "thread %" PRIu32 ", ", event->thread);
    evr_say_delivery(&page->line, q->recording, event);
    evr_say_named(&page->line, "  @ ", q->recording, event->site);
    evr_page_end_line(page);
}

static void print_call(question *q, const evr_stored_call *call, const char *after)
{
    evr_page_indent(&q->page, 3);
    evr_page_call(&q->page, q->recording, call);
    evr_buffer_add_text(&q->page.line, after);
    evr_page_end_line(&q->page);
}

static void print_note(question *q, const char *note)
{
    evr_page_emphasise(&q->page, EVR_EMPHASIS_FAINT);
    evr_buffer_add_text(&q->page.line, note);
    evr_page_end_line(&q->page);
}

/* An ancestor shows the call that published the next hop; the event itself shows all its calls. */
static void print_hop(question *q, size_t hop)
{
    const bool is_last = hop + 1 == q->chain.ids.count;
    evr_stored_event event, next = {0};
    if ((!is_last && !evr_recording_event(q->recording, q->chain.ids.items[hop + 1], &next)) ||
        !evr_recording_event(q->recording, q->chain.ids.items[hop], &event))
        return;
    print_event(q, &event);
    for (uint32_t i = 0; is_last && i < event.call_count; i++)
        print_call(q, &event.calls[i], "");
    if (!is_last && next.cause.handler && next.cause.call < event.call_count)
        print_call(q, &event.calls[next.cause.call], ", published");
    else if (!is_last)
        print_note(q, "      the timer fired again as");
}

static void print_origin(question *q)
{
    evr_buffer *line = &q->page.line;
    evr_stored_event root;
    if (!evr_recording_event(q->recording, q->chain.ids.items[0], &root))
        return;
    const size_t hops = q->chain.ids.count - 1;
    evr_page_emphasise(&q->page, EVR_EMPHASIS_STRONG);
    evr_buffer_printf(line, "#%" PRIu64 " ", q->id);
    if (q->chain.beyond) {
        evr_say_counted_after(line, "goes back more than ", hops, "hop");
        evr_buffer_printf(line, "; raise --hops, or ask about #%" PRIu64, q->chain.beyond);
    } else if (!hops) {
        evr_buffer_add_text(line, root.kind == EVR_EVENT_INPUT
                                      ? "is an input: it came from outside"
                                      : "was published outside any handler");
    } else {
        evr_say_counted_after(line, "goes back ", hops, "hop");
        evr_buffer_add_text(line, root.kind == EVR_EVENT_INPUT ? " to an input"
                                                               : " to code outside any handler");
    }
    evr_page_end_line(&q->page);
}

static void print_chain(question *q)
{
    const size_t count = q->chain.ids.count;
    print_origin(q);
    for (size_t hop = 0; hop < count; hop++) {
        if (hop == OLDEST_HOPS_SHOWN && count > hop + NEWEST_HOPS_SHOWN + 1 &&
            !q->given[HOPS].given) {
            evr_buffer_add_text(&q->page.line, "  ... ");
            evr_say_count(&q->page.line, count - NEWEST_HOPS_SHOWN - hop);
            print_note(q, " more; --hops shows them");
            hop = count - NEWEST_HOPS_SHOWN;
        }
        print_hop(q, hop);
    }
}

static void print_effect(question *q, const evr_effects *effects, const evr_stored_event *effect)
{
    evr_page *page = &q->page;
    evr_page_indent(page, effects->depth);
    evr_say_name(&page->line, q->recording, effect->cause.handler);
    evr_buffer_add_text(&page->line, effect->cause.handler ? " -> " : "again -> ");
    evr_page_event(page, effect, PAYLOAD_LIMIT);
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_printf(&page->line, "  [frame %" PRIu64 ", ", effect->frame);
    evr_say_delivery(&page->line, q->recording, effect);
    print_note(q, effects->pruned ? "] ... --depth shows more" : "]");
}

static evr_effects effects_of(const question *q)
{
    return evr_effects_begin(q->recording, q->id, (uint32_t)q->given[DEPTH].number);
}

static void print_effects(question *q)
{
    evr_effects effects = effects_of(q);
    evr_stored_event effect;
    bool has_more = evr_effects_next(&effects, &effect);
    if (evr_recording_error(q->recording))
        return;
    if (evr_recording_run(q->recording)->origin.lean)
        evr_page_heading(&q->page, "This recording is lean, so it does not hold what that caused; "
                                   "\"evr replay --record\" makes one that does");
    else
        evr_page_heading(&q->page, has_more ? "It caused" : "It caused no other event");
    for (uint64_t shown = 0; has_more && shown < q->given[EFFECTS].number; shown++) {
        print_effect(q, &effects, &effect);
        has_more = evr_effects_next(&effects, &effect);
    }
    if (has_more)
        print_note(q, "  ... --effects shows more");
}

static void print_text(question *q)
{
    if (!q->given[HANDLER].given) {
        print_chain(q);
        print_effects(q);
        return;
    }
    evr_page_emphasise(&q->page, EVR_EMPHASIS_STRONG);
    evr_say_why_not(&q->page.line, q->recording, &q->why_not);
    evr_page_end_line(&q->page);
    print_hop(q, q->chain.ids.count - 1);
}

static void write_occasion(question *q, evr_json *json, const char *key, const evr_record *mark)
{
    if (!mark->id) {
        evr_json_null(json, key);
        return;
    }
    evr_json_object(json, key);
    evr_json_uint(json, "frame", mark->frame);
    evr_json_name(json, "site", q->recording, mark->site);
    evr_json_id(json, "cause_event", mark->cause.event);
    evr_json_name(json, "cause_handler", q->recording, mark->cause.handler);
    evr_json_end(json);
}

static void write_why_not(question *q, evr_json *json)
{
    const evr_why_not *why_not = &q->why_not;
    evr_json_object(json, "handler");
    evr_json_string(json, "name", q->given[HANDLER].text);
    evr_json_string(json, "reason", evr_why_not_reason_name(why_not->reason));
    evr_json_name(json, "by", q->recording,
                  why_not->reason == EVR_WHY_NOT_RAN ? 0 : why_not->call.handler);
    write_occasion(q, json, "subscribed", &why_not->subscription);
    write_occasion(q, json, "ended", &why_not->ending);
    evr_say_why_not(&q->page.line, q->recording, why_not);
    evr_json_string(json, "text", evr_buffer_text(&q->page.line));
    evr_json_end(json);
}

static void write_effects(question *q, evr_json *json)
{
    evr_effects effects = effects_of(q);
    evr_stored_event effect;
    bool has_more = evr_effects_next(&effects, &effect), is_pruned = false;
    evr_json_array(json, "effects");
    for (uint64_t shown = 0; has_more && shown < q->given[EFFECTS].number; shown++) {
        evr_json_object(json, NULL);
        evr_json_uint(json, "depth", effects.depth);
        evr_json_event_members(json, q->recording, &effect);
        evr_json_end(json);
        is_pruned |= effects.pruned;
        has_more = evr_effects_next(&effects, &effect);
    }
    evr_json_end(json);
    evr_json_bool(json, "more_effects", has_more || is_pruned);
}

static void write_json(question *q)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_uint(&json, "event", q->id);
    evr_json_id(&json, "beyond", q->chain.beyond);
    evr_json_array(&json, "chain");
    evr_stored_event event;
    for (size_t hop = 0; hop < q->chain.ids.count &&
                         evr_recording_event(q->recording, q->chain.ids.items[hop], &event);
         hop++) {
        evr_json_object(&json, NULL);
        evr_json_event_members(&json, q->recording, &event);
        evr_json_end(&json);
    }
    evr_json_end(&json);
    write_effects(q, &json);
    if (q->given[HANDLER].given)
        write_why_not(q, &json);
    evr_json_end(&json);
}

static int answer(question *q)
{
    const char *handler = q->given[HANDLER].text;
    evr_error error;
    if (!evr_chain_find(q->recording, q->id, q->given[HOPS].number, &q->chain, &error) ||
        (handler && !evr_why_not_find(q->recording, q->id, handler, &q->why_not, &error)))
        return evr_input_trouble(q->recording, &error);
    if (q->given[JSON].given)
        write_json(q);
    else
        print_text(q);
    return EVR_EXIT_OK;
}

static int run(const evr_invocation *call)
{
    question q = {.given = call->options};
    const char *id = call->operands[1];
    if (!evr_parse_count(id + (*id == '#'), &q.id))
        return evr_usage_error(call->command, "\"%s\" is not an event id; \"evr dump\" shows them",
                               id);
    if (q.given[HOPS].number > HOPS_MAX || q.given[DEPTH].number > EVR_EFFECT_DEPTH_MAX)
        return evr_usage_error(call->command, "--hops takes at most %d, and --depth at most %d",
                               HOPS_MAX, EVR_EFFECT_DEPTH_MAX);
    q.recording = evr_input_open(call->operands[0]);
    if (!q.recording)
        return EVR_EXIT_TROUBLE;
    q.page = evr_page_open();
    const int status = answer(&q);
    evr_chain_free(&q.chain);
    return evr_input_close(q.recording, evr_page_close(&q.page, status));
}

static const evr_example examples[] = {
    {"evr why run.evr 512", "Follow event 512 back to its input, and on to its effects."},
    {"evr why run.evr 512 --handler play_sound", "Find out why that handler did not run."},
    {0}};

const evr_command evr_why_command = {
    .name = "why",
    .summary = "explain what caused an event, and what it caused",
    .usage = "FILE ID [OPTION...]",
    .description = "Shows the chain of events that led to this one, with the site, the wait and "
                   "the handler at each hop, and then the events that it led to.\n"
                   "With --handler it says why that handler did not run: it was not yet "
                   "subscribed, was removed or listens to something else, or the event was "
                   "consumed, stopped, cancelled or still queued.",
    .exits = {[EVR_EXIT_OK] = "the event was found",
              [EVR_EXIT_TROUBLE] = "the recording cannot be read, or has no such event"},
    .options = options,
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
