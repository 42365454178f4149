/* `evr why`: the chain of causes that led to an event, and the tree of its effects. */
#include "tools/reports/reports.h"

#include "tools/analysis/cause/cause.h"
#include "tools/analysis/cause/context.h"
#include "tools/analysis/cause/why_not.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>

/* The middle of a longer chain is left out, unless every hop was asked for. */
enum {
    OLDEST_HOPS_SHOWN = 3,
    NEWEST_HOPS_SHOWN = 8
};

typedef struct question {
    evr_recording *recording;
    const evr_why_request *request;
    evr_chain chain;
    evr_why_not why_not;
    evr_page *page;
} question;

static void print_event(question *q, const evr_stored_event *event,
                        const evr_event_context *context)
{
    evr_page *page = q->page;
    evr_buffer_add_text(&page->line, event->id == q->request->event ? "> " : "  ");
    evr_page_event(page, event, EVR_REPORT_PAYLOAD_LIMIT);
    evr_page_end_line(page);
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_printf(&page->line, "      frame %" PRIu64, event->frame);
    evr_say_crossing(&page->line, ", ", q->recording, event);
    evr_buffer_add_text(&page->line, ", ");
    evr_say_delivery(&page->line, q->recording, event);
    for (size_t i = context->zone_count; i--;)
        evr_say_named(&page->line, i + 1 == context->zone_count ? ", in zone " : " > ",
                      q->recording, context->zones[i]);
    evr_say_named(&page->line, "  @ ", q->recording, event->site);
    evr_page_end_line(page);
}

static void print_call(question *q, const evr_stored_call *call, const char *after)
{
    evr_page_indent(q->page, 3);
    evr_page_call(q->page, q->recording, call);
    evr_buffer_add_text(&q->page->line, after);
    evr_page_end_line(q->page);
}

static bool read_log(const question *q, const evr_event_context *context, size_t at,
                     evr_record *log)
{
    return at < context->log_count &&
           evr_recording_mark(q->recording, EVR_RECORD_LOG, context->logs[at] - 1, log);
}

static void print_logs(question *q, const evr_event_context *context, uint32_t call)
{
    evr_record log;
    for (size_t i = 0; read_log(q, context, i, &log); i++) {
        if (log.cause.call != call)
            continue;
        evr_page_indent(q->page, 4);
        evr_say_mark(&q->page->line, q->recording, &log, EVR_REPORT_PAYLOAD_LIMIT);
        evr_page_line(q->page, EVR_EMPHASIS_FAINT, "%s",
                      context->has_more_logs && i + 1 == context->log_count
                          ? "  ... evr dump shows more"
                          : "");
    }
}

/* An ancestor shows the call that published the next hop; the event itself shows all its calls. */
static void print_hop(question *q, size_t hop)
{
    const bool is_last = hop + 1 == q->chain.ids.count;
    const evr_event_context context = evr_event_context_find(q->recording, q->chain.ids.items[hop]);
    evr_stored_event event, next = {0};
    if ((!is_last && !evr_recording_event(q->recording, q->chain.ids.items[hop + 1], &next)) ||
        !evr_recording_event(q->recording, q->chain.ids.items[hop], &event))
        return;
    print_event(q, &event, &context);
    for (uint32_t i = 0; is_last && i < event.call_count; i++) {
        print_call(q, &event.calls[i], "");
        print_logs(q, &context, i);
    }
    if (!is_last && next.cause.handler && next.cause.call < event.call_count) {
        print_call(q, &event.calls[next.cause.call], ", published");
        print_logs(q, &context, next.cause.call);
    } else if (!is_last) {
        evr_page_line(q->page, EVR_EMPHASIS_FAINT, "      the timer fired again as");
    }
}

/* Where an event that has no cause came from. */
static void say_root(question *q, const evr_stored_event *root, bool is_asked_about)
{
    evr_buffer *line = &q->page->line;
    if (root->kind == EVR_EVENT_INPUT) {
        evr_buffer_add_text(line,
                            is_asked_about ? "is an input: it came from outside" : " to an input");
        return;
    }
    if (evr_event_is_carried_over(evr_recording_run(q->recording), root)) {
        evr_buffer_printf(line, "%s published before the last stretch, so its cause is not kept",
                          is_asked_about ? "was" : " to an event that was");
        return;
    }
    const evr_actor publisher = evr_publisher_of(q->recording, root);
    evr_buffer_add_text(line, is_asked_about ? "was published " : " to ");
    if (publisher.job) {
        evr_buffer_add_text(line, is_asked_about ? "by " : "");
        evr_say_job_label(line, q->recording, publisher.job, publisher.job_key);
        return;
    }
    evr_buffer_add_text(line, is_asked_about ? "outside any handler" : "code outside any handler");
    if (publisher.thread) {
        evr_buffer_add_text(line, ", on ");
        evr_say_actor(line, q->recording, publisher);
    }
}

static void print_setup(question *q)
{
    evr_buffer *line = &q->page->line;
    evr_stored_event root;
    if (!evr_recording_event(q->recording, q->chain.ids.items[0], &root))
        return;
    const size_t hops = q->chain.ids.count - 1;
    evr_page_emphasise(q->page, EVR_EMPHASIS_STRONG);
    evr_buffer_printf(line, "#%" PRIu64 " ", q->request->event);
    if (q->chain.beyond) {
        evr_say_counted_after(line, "goes back more than ", hops, "hop");
        evr_buffer_printf(line, "; raise --hops, or ask about #%" PRIu64, q->chain.beyond);
    } else {
        if (hops)
            evr_say_counted_after(line, "goes back ", hops, "hop");
        say_root(q, &root, !hops);
    }
    evr_page_end_line(q->page);
}

static void print_chain(question *q)
{
    const size_t count = q->chain.ids.count;
    print_setup(q);
    for (size_t hop = 0; hop < count; hop++) {
        if (hop == OLDEST_HOPS_SHOWN && count > hop + NEWEST_HOPS_SHOWN + 1 &&
            !q->request->shows_every_hop) {
            evr_buffer_add_text(&q->page->line, "  ... ");
            evr_say_count(&q->page->line, count - NEWEST_HOPS_SHOWN - hop);
            evr_page_line(q->page, EVR_EMPHASIS_FAINT, " more; --hops shows them");
            hop = count - NEWEST_HOPS_SHOWN;
        }
        print_hop(q, hop);
    }
}

static void print_effect(question *q, const evr_effects *effects, const evr_stored_event *effect)
{
    evr_page *page = q->page;
    evr_page_indent(page, effects->depth);
    evr_say_name(&page->line, q->recording, effect->cause.handler);
    evr_buffer_add_text(&page->line, effect->cause.handler ? " -> " : "again -> ");
    evr_page_event(page, effect, EVR_REPORT_PAYLOAD_LIMIT);
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_printf(&page->line, "  [frame %" PRIu64, effect->frame);
    evr_say_crossing(&page->line, ", ", q->recording, effect);
    evr_buffer_add_text(&page->line, ", ");
    evr_say_delivery(&page->line, q->recording, effect);
    evr_page_line(page, EVR_EMPHASIS_FAINT, "%s",
                  effects->pruned ? "] ... --depth shows more" : "]");
}

static evr_effects effects_of(const question *q)
{
    return evr_effects_begin(q->recording, q->request->event, q->request->depth);
}

/* Of the event's delivery. */
static bool began_before_stretch(const question *q)
{
    const evr_stretch *stretch = &evr_recording_run(q->recording)->stretch;
    evr_stored_event event;
    return q->request->event <= stretch->earlier_events &&
           evr_recording_event(q->recording, q->request->event, &event) &&
           (event.outcome == EVR_OUTCOME_UNTRACED ||
            (event.delivery && event.time_ns + event.wait_ns <= stretch->time_ns));
}

static void print_effects(question *q)
{
    const bool is_partial = began_before_stretch(q);
    evr_effects effects = effects_of(q);
    evr_stored_event effect;
    bool has_more = evr_effects_next(&effects, &effect);
    if (evr_recording_error(q->recording))
        return;
    const evr_run *run = evr_recording_run(q->recording);
    if (is_partial)
        evr_page_heading(q->page, has_more ? "In the last stretch it caused"
                                           : "What it caused before the last stretch is not kept");
    else if (!evr_run_is_traced(run))
        evr_page_heading(q->page, "This recording is lean, so it does not hold what that caused; "
                                  "\"evr replay --record\" makes one that does");
    else
        evr_page_heading(q->page, has_more ? "It caused" : "It caused no other event");
    for (uint64_t shown = 0; has_more && shown < q->request->effects; shown++) {
        print_effect(q, &effects, &effect);
        has_more = evr_effects_next(&effects, &effect);
    }
    if (has_more)
        evr_page_line(q->page, EVR_EMPHASIS_FAINT, "  ... --effects shows more");
}

static void print_text(question *q)
{
    if (!q->request->handler) {
        print_chain(q);
        print_effects(q);
        return;
    }
    evr_page_emphasise(q->page, EVR_EMPHASIS_STRONG);
    evr_say_why_not(&q->page->line, q->recording, &q->why_not);
    evr_page_end_line(q->page);
    print_hop(q, q->chain.ids.count - 1);
}

static void write_mark(question *q, evr_json *json, const char *key, const evr_record *mark)
{
    if (!mark->id) {
        evr_json_null(json, key);
        return;
    }
    evr_json_object(json, key);
    evr_json_uint(json, "frame", mark->frame);
    evr_json_site_and_cause(json, q->recording, mark->site, mark->cause);
    evr_json_end(json);
}

static void write_why_not(question *q, evr_json *json)
{
    const evr_why_not *why_not = &q->why_not;
    evr_json_object(json, "handler");
    evr_json_string(json, "name", q->request->handler);
    evr_json_string(json, "reason", evr_why_not_reason_name(why_not->reason));
    evr_json_name(json, "by", q->recording,
                  why_not->reason == EVR_WHY_NOT_RAN ? 0 : why_not->call.handler);
    write_mark(q, json, "subscribed", &why_not->subscription);
    write_mark(q, json, "ended", &why_not->ending);
    evr_say_why_not(&q->page->line, q->recording, why_not);
    evr_json_string(json, "text", evr_buffer_text(&q->page->line));
    evr_json_end(json);
}

static void write_effects(question *q, evr_json *json)
{
    evr_effects effects = effects_of(q);
    evr_stored_event effect;
    bool has_more = evr_effects_next(&effects, &effect), is_pruned = false;
    evr_json_array(json, "effects");
    for (uint64_t shown = 0; has_more && shown < q->request->effects; shown++) {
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

static void write_context(question *q, evr_json *json)
{
    const evr_event_context context = evr_event_context_find(q->recording, q->request->event);
    evr_json_array(json, "zones");
    for (size_t i = context.zone_count; i--;)
        evr_json_name(json, NULL, q->recording, context.zones[i]);
    evr_json_end(json);
    evr_json_array(json, "logs");
    evr_record log;
    for (size_t i = 0; read_log(q, &context, i, &log); i++) {
        evr_json_object(json, NULL);
        evr_json_name(json, "handler", q->recording, log.cause.handler);
        evr_json_text(json, "message", log.data);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static void write_json(question *q)
{
    evr_json json = evr_page_json(q->page);
    evr_json_object(&json, NULL);
    evr_json_uint(&json, "event", q->request->event);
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
    write_context(q, &json);
    write_effects(q, &json);
    if (q->request->handler)
        write_why_not(q, &json);
    evr_json_end(&json);
}

bool evr_report_why(evr_page *page, evr_recording *recording, const evr_why_request *request,
                    evr_error *error)
{
    question q = {.recording = recording, .request = request, .page = page};
    const bool found = evr_chain_find(recording, request->event, request->hops, &q.chain, error) &&
                       (!request->handler || evr_why_not_find(recording, request->event,
                                                              request->handler, &q.why_not, error));
    if (found && request->as_json)
        write_json(&q);
    else if (found)
        print_text(&q);
    evr_chain_free(&q.chain);
    return found;
}
