#include "bus/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void evr_bus_fail(evr_bus *bus, evr_status status, const char *site, const char *format, ...)
{
    EVR_KEEP_ERRNO;
    char detail[sizeof bus->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    if (evr_bus_is_mine(bus))
        evr_error_set(&bus->error, status, "%s%s%s", site ? site : "", site ? ": " : "", detail);
    evr_report_failure(bus ? bus->text : "", status, detail, site);
}

const evr_error *evr_bus_error(const evr_bus *bus)
{
    static const evr_error no_bus = {EVR_ERROR_ARGUMENT, "the bus is NULL"};
    static const evr_error not_mine = {EVR_ERROR_THREAD, "this thread does not own the bus"};
    if (!bus)
        return &no_bus;
    return evr_bus_is_mine(bus) ? &bus->error : &not_mine;
}

evr_status evr_check_name(evr_bus *bus, const char *name, const char *action, const char *site)
{
    if (!name || !*name)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot %s: the name is empty", action);
    if (strlen(name) > EVR_NAME_MAX)
        return EVR_REFUSE(bus, EVR_ERROR_TOO_LARGE, site,
                          "cannot %s: the name \"%.40s...\" is longer than %u bytes", action, name,
                          EVR_NAME_MAX);
    return EVR_OK;
}

/* The nearest outer span in which the same handler is running, or NULL. */
static const evr_open_span *find_repeat(const evr_bus *bus)
{
    for (const evr_open_span *span = bus->top->below; span; span = span->below)
        if (span->topic && evr_running(span) == evr_running(bus->top))
            return span;
    return NULL;
}

void evr_bus_fail_depth(evr_bus *bus, const char *action, const char *site)
{
    const evr_open_span *repeat = find_repeat(bus);
    const char *first_type = NULL;
    evr_error chain = {0};
    for (const evr_open_span *span = (repeat ? repeat : bus->spans)->above; span != bus->top->above;
         span = span->above) {
        if (!span->topic || !evr_running(span))
            continue;
        if (!first_type)
            first_type = span->topic->layout->name;
        evr_error_set(&chain, EVR_OK, "%s%s -> %s -> ", chain.message, span->topic->layout->name,
                      evr_running(span)->text);
    }
    evr_bus_fail(bus, EVR_ERROR_DEPTH, site,
                 "cannot %s: events are nested %u deep, in the %s %s%s; enqueue one of them "
                 "instead",
                 action, evr_bus_depth(bus), repeat ? "loop" : "chain", chain.message,
                 repeat && first_type ? first_type : "...");
}
