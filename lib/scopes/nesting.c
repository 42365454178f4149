#include "scopes/nesting.h"

#include "bus/modules.h"
#include "scopes/catalog.h"

#include <stdlib.h>

#define DISPATCHER_CALL "(dispatcher)"

enum {
    DEPTH_MAX = 1024,
    /* One scope may open a call of the dispatcher, a swap, a delivery and then another such call.
     */
    SPANS_PER_SCOPE = 4
};

/* A thread may still be using one after its session, so they are kept, and never change. */
typedef struct filter_table {
    evr_hook_table hooks;
    const evr_hook_table *filtered;
    struct filter_table *next;
} filter_table;

static filter_table *filter_tables; /* under the lock */
static const evr_hook_table *_Atomic session_hooks;
static _Atomic uint32_t session; /* counts the sessions that have had a filter */

void evr_nesting_report(evr_record *record)
{
    const evr_hook_table *hooks = session_hooks;
    if (record->kind == EVR_RECORD_EVENT)
        hooks->event(record);
    else if (record->kind == EVR_RECORD_DELIVER)
        hooks->deliver(record);
    else if (record->kind == EVR_RECORD_CALL)
        hooks->call(record);
    else if (record->kind == EVR_RECORD_END && record->span == EVR_SPAN_DELIVERY)
        hooks->delivery_end(record);
    else
        hooks->observer(record);
}

static evr_open_scope *top(const evr_scope_thread *self)
{
    return self->open.count ? &self->open.items[self->open.count - 1] : NULL;
}

/* The thread is back in the stream that it was in. A session that began inside the job may have
 * made it the logic thread. */
static void close_job(const evr_open_scope *job)
{
    evr_nesting_report(&(evr_record){.kind = EVR_RECORD_JOB, .edge = EVR_EDGE_END});
    evr_this_thread.sender = job->sender;
    if (job->logic_of)
        evr_this_thread.logic_of = job->logic_of;
}

/* A call has no END. Its delivery's next record says how it ended. */
static void close_top(evr_scope_thread *self)
{
    const evr_open_scope *closed = &self->open.items[--self->open.count];
    EVR_ASSERT(!closed->bus_spans);
    if (closed->span == EVR_SPAN_CALL) {
        top(self)->outcome = closed->outcome;
        return;
    }
    if (closed->span == EVR_SPAN_NONE) {
        close_job(closed);
        return;
    }
    evr_record *end = &self->end;
    end->kind = EVR_RECORD_END;
    end->span = closed->span;
    end->outcome = closed->outcome;
    end->type = closed->type;
    evr_nesting_report(end);
}

static void report_mistake(const evr_open_scope *scope, const char *what)
{
    const char *noun = EVR_WORD_FOR(scope->span, "job", "the swap scope of", "the event scope of",
                                    "the handler scope of", "zone");
    EVR_SCOPE_MISTAKE(scope->unloads == evr_unloads ? scope->site : NULL, "%s %s %s", noun,
                      scope->type ? scope->type->layout->name : scope->name->text, what);
}

static void abort_top(evr_scope_thread *self)
{
    evr_open_scope *left = top(self);
    if (left->id && !left->is_over) {
        report_mistake(left, "was still open when what it began in went on; end scopes in reverse "
                             "order, and leave none by longjmp");
        if (left->span == EVR_SPAN_CALL)
            left->outcome = EVR_CALL_ABORTED;
    }
    close_top(self);
}

/* A zone does not keep open what it is in. */
static void close_finished(evr_scope_thread *self)
{
    while (top(self) && !top(self)->bus_spans) {
        const evr_open_scope *innermost = evr_nesting_innermost(self);
        if (!top(self)->is_over && !(innermost && innermost->is_over))
            return;
        abort_top(self);
    }
}

static bool can_close_above(const evr_scope_thread *self, const evr_open_scope *scope)
{
    for (const evr_open_scope *each = scope; each <= top(self); each++)
        if (each->bus_spans || (scope->span == EVR_SPAN_ZONE && each->span != EVR_SPAN_ZONE))
            return false;
    return true;
}

static void end_scope(evr_scope_thread *self, evr_open_scope *scope, bool is_aborted)
{
    const bool has_own_call = scope != top(self) && scope[1].span == EVR_SPAN_CALL && !scope[1].id;
    evr_open_scope *last = has_own_call ? scope + 1 : scope;
    scope->is_over = last->is_over = true;
    if (is_aborted && last->span == EVR_SPAN_CALL)
        last->outcome = EVR_CALL_ABORTED;
    if (!can_close_above(self, scope)) {
        report_mistake(scope, "was ended before a delivery or a swap that began inside it; after a "
                              "longjmp out of a bus's handler, call evr_bus_restore first");
        return;
    }
    while (top(self) != scope)
        abort_top(self);
    close_finished(self);
}

void evr_nesting_end(evr_scope_thread *self, uint64_t id, bool is_aborted)
{
    for (size_t i = self->open.count; i--;) {
        if (self->open.items[i].id == id) {
            end_scope(self, &self->open.items[i], is_aborted);
            return;
        }
    }
}

/* If an open scope's variable is begun again, a longjmp has left that scope. Without this, a main
 * loop that catches errors so would nest deeper each time. */
static void end_if_left(evr_scope_thread *self, const evr_scope *scope, const char *site)
{
    for (size_t i = self->open.count; i--;) {
        evr_open_scope *left = &self->open.items[i];
        if (left->address == scope && left->site == site && left->id && !left->is_over) {
            report_mistake(left, "was begun again without having ended; leave no scope by longjmp");
            end_scope(self, left, true);
            return;
        }
    }
}

bool evr_nesting_prepare(evr_scope_thread *self, const evr_scope *scope, const char *site)
{
    end_if_left(self, scope, site);
    if (self->open.count >= DEPTH_MAX) {
        evr_bus_fail(NULL, EVR_ERROR_DEPTH, site, "scopes are nested %d deep", DEPTH_MAX);
        return false;
    }
    if (EVR_ARRAY_RESERVE(&self->open, self->open.count + SPANS_PER_SCOPE))
        return true;
    (void)EVR_REFUSE_MEMORY(NULL, site, "begin a scope");
    return false;
}

evr_open_scope *evr_nesting_innermost(const evr_scope_thread *self)
{
    for (size_t i = self->open.count; i-- && !self->open.items[i].bus_spans;)
        if (self->open.items[i].span != EVR_SPAN_ZONE)
            return &self->open.items[i];
    return NULL;
}

evr_open_scope *evr_nesting_delivery(const evr_scope_thread *self)
{
    evr_open_scope *span = evr_nesting_innermost(self);
    if (span && span->span == EVR_SPAN_CALL && !span->id)
        span--;
    return span && span->span == EVR_SPAN_DELIVERY ? span : NULL;
}

void evr_nesting_return_to(evr_scope_thread *self, const evr_open_scope *span)
{
    while (top(self) != span)
        close_top(self);
}

evr_open_scope *evr_nesting_open(evr_scope_thread *self, evr_scope *scope, evr_record *record)
{
    EVR_ASSERT(self->open.count < self->open.capacity);
    evr_nesting_report(record);
    evr_open_scope *opened = &self->open.items[self->open.count++];
    *opened = (evr_open_scope){.span = record->span,
                               .outcome = record->span == EVR_SPAN_CALL ? EVR_CALL_RETURNED
                                                                        : EVR_CALL_NONE,
                               .id = scope ? ++self->scopes_made : 0,
                               .address = scope,
                               .site = record->names.site,
                               .unloads = evr_unloads,
                               .name = record->names.name ? record->names.name : record->names.bus,
                               .type = record->type};
    if (scope) {
        scope->id_ = opened->id;
        scope->session_ = self->session;
    }
    return opened;
}

void evr_nesting_open_call(evr_scope_thread *self, evr_scope *scope, evr_name *handler,
                           const char *site)
{
    EVR_ASSERT(top(self)->span == EVR_SPAN_DELIVERY);
    evr_record *call = &self->call;
    call->kind = EVR_RECORD_CALL;
    call->span = EVR_SPAN_CALL;
    call->outcome = top(self)->outcome;
    call->names.name = handler;
    call->names.site = site;
    evr_nesting_open(self, scope, call);
}

void evr_nesting_begin_effect(evr_scope_thread *self)
{
    const evr_open_scope *delivery = evr_nesting_innermost(self);
    if (!delivery || delivery->span != EVR_SPAN_DELIVERY)
        return;
    EVR_KEEP_ERRNO;
    evr_name *handler = evr_scope_name(self, EVR_ROLE_HANDLER, DISPATCHER_CALL, NULL);
    if (!handler)
        return;
    evr_nesting_return_to(self, delivery);
    evr_nesting_open_call(self, NULL, handler, NULL);
}

/* NULL unless the thread is inside a scope of this session. */
static evr_scope_thread *thread_in_scope(void)
{
    evr_scope_thread *self = evr_this_scope_thread;
    return self && self->open.count && self->session == session ? self : NULL;
}

static void abort_until_bus_span(evr_scope_thread *self)
{
    while (top(self) && !top(self)->bus_spans)
        abort_top(self);
}

/* Takes every record that is not the scopes' own. */
static void filter(evr_record *record)
{
    const evr_record_kind kind = record->kind;
    const bool goes_on =
        kind == EVR_RECORD_DELIVER || kind == EVR_RECORD_CALL || kind == EVR_RECORD_END;
    const bool is_effect = kind == EVR_RECORD_EVENT || kind == EVR_RECORD_SWAP;
    evr_scope_thread *self = goes_on || is_effect ? thread_in_scope() : NULL;
    if (self && goes_on)
        abort_until_bus_span(self);
    else if (self)
        evr_nesting_begin_effect(self);
    evr_nesting_report(record);
    if (!self || !top(self))
        return;
    if (kind == EVR_RECORD_END) {
        top(self)->bus_spans--;
        close_finished(self);
    } else if (record->span == EVR_SPAN_SWAP || record->span == EVR_SPAN_DELIVERY) {
        top(self)->bus_spans++;
    }
}

/* Under the lock. NULL when memory runs out. */
static const evr_hook_table *filter_for(const evr_hook_table *hooks)
{
    filter_table *table = filter_tables;
    while (table && table->filtered != hooks)
        table = table->next;
    if (table)
        return &table->hooks;
    if (!(table = malloc(sizeof *table)))
        return NULL;
    *table = (filter_table){*hooks, hooks, filter_tables};
    table->hooks.observer = table->hooks.event = table->hooks.deliver = filter;
    table->hooks.call = table->hooks.delivery_end = filter;
    filter_tables = table;
    return &table->hooks;
}

/* Each session installs its own hooks, so finding those means that a new one has begun. */
static bool install_filter(void)
{
    evr_scopes_lock();
    const evr_hook_table *hooks = evr_current_hooks();
    bool is_installed = hooks && hooks->observer == filter;
    const evr_hook_table *table = hooks && !is_installed ? filter_for(hooks) : NULL;
    if (table) {
        session++;
        session_hooks = hooks;
        is_installed = atomic_compare_exchange_strong(&evr_hooks, &hooks, table);
    }
    evr_scopes_unlock();
    return is_installed;
}

void evr_nesting_replace_hooks(const evr_hook_table *hooks)
{
    evr_scopes_lock();
    const evr_hook_table *old = evr_current_hooks();
    const evr_hook_table *table = old && old->observer == filter ? filter_for(hooks) : NULL;
    if (table)
        session_hooks = hooks;
    /* Another thread may have ended the session. */
    if (old)
        atomic_compare_exchange_strong(&evr_hooks, &old, table ? table : hooks);
    evr_scopes_unlock();
}

static void end_thread(evr_scope_thread *self)
{
    if (evr_is_observed() && evr_nesting_enter())
        abort_until_bus_span(self);
}

evr_scope_thread *evr_nesting_enter(void)
{
    const evr_hook_table *hooks = evr_settled_hooks();
    if (!hooks || (!evr_this_scope_thread && !evr_scope_thread_create(end_thread)) ||
        (hooks->observer != filter && !install_filter()))
        return NULL;
    evr_scope_thread *self = evr_this_scope_thread;
    const uint32_t current = session;
    if (self->session != current) {
        self->session = current;
        self->tokens_made = self->open.count = 0;
    }
    return self;
}

bool evr_nesting_leave_stream(void)
{
    evr_scope_thread *self = evr_this_scope_thread ? evr_nesting_enter() : NULL;
    if (!self || !top(self))
        return true;
    const evr_open_scope *outermost = self->open.items;
    if (outermost->span != EVR_SPAN_ZONE || !can_close_above(self, outermost))
        return false;
    evr_nesting_return_to(self, NULL);
    return true;
}
