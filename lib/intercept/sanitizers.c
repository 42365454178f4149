/* A sanitizer's runtime calls functions that a program may define, to tell it of a finding.
 * Defining them here would clash with a program that does, so their calls are intercepted. */
#include "intercept/sanitizers.h"

#include "base/buffer.h"
#include "intercept/imports.h"

#include <stdio.h>

/* Each is there only if the program has that sanitizer. */
extern void __lsan_do_leak_check(void) __attribute__((weak));
extern void __sanitizer_report_error_summary(const char *summary) __attribute__((weak));
extern void __ubsan_get_current_report_data(const char **kind, const char **message,
                                            const char **file, unsigned *line, unsigned *column,
                                            char **address) __attribute__((weak));

static void (*_Atomic listener)(const char *summary);
static evr_function original_summary, original_report;

static void hear_summary(const char *summary)
{
    listener(summary);
    ((void (*)(const char *))original_summary)(summary);
}

/* UBSan prints no summary unless it is asked to. */
static void hear_undefined_behaviour(void)
{
    const char *kind = "", *message = "", *file = "";
    unsigned line = 0, column = 0;
    char *address = NULL, summary[512];
    if (__ubsan_get_current_report_data)
        __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    snprintf(summary, sizeof summary, "UndefinedBehaviorSanitizer: %s:%u: %s", file, line, message);
    listener(summary);
    original_report();
}

void evr_watch_sanitizers(void (*found)(const char *summary))
{
    static const evr_interception table[] = {
        {"__sanitizer_report_error_summary", (evr_function)hear_summary, &original_summary},
        {"__ubsan_on_report", hear_undefined_behaviour, &original_report},
    };
    listener = found;
    if (__sanitizer_report_error_summary)
        evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
}

void evr_check_for_leaks(void)
{
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
}
