#include "cli/messages.h"

#include "base/escape.h"
#include "cli/command.h"
#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>

static void tell(const char *format, va_list arguments) EVR_PRINTF(1, 0);

static void tell(const char *format, va_list arguments)
{
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    evr_buffer escaped = {0};
    evr_escape_text(&escaped, message);
    evr_progress_clear();
    fflush(stdout);
    fprintf(stderr, "evr: %s\n", escaped.failed ? "out of memory" : evr_buffer_text(&escaped));
    evr_buffer_free(&escaped);
}

void evr_tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(format, arguments);
    va_end(arguments);
}

int evr_trouble(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(format, arguments);
    va_end(arguments);
    return EVR_EXIT_TROUBLE;
}
