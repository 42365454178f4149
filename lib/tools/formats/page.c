#include "tools/formats/page.h"

#include "tools/analysis/wording/wording.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
    DEPTH_INDENTED_MAX = 32
};

bool evr_page_is_writable(const evr_page *page)
{
    return !ferror_unlocked(page->out) && !page->out_of_memory;
}

void evr_page_prepare(const evr_page *page)
{
    if (page->before_write)
        page->before_write();
}

evr_json evr_page_json(const evr_page *page)
{
    evr_page_prepare(page);
    return EVR_JSON_REPORT(page->out);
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

void evr_page_end_line(evr_page *page)
{
    evr_page_emphasise(page, EVR_EMPHASIS_NONE);
    evr_buffer_add(&page->line, "\n", 1);
    evr_page_flush(page);
}

void evr_page_flush(evr_page *page)
{
    evr_page_prepare(page);
    page->out_of_memory |= page->line.failed;
    if (page->line.size && !page->out_of_memory &&
        !(page->source && evr_recording_error(page->source)))
        fwrite_unlocked(page->line.data, 1, page->line.size, page->out);
    evr_buffer_clear(&page->line);
}

void evr_page_line(evr_page *page, evr_emphasis emphasis, const char *format, ...)
{
    evr_page_emphasise(page, emphasis);
    va_list arguments;
    va_start(arguments, format);
    evr_buffer_vprintf(&page->line, format, arguments);
    va_end(arguments);
    evr_page_end_line(page);
}

void evr_page_heading(evr_page *page, const char *heading)
{
    evr_page_end_line(page);
    evr_page_line(page, EVR_EMPHASIS_STRONG, "%s", heading);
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
