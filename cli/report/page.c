#include "cli/report/page.h"

#include "cli/messages.h"
#include "cli/progress.h"
#include "tools/analysis/wording/wording.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEPTH_INDENTED_MAX = 32
};

evr_page evr_page_open(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    const bool is_terminal = isatty(STDOUT_FILENO);
    return (evr_page){.is_terminal = is_terminal,
                      .is_styled = is_terminal && !(no_color && *no_color) && terminal &&
                                   strcmp(terminal, "dumb") != 0};
}

int evr_page_close(evr_page *page, int status)
{
    evr_buffer_free(&page->line);
    return page->out_of_memory ? evr_trouble("out of memory") : status;
}

void evr_page_emphasise(evr_page *page, evr_emphasis emphasis)
{
    static const char *const codes[] = {"\033[m", "\033[0;1m", "\033[0;2m", "\033[0;36m",
                                        "\033[0;1;31m"};
    if (page->is_styled && (emphasis || page->is_emphasised))
        evr_buffer_add_text(&page->line, codes[emphasis]);
    page->is_emphasised = emphasis != EVR_EMPHASIS_NONE;
}

void evr_page_indent(evr_page *page, uint32_t depth)
{
    const bool is_deep = depth > DEPTH_INDENTED_MAX;
    evr_buffer_printf(&page->line, "%*s", 2 * (int)(is_deep ? DEPTH_INDENTED_MAX : depth), "");
    if (is_deep)
        evr_buffer_printf(&page->line, "(depth %" PRIu32 ") ", depth);
}

static void flush(evr_page *page)
{
    evr_progress_clear();
    page->out_of_memory |= page->line.failed;
    if (!page->out_of_memory && page->line.size)
        fwrite(page->line.data, 1, page->line.size, stdout);
    evr_buffer_clear(&page->line);
}

void evr_page_end_line(evr_page *page)
{
    evr_page_emphasise(page, EVR_EMPHASIS_NONE);
    evr_buffer_add_text(&page->line, "\n");
    flush(page);
}

void evr_page_table(evr_page *page, evr_columns *table)
{
    evr_columns_finish(table, &page->line);
    flush(page);
}

void evr_page_heading(evr_page *page, const char *heading)
{
    evr_page_end_line(page);
    evr_page_emphasise(page, EVR_EMPHASIS_STRONG);
    evr_buffer_add_text(&page->line, heading);
    evr_page_end_line(page);
}

void evr_page_event(evr_page *page, const evr_stored_event *event, size_t limit)
{
    evr_page_emphasise(page, EVR_EMPHASIS_EVENT);
    evr_say_event_label(&page->line, event);
    evr_page_emphasise(page, EVR_EMPHASIS_NONE);
    evr_say_fields(&page->line, event, limit);
}

void evr_page_call(evr_page *page, evr_recording *recording, const evr_stored_call *call)
{
    const bool is_alarming =
        call->outcome == EVR_CALL_ABORTED ||
        (call->outcome == EVR_CALL_NONE && !evr_recording_run(recording)->live);
    evr_page_emphasise(page, is_alarming ? EVR_EMPHASIS_ALARM : EVR_EMPHASIS_NONE);
    evr_say_call(&page->line, recording, call);
}
