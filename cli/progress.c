#include "cli/progress.h"

#include "base/escape.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* With wrapping off the terminal clips the line, whatever its characters' widths. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define ERASE_LINE "\r\033[K"

enum {
    FIRST_DELAY_MS = 300,
    INTERVAL_MS = 100
};

static volatile sig_atomic_t shown;

static bool is_due(void)
{
    static int64_t next_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!next_ms)
        next_ms = now_ms + FIRST_DELAY_MS;
    if (now_ms < next_ms)
        return false;
    next_ms = now_ms + INTERVAL_MS;
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void evr_progress_show(const char *format, ...)
{
    if (!is_due())
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    evr_buffer escaped = {0};
    evr_escape_text(&escaped, text);
    shown = true;
    fprintf(stderr, ERASE_LINE WRAP_OFF "%s" WRAP_ON, evr_buffer_text(&escaped));
    evr_buffer_free(&escaped);
}

static bool show_tick(void *activity, uint64_t done, uint64_t total)
{
    if (total)
        evr_progress_show("%s %.0f%%", (const char *)activity,
                          done < total ? 100.0 * (double)done / (double)total : 100.0);
    else
        evr_progress_show("%s", (const char *)activity);
    return true;
}

evr_monitor evr_progress_monitor(const char *activity)
{
    const union {
        const char *text;
        void *context;
    } read_only = {activity};
    return (evr_monitor){show_tick, read_only.context};
}

void evr_progress_clear(void)
{
    if (shown)
        shown = write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0;
}
