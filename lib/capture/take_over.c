#include "capture/take_over.h"

#include "base/own_calls.h"
#include "bus/thread.h"
#include "stream/hooks.h"

#include <stdarg.h>
#include <stdio.h>

static struct {
    atomic_bool is_wanted;
    void (*pending)(void);
    char *lost;
    size_t lost_room;
} take_over;

void evr_take_over_begin(void)
{
    const evr_supplier *supplier = evr_current_supplier();
    take_over.is_wanted = supplier && supplier->awaits_take_over();
    take_over.pending = NULL;
}

bool evr_take_over_is_wanted(void)
{
    return take_over.is_wanted;
}

int64_t evr_recorded_time_ns(void)
{
    const evr_supplier *supplier = evr_current_supplier();
    return supplier ? supplier->recorded_time_ns() : 0;
}

void evr_take_over_lose(const char *format, ...)
{
    char *list = take_over.lost;
    const size_t room = take_over.lost_room;
    size_t size = strnlen(list, room - 1);
    if (size && size + strlen(", ") < room)
        size = (size_t)(stpcpy(list + size, ", ") - list);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(list + size, room - size, format, arguments);
    va_end(arguments);
}

void evr_take_over_finish(void)
{
    if (evr_this_thread.logic_of != evr_session_number || !take_over.pending)
        return;
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    void (*const go_live)(void) = take_over.pending;
    take_over.pending = NULL;
    go_live();
}

void evr_take_over_when_safe(void (*go_live)(void), char *lost, size_t lost_room)
{
    take_over.pending = go_live;
    take_over.lost = lost;
    take_over.lost_room = lost_room;
    /* It is set throughout a captured call. */
    if (!evr_makes_own_calls)
        evr_take_over_finish();
}
