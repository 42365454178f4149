/* One line of the program may trap many times, and the log is to read as the program does. So the
 * stores that one call of a library makes are one write, and a line that keeps writing the value
 * that is there already has one entry with a count. */
#include "blame/writes.h"

#include "blame/field.h"
#include "platform/watchpoints.h"

#include <unistd.h>

static size_t size_of_value(const evr_blame_log *log)
{
    return log->has_no_place ? EVR_BLAME_VALUE_BYTES : log->target.value_size;
}

/* The newest is 0. NULL if the log does not reach back so far. */
static evr_blame_write *written(evr_blame_log *log, uint64_t age)
{
    const uint64_t count = log->count;
    return age < count && age + 1 < log->capacity ? &log->writes[(count - 1 - age) % log->capacity]
                                                  : NULL;
}

static bool changes_nothing(const evr_blame_log *log, const evr_blame_write *write)
{
    return write->has_old && memcmp(write->old, write->new, size_of_value(log)) == 0;
}

static void place(const evr_writes *self, evr_blame_write *write, const char *stack,
                  const evr_progress *progress)
{
    static const evr_progress none;
    const evr_progress *at = progress ? progress : &none;
    write->frame = self->channel->progress.frame;
    write->event = at->event;
    write->handler = at->handler;
    write->type = at->type;
    write->holder = at->holder;
    write->name = at->name;
    write->key = at->key;
    write->is_on_logic_thread = at == &self->channel->progress;
    write->is_early = self->is_early;
    memcpy(write->stack, stack, strlen(stack) + 1);
}

static bool continues_call(const evr_writes *self, const evr_blame_write *last, const char *stack)
{
    const char *caller = evr_stack_skip_libraries(stack);
    return last && self->may_join && caller != stack && *last->stack &&
           strcmp(caller, evr_stack_skip_libraries(last->stack)) == 0;
}

static evr_blame_write *find_repeated(evr_blame_log *log, const char *stack)
{
    evr_blame_write *write;
    for (uint64_t age = 0; (write = written(log, age)) && changes_nothing(log, write); age++)
        if (strcmp(write->stack, stack) == 0)
            return write;
    return NULL;
}

static void append(evr_writes *self, const uint8_t *value, const char *stack,
                   const evr_progress *progress)
{
    evr_blame_log *log = self->log;
    evr_blame_write *write = &log->writes[log->count % log->capacity];
    place(self, write, stack, progress);
    write->times = 1;
    write->has_old = self->has_value;
    memcpy(write->old, self->value, size_of_value(log));
    memcpy(write->new, value, size_of_value(log));
    log->count++;
    self->may_join = true;
    self->noticer = *stack ? 0 : gettid();
}

static void add_unchanged(evr_writes *self, const char *stack, const evr_progress *progress)
{
    evr_blame_write *last = written(self->log, 0);
    /* Another thread may look between a write and its trap. */
    if (last && self->noticer && self->noticer != gettid()) {
        place(self, last, stack, progress);
        self->noticer = 0;
        return;
    }
    /* The C library's masked stores trap for neighbouring bytes that they do not write. */
    if (!self->shows_unchanged || evr_stack_skip_libraries(stack) != stack)
        return;
    evr_blame_write *repeated = find_repeated(self->log, stack);
    if (!repeated) {
        append(self, self->value, stack, progress);
        return;
    }
    place(self, repeated, stack, progress);
    repeated->times++;
}

/* Any line since the last look may have changed the bytes that have no watchpoint. */
static void add_unwatched(evr_writes *self, const uint8_t *value, const evr_progress *progress)
{
    static uint8_t before[EVR_BLAME_VALUE_BYTES];
    const evr_blame_target *target = &self->log->target;
    for (uint32_t i = 0; i < target->value_size; i++)
        before[i] = evr_is_watched(target->start + evr_field_offset_of(target, i)) ? self->value[i]
                                                                                   : value[i];
    if (memcmp(before, self->value, target->value_size) == 0)
        return;
    append(self, before, "", progress);
    evr_writes_set_value(self, before);
}

void evr_writes_add(evr_writes *self, const uint8_t *value, const char *stack,
                    const evr_progress *progress)
{
    evr_blame_log *log = self->log;
    if (*stack && self->has_value && log->is_partly_watched &&
        !continues_call(self, written(log, 0), stack))
        add_unwatched(self, value, progress);
    size_t end = size_of_value(log);
    while (self->has_value && end && value[end - 1] == self->value[end - 1])
        end--;
    if (!end) {
        if (*stack)
            add_unchanged(self, stack, progress);
        return;
    }
    if (self->has_value && !log->has_no_place && !log->is_pinned)
        log->focus = evr_field_offset_of(&log->target, (uint32_t)end - 1);
    evr_blame_write *last = written(log, 0);
    if (continues_call(self, last, stack))
        memcpy(last->new, value, size_of_value(log));
    else
        append(self, value, stack, progress);
    evr_writes_set_value(self, value);
}

void evr_writes_set_value(evr_writes *self, const uint8_t *value)
{
    self->has_value = value;
    if (value)
        memcpy(self->value, value, size_of_value(self->log));
}
