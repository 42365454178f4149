#include "tests/bus/script.h"

#include "tests/support/testing.h"

static int below(script *self, int limit)
{
    return (int)random_below(&self->random, (uint32_t)limit);
}

/* Mostly one of the newest, since those are likely to be live. */
static int one_of(script *self, int count)
{
    return count ? count - below(self, count < 6 || below(self, 4) == 0 ? count : 6) : 0;
}

static subscription any_subscription(script *self)
{
    subscription wanted = {.type = below(self, SCRIPT_TYPES + 2)};
    if (wanted.type >= SCRIPT_TYPES) {
        wanted.type = -1;
        wanted.categories = below(self, SCRIPT_TYPES);
    }
    wanted.source = below(self, 3) ? one_of(self, self->sources) : 0;
    wanted.capture = wanted.source && below(self, 3) == 0;
    wanted.priority = below(self, 3) - 1;
    wanted.tag = below(self, 2);
    wanted.owner = below(self, 2) ? 0 : below(self, SCRIPT_OWNERS);
    wanted.once = below(self, 5) == 0;
    if (self->favours_fast_path && below(self, 20))
        wanted = (subscription){.type = below(self, SCRIPT_TYPES),
                                .priority = wanted.priority,
                                .tag = wanted.tag,
                                .owner = wanted.owner};
    return wanted;
}

static verb any_verb(script *self)
{
    static const int weights[] = {
        [DO_SUBSCRIBE] = 22,    [DO_UNSUBSCRIBE] = 7, [DO_UNSUBSCRIBE_OWNER] = 1,
        [DO_CREATE_SOURCE] = 4, [DO_MOVE_SOURCE] = 3, [DO_DESTROY_SOURCE] = 1,
        [DO_PUBLISH] = 12,      [DO_ENQUEUE] = 8,     [DO_INPUT] = 5,
        [DO_SCHEDULE] = 8,      [DO_CANCEL] = 6,      [DO_DISPATCH] = 9,
        [DO_CONSUME] = 3,       [DO_STOP] = 3,        [DO_DEFER] = 1,
        [DO_FRAME] = 2,         [DO_WAIT] = 5,
    };
    int chosen = 0;
    for (int roll = below(self, 100); roll >= weights[chosen]; chosen++)
        roll -= weights[chosen];
    return chosen == DO_FRAME && !self->calls_frame ? DO_WAIT : (verb)chosen;
}

static step any_step(script *self)
{
    step next = {.verb = any_verb(self), .value = self->steps};
    next.type = below(self, SCRIPT_TYPES);
    next.source = below(self, 3) ? one_of(self, self->sources) : 0;
    if (self->favours_fast_path && below(self, 10))
        next.source = 0;
    next.parent = below(self, 5) ? one_of(self, self->sources) : 0;
    next.listener = one_of(self, self->listeners);
    next.ticket = one_of(self, self->tickets);
    next.subscription = any_subscription(self);
    next.when.unit = (evr_unit)below(self, 3);
    next.when.delay = next.when.unit ? (uint64_t)below(self, 5) : 0;
    next.when.repeats = next.when.delay && below(self, 3) == 0;
    next.budget.max_events = below(self, 3) ? 0 : (uint64_t)below(self, 4);
    next.budget.max_ns = below(self, 3) ? 0 : (uint64_t)below(self, 4);
    return next;
}

static void take_step(script *self)
{
    self->steps++;
    const step next = any_step(self);
    if (next.verb == DO_WAIT) {
        self->now_ns += 1 + (uint64_t)next.type;
        return;
    }
    const int result = self->perform(self, &next);
    evr_buffer_printf(self->log, "step %d, verb %d: %d\n", next.value, next.verb, result);
}

void script_handle(script *self, call made)
{
    evr_buffer_printf(self->log, "call %d tag %d: type %d value %d target %d node %d phase %d\n",
                      made.listener, made.tag, made.type, made.value, made.target, made.node,
                      made.phase);
    while (self->steps < SCRIPT_STEPS && below(self, 4) == 0)
        take_step(self);
}

void script_run(script *self, uint64_t seed)
{
    self->random = seed;
    self->calls_frame = seed % 2;
    self->favours_fast_path = seed % 3 == 0;
    while (self->steps < SCRIPT_STEPS)
        take_step(self);
}

void assert_same_log(evr_buffer *expected, evr_buffer *actual, uint64_t seed)
{
    const char *wanted = evr_buffer_text(expected), *got = evr_buffer_text(actual);
    size_t line = 0, at = 0;
    for (; wanted[at] && wanted[at] == got[at]; at++)
        line = wanted[at] == '\n' ? at + 1 : line;
    if (wanted[at] != got[at])
        fail_msg("seed %llu: expected\n%.200s\nbut got\n%.200s", (unsigned long long)seed,
                 wanted + line, got + line);
}
