/* The scopes and tokens of a program's own dispatcher. They report the very records that a bus
 * does, so nothing after the hooks needs to tell the two apart.
 *
 * Unlike a bus, these cannot refuse an event: its handlers run whatever happens here. So an event
 * with a bad token is traced as if it had just been queued, and one that cannot be traced at all
 * leaves a failure that keeps a replay from passing. */
#include "base/escape.h"
#include "scopes/catalog.h"
#include "scopes/scope.h"
#include "scopes/tokens.h"
#include "types/wire.h"

/* Says that an event of the dispatcher is missing from the recording. */
static void report_missing(const evr_record *event, evr_status status, const char *detail)
{
    evr_report(&(evr_record){
        .kind = EVR_RECORD_FAILURE,
        .failure = status,
        .names = {.bus = event->names.bus, .name = event->names.bus, .site = event->names.site},
        .data = evr_text_bytes(detail)});
}

static bool check_payload(const evr_layout *layout, const void *payload, evr_error *error)
{
    if (!payload)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the payload of %s is NULL", layout->name);
    const size_t size = evr_wire_size(layout, payload);
    if (evr_wire_size_fault(size))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "cannot trace %s: %s", layout->name,
                        evr_wire_size_fault(size));
    return size <= EVR_PAYLOAD_MAX ||
           EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                    "the payload of %s is %zu bytes, and the limit is %u", layout->name, size,
                    EVR_PAYLOAD_MAX);
}

/* Fills in what all of an event's records share. False, after a failure, if it cannot be traced. */
static bool describe(evr_scope_thread *self, const char *dispatcher, const evr_type *type,
                     const void *payload, const char *site, evr_record *event)
{
    if (evr_this_thread.reading) {
        evr_bus_fail(NULL, EVR_ERROR_IN_READ, site,
                     "cannot trace an event inside a read's expression, which replay does not "
                     "evaluate; read the event first, and then dispatch it");
        return false;
    }
    evr_record_clear(event);
    event->kind = EVR_RECORD_EVENT;
    event->names.bus = evr_scope_checked_name(self, EVR_ROLE_BUS, dispatcher, site);
    event->names.site = site;
    event->native = payload;
    if (!event->names.bus)
        return false;
    evr_error error;
    event->type = evr_scope_type(self, type, &error);
    if (event->type && check_payload(event->type->layout, payload, &error))
        return true;
    report_missing(event, error.status, error.message);
    return false;
}

static void report_queued(evr_record event, evr_slots *slots)
{
    event.event_kind = EVR_EVENT_QUEUED;
    event.posting.slots = slots;
    evr_nesting_report(&event);
}

evr_token evr_trace_enqueue_at(const char *dispatcher, const evr_type *type, const void *payload,
                               const char *site)
{
    if (!evr_is_observed())
        return EVR_UNTRACED_TOKEN;
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = evr_nesting_enter();
    evr_record event;
    if (!self || !describe(self, dispatcher, type, payload, site, &event))
        return EVR_UNTRACED_TOKEN;
    evr_queued_event queued = {.dispatcher = event.names.bus->text,
                               .layout = event.type->layout,
                               .digest = evr_wire_digest(event.type->layout, payload),
                               .thread = self,
                               .number = ++self->tokens_made};
    evr_nesting_begin_effect(self);
    report_queued(event, &queued.slots);
    return evr_token_issue(self->session, &queued);
}

static void report_cancel(evr_scope_thread *self, evr_queued_event *queued, const char *site)
{
    evr_record cancel = {
        .kind = EVR_RECORD_CANCEL,
        .names = {.bus = evr_scope_name(self, EVR_ROLE_BUS, queued->dispatcher, site),
                  .site = site},
        .type = evr_scope_type_of_layout(self, queued->layout),
        .posting.slots = &queued->slots};
    if (queued->thread == self && queued->number <= self->tokens_made)
        cancel.posting.ticket_age = self->tokens_made - queued->number + 1;
    if (cancel.names.bus && cancel.type)
        evr_nesting_report(&cancel);
    else
        (void)EVR_REFUSE_MEMORY(NULL, site, "drop an event");
}

static bool is_traced(evr_token token)
{
    return token.id != EVR_NO_TOKEN.id && token.id != EVR_UNTRACED_TOKEN.id;
}

void evr_trace_drop_at(evr_token token, const char *site)
{
    if (!is_traced(token))
        return;
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = evr_nesting_enter();
    if (!self)
        return;
    evr_queued_event queued;
    const char *problem = evr_token_take(self->session, token, &queued);
    if (problem)
        EVR_SCOPE_MISTAKE(site, "cannot drop an event: its token %s", problem);
    else
        report_cancel(self, &queued, site);
}

static const char *find_difference(const evr_queued_event *queued, const evr_record *event)
{
    const evr_layout *layout = event->type->layout;
    if (strcmp(queued->dispatcher, event->names.bus->text) != 0)
        return "another dispatcher";
    if (evr_layout_hash(queued->layout) != evr_layout_hash(layout) ||
        strcmp(queued->layout->name, layout->name) != 0)
        return "another type";
    return queued->digest == evr_wire_digest(layout, event->native) ? NULL : "other values";
}

/* False unless the token stands for just this event. */
static bool take_token(evr_scope_thread *self, evr_token token, const evr_record *event,
                       evr_queued_event *queued)
{
    const char *const name = event->type->layout->name, *const site = event->names.site;
    if (!is_traced(token))
        return false;
    const char *problem = evr_token_take(self->session, token, queued);
    if (problem) {
        EVR_SCOPE_MISTAKE(site, "the cause of %s is not known: its token %s", name, problem);
        return false;
    }
    const char *difference = find_difference(queued, event);
    if (!difference)
        return true;
    EVR_SCOPE_MISTAKE(site,
                      "the cause of %s is not known: its token was made for %s (%s on %s); to "
                      "change a queued event, drop its token and make another",
                      name, difference, queued->layout->name, queued->dispatcher);
    report_cancel(self, queued, site);
    return false;
}

static evr_open_scope *open_swap(evr_scope_thread *self, evr_scope *scope, evr_name *dispatcher,
                                 const char *site)
{
    evr_nesting_begin_effect(self);
    return evr_nesting_open(self, scope,
                            &(evr_record){.kind = EVR_RECORD_SWAP,
                                          .span = EVR_SPAN_SWAP,
                                          .names = {.bus = dispatcher, .site = site}});
}

static void open_queued(evr_scope_thread *self, evr_scope *scope, evr_token token,
                        evr_record *event)
{
    const evr_open_scope *around = evr_nesting_innermost(self);
    if (around && around->span == EVR_SPAN_SWAP && around->name == event->names.bus)
        evr_nesting_return_to(self, around);
    else
        open_swap(self, NULL, event->names.bus, event->names.site)->is_over = true;
    evr_queued_event queued;
    if (!take_token(self, token, event, &queued)) {
        queued.slots = (evr_slots){0};
        report_queued(*event, &queued.slots);
    }
    event->kind = EVR_RECORD_DELIVER;
    event->span = EVR_SPAN_DELIVERY;
    event->event_kind = EVR_EVENT_QUEUED;
    event->posting.slots = &queued.slots;
    evr_nesting_open(self, scope, event);
    event->posting.slots = NULL;
}

static void open_immediate(evr_scope_thread *self, evr_scope *scope, evr_record *event)
{
    event->span = EVR_SPAN_DELIVERY;
    event->event_kind = EVR_EVENT_IMMEDIATE;
    evr_nesting_begin_effect(self);
    evr_nesting_open(self, scope, event);
}

static void open_event(evr_scope *scope, const char *dispatcher, evr_token token,
                       const evr_type *type, const void *payload, const char *site)
{
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = evr_nesting_enter();
    evr_record event;
    if (!self || !describe(self, dispatcher, type, payload, site, &event))
        return;
    if (!evr_nesting_prepare(self, scope, site))
        report_missing(&event, EVR_ERROR_DEPTH, "there was no room for its scope");
    else if (token.id == EVR_NO_TOKEN.id)
        open_immediate(self, scope, &event);
    else
        open_queued(self, scope, token, &event);
}

void evr_trace_event_at(evr_scope *scope, const char *dispatcher, evr_token token,
                        const evr_type *type, const void *payload, const char *site)
{
    if (evr_scope_begin(scope, site))
        open_event(scope, dispatcher, token, type, payload, site);
    if (scope && !scope->id_)
        evr_scope_leave_untraced(scope);
}

/* NULL if there is nothing to trace. A replay does not evaluate a read's expression. */
static evr_scope_thread *prepare(evr_scope *scope, const char *site)
{
    evr_scope_thread *self = evr_this_thread.reading ? NULL : evr_nesting_enter();
    return self && evr_nesting_prepare(self, scope, site) ? self : NULL;
}

void evr_trace_swap_at(evr_scope *scope, const char *dispatcher, const char *site)
{
    if (!evr_scope_begin(scope, site))
        return;
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = prepare(scope, site);
    evr_name *name = self ? evr_scope_checked_name(self, EVR_ROLE_BUS, dispatcher, site) : NULL;
    if (name)
        open_swap(self, scope, name, site);
}

void evr_trace_handler_at(evr_scope *scope, const char *name, const char *site)
{
    if (!evr_scope_begin(scope, site))
        return;
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = prepare(scope, site);
    evr_name *handler = self ? evr_scope_checked_name(self, EVR_ROLE_HANDLER, name, site) : NULL;
    if (!handler)
        return;
    const evr_open_scope *delivery = evr_nesting_delivery(self);
    if (delivery) {
        evr_nesting_return_to(self, delivery);
        evr_nesting_open_call(self, scope, handler, site);
    } else if (!evr_is_in_untraced_event()) {
        EVR_SCOPE_MISTAKE(site,
                          "the call of %s is not traced: its handler scope is not directly inside "
                          "an event scope",
                          handler->text);
    }
}

void evr_trace_consume_at(const char *site)
{
    EVR_KEEP_ERRNO;
    const evr_scope_thread *self = evr_this_thread.reading ? NULL : evr_nesting_enter();
    if (!self)
        return;
    evr_open_scope *span = evr_nesting_innermost(self);
    /* Just after its handler's scope, the delivery still holds the call's outcome. */
    if (span && span->outcome != EVR_CALL_NONE)
        span->outcome = span->outcome == EVR_CALL_ABORTED ? span->outcome : EVR_CALL_CONSUMED;
    else if (!evr_is_in_untraced_event())
        EVR_SCOPE_MISTAKE(site, "cannot consume: no traced handler has been called here");
}
