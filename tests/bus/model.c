/* The bus's rules, in the plainest code: arrays that only grow, searched from end to end. */
#include "tests/bus/script.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum {
    ROOM = SCRIPT_STEPS + 1,
    LINE_ROOM = 50 * SCRIPT_STEPS
};

typedef struct event {
    int type, value, target, ticket;
} event;

typedef struct queue {
    event events[LINE_ROOM];
    int taken, count;
} queue;

typedef struct ticket {
    event event;
    evr_when when;
    uint64_t due;
    bool set, in_line, cancelled;
} ticket;

typedef struct delivery {
    event event;
    int newest;
    bool consumed, stopped;
} delivery;

typedef struct model {
    script script;
    subscription listeners[ROOM];
    bool listening[ROOM], alive[ROOM];
    int parents[ROOM];
    ticket tickets[ROOM];
    queue due, queued, inputs;
    delivery *current;
    int depth, open_swaps;
    uint64_t frames;
    bool defers, calls_frame;
} model;

static void add(queue *to, event added)
{
    assert_true(to->count < LINE_ROOM);
    to->events[to->count++] = added;
}

static bool is_gone(const model *m, int source)
{
    return source && !m->alive[source];
}

static bool is_within(const model *m, int source, int ancestor)
{
    while (source && source != ancestor)
        source = m->parents[source];
    return source != 0;
}

static bool hears(subscription s, event e, int node, evr_phase phase)
{
    if (s.type >= 0 ? s.type != e.type : s.categories && !(s.categories & e.type))
        return false;
    if (phase == EVR_PHASE_TARGET)
        return !s.source || s.source == node;
    return s.source == node && s.capture == (phase == EVR_PHASE_CAPTURE);
}

static void visit(model *m, delivery *d, int node, evr_phase phase)
{
    if (d->stopped)
        return;
    for (int priority = 1; priority >= -1; priority--) {
        for (int i = 1; i <= d->newest && !d->consumed; i++) {
            const subscription s = m->listeners[i];
            if (!m->listening[i] || s.priority != priority || !hears(s, d->event, node, phase))
                continue;
            m->listening[i] = !s.once;
            script_handle(&m->script,
                          (call){i, s.tag, d->event.type, d->event.value, d->event.target, s.source,
                                 (int)(s.source ? phase : EVR_PHASE_DIRECT)});
        }
    }
}

static void deliver(model *m, event e)
{
    delivery d = {.event = e, .newest = m->script.listeners}, *outer = m->current;
    int path[ROOM], length = 0;
    for (int node = m->parents[e.target]; node; node = m->parents[node])
        path[length++] = node;
    m->current = &d;
    m->depth++;
    for (int i = length - 1; i >= 0; i--)
        visit(m, &d, path[i], EVR_PHASE_CAPTURE);
    visit(m, &d, e.target, EVR_PHASE_TARGET);
    for (int i = 0; i < length && e.type != SCRIPT_TYPES - 1; i++)
        visit(m, &d, path[i], EVR_PHASE_BUBBLE);
    m->depth--;
    m->current = outer;
}

static uint64_t now(const model *m, evr_unit unit)
{
    return unit == EVR_UNIT_FRAMES ? m->frames : m->script.now_ns;
}

static ticket *earliest_due(model *m, evr_unit unit)
{
    ticket *earliest = NULL;
    for (ticket *t = m->tickets + 1; t <= m->tickets + m->script.tickets; t++)
        if (t->set && !t->cancelled && t->when.unit == unit && t->due <= now(m, unit) &&
            (!earliest || t->due < earliest->due))
            earliest = t;
    return earliest;
}

static void fire_timers(model *m, evr_unit unit)
{
    for (ticket *t; (t = earliest_due(m, unit));) {
        if (!t->in_line)
            add(&m->due, t->event);
        t->in_line = true;
        t->set = t->when.repeats;
        while (t->set && t->due <= now(m, unit))
            t->due += t->when.delay;
    }
}

static void make_due(model *m, queue *from)
{
    for (int i = 0; i < from->count; i++)
        add(&m->due, from->events[i]);
    from->count = 0;
}

static evr_status dispatch(model *m, evr_budget budget)
{
    if (m->depth == SCRIPT_DEPTH_LIMIT)
        return EVR_ERROR_DEPTH;
    const uint64_t start_ns = m->script.now_ns;
    m->open_swaps++;
    fire_timers(m, EVR_UNIT_FRAMES);
    fire_timers(m, EVR_UNIT_NS);
    make_due(m, &m->queued);
    make_due(m, &m->inputs);
    uint64_t delivered = 0;
    for (const int end = m->due.count; m->due.taken < end;) {
        if (delivered && (delivered == budget.max_events ||
                          (budget.max_ns && m->script.now_ns - start_ns >= budget.max_ns)))
            break;
        const event e = m->due.events[m->due.taken++];
        m->tickets[e.ticket].in_line = false;
        if (!m->tickets[e.ticket].cancelled && !is_gone(m, e.target)) {
            delivered++;
            deliver(m, e);
        }
    }
    m->frames += --m->open_swaps == 0 && !m->calls_frame;
    return EVR_OK;
}

static int subscribe(model *m, subscription s)
{
    if (is_gone(m, s.source))
        return 0;
    for (int i = 1; i <= m->script.listeners; i++) {
        const subscription old = m->listeners[i];
        if (m->listening[i] && old.type == s.type && old.categories == s.categories &&
            old.source == s.source && old.priority == s.priority && old.tag == s.tag &&
            old.owner == s.owner && old.once == s.once && old.capture == s.capture)
            return i;
    }
    m->listeners[++m->script.listeners] = s;
    m->listening[m->script.listeners] = true;
    return m->script.listeners;
}

static evr_status destroy_source(model *m, int source)
{
    if (!m->alive[source])
        return EVR_ERROR_HANDLE;
    for (int i = 1; i <= m->script.sources; i++)
        m->alive[i] &= !is_within(m, i, source);
    for (int i = 1; i <= m->script.listeners; i++)
        m->listening[i] &= !is_gone(m, m->listeners[i].source);
    for (int i = 1; i <= m->script.tickets; i++)
        m->tickets[i].cancelled |= is_gone(m, m->tickets[i].event.target);
    return EVR_OK;
}

static int send(model *m, const step *s)
{
    event e = {s->type, s->value, s->source, 0};
    if (is_gone(m, e.target))
        return s->verb == DO_SCHEDULE ? 0 : EVR_ERROR_HANDLE;
    if (s->verb == DO_SCHEDULE) {
        const bool is_timer = s->when.unit != EVR_UNIT_NONE;
        e.ticket = ++m->script.tickets;
        m->tickets[e.ticket] =
            (ticket){e, s->when, now(m, s->when.unit) + s->when.delay, is_timer, !is_timer, false};
        if (!is_timer)
            add(&m->queued, e);
        return e.ticket;
    }
    if (s->verb != DO_PUBLISH || m->defers)
        add(s->verb == DO_INPUT ? &m->inputs : &m->queued, e);
    else if (m->depth == SCRIPT_DEPTH_LIMIT)
        return EVR_ERROR_DEPTH;
    else
        deliver(m, e);
    return EVR_OK;
}

static int perform(script *self, const step *s)
{
    model *m = self->backend;
    ticket *t = &m->tickets[s->ticket];
    switch (s->verb) {
    case DO_SUBSCRIBE:
        return subscribe(m, s->subscription);
    case DO_UNSUBSCRIBE:
        if (!m->listening[s->listener])
            return EVR_ERROR_HANDLE;
        m->listening[s->listener] = false;
        return EVR_OK;
    case DO_UNSUBSCRIBE_OWNER:
        for (int i = 1; i <= self->listeners && s->subscription.owner; i++)
            m->listening[i] &= m->listeners[i].owner != s->subscription.owner;
        return s->subscription.owner ? EVR_OK : EVR_ERROR_ARGUMENT;
    case DO_CREATE_SOURCE:
        if (is_gone(m, s->parent))
            return 0;
        m->alive[++self->sources] = true;
        m->parents[self->sources] = s->parent;
        return self->sources;
    case DO_MOVE_SOURCE:
        if (!m->alive[s->source] || is_gone(m, s->parent))
            return EVR_ERROR_HANDLE;
        if (is_within(m, s->parent, s->source))
            return EVR_ERROR_CYCLE;
        m->parents[s->source] = s->parent;
        return EVR_OK;
    case DO_DESTROY_SOURCE:
        return destroy_source(m, s->source);
    case DO_CANCEL:
        if (t->cancelled || !(t->set || t->in_line))
            return EVR_ERROR_HANDLE;
        t->cancelled = true;
        return EVR_OK;
    case DO_DISPATCH:
        return dispatch(m, s->budget);
    case DO_CONSUME:
    case DO_STOP:
        if (!m->current)
            return EVR_ERROR_STATE;
        m->current->stopped = true;
        m->current->consumed |= s->verb == DO_CONSUME;
        return EVR_OK;
    case DO_DEFER:
        m->defers = s->type == 0;
        return EVR_OK;
    case DO_FRAME:
        m->calls_frame = true;
        m->frames++;
        return EVR_OK;
    default:
        return send(m, s);
    }
}

void run_on_model(uint64_t seed, evr_buffer *log)
{
    model *m = calloc(1, sizeof *m);
    if (!m)
        abort();
    m->script = (script){.perform = perform, .backend = m, .log = log};
    script_run(&m->script, seed);
    free(m);
}
