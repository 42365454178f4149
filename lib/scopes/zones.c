/* EVR_ZONE and EVR_LOG. */
#include "scopes/scope.h"

#include <stdio.h>

void evr_zone_at(evr_scope *scope, const char *name, const char *site)
{
    if (!evr_scope_begin(scope, site))
        return;
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = evr_nesting_enter();
    if (!self || !evr_nesting_prepare(self, scope, site))
        return;
    evr_record zone;
    evr_record_clear(&zone);
    zone.kind = EVR_RECORD_ZONE;
    zone.span = EVR_SPAN_ZONE;
    zone.names.name = evr_scope_checked_name(self, EVR_ROLE_ZONE, name, site);
    zone.names.site = site;
    if (zone.names.name)
        evr_nesting_open(self, scope, &zone);
}

/* Ends a full buffer with dots, and leaves no part of a UTF-8 character before them. */
static size_t mark_as_cut(char *message)
{
    static const char dots[] = "...";
    size_t size = EVR_LOG_MAX - strlen(dots);
    for (int i = 0; i < 3 && ((uint8_t)message[size] & 0xc0) == 0x80; i++)
        size--;
    memcpy(message + size, dots, sizeof dots);
    return size + strlen(dots);
}

void evr_log_at(const char *site, const char *format, ...)
{
    if (!evr_is_observed())
        return;
    EVR_KEEP_ERRNO;
    char message[EVR_LOG_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    const int length = format ? vsnprintf(message, sizeof message, format, arguments) : -1;
    va_end(arguments);
    if (length < 0) {
        evr_bus_fail(NULL, EVR_ERROR_ARGUMENT, site, "cannot log: the message cannot be formatted");
        return;
    }
    size_t size = (size_t)length > EVR_LOG_MAX ? mark_as_cut(message) : (size_t)length;
    /* Formats are often taken over from printf. */
    size -= size && message[size - 1] == '\n';
    EVR_REPORT(.kind = EVR_RECORD_LOG, .names.site = site, .data = {(uint8_t *)message, size});
}
