#include "cli/dump/printer.h"

#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

static void print_frame(evr_dump *dump, const evr_stored_frame *frame)
{
    evr_page_emphasise(&dump->page, EVR_EMPHASIS_STRONG);
    if (frame->finished || !evr_recording_run(dump->recording)->live) {
        evr_say_frame(&dump->page.line, dump->recording, frame);
    } else {
        evr_buffer_printf(&dump->page.line, "frame %" PRIu64 "  at ", frame->number);
        evr_say_time(&dump->page.line, frame->time_ns);
    }
    evr_page_end_line(&dump->page);
}

static void add_site(evr_dump *dump, evr_name_id site)
{
    evr_page_emphasise(&dump->page, EVR_EMPHASIS_FAINT);
    evr_say_named(&dump->page.line, "  @ ", dump->recording, dump->shows_sites ? site : 0);
}

/* An event that waits is told in full where it is delivered, if it ever is. */
static void add_event(evr_dump *dump, const evr_stored_event *event, bool is_whole)
{
    evr_buffer *line = &dump->page.line;
    evr_page_event(&dump->page, event, dump->payload_limit);
    evr_page_emphasise(&dump->page, EVR_EMPHASIS_FAINT);
    evr_buffer_add_text(line, "  [");
    if (is_whole)
        evr_say_delivery(line, dump->recording, event);
    else
        evr_say_posting(line, dump->recording, event);
    evr_buffer_add_text(line, "]");
    add_site(dump, event->site);
}

static void add_mark(evr_dump *dump, const evr_record *mark)
{
    evr_page_emphasise(&dump->page,
                       mark->kind == EVR_RECORD_FAILURE ? EVR_EMPHASIS_ALARM : EVR_EMPHASIS_FAINT);
    evr_say_mark(&dump->page.line, dump->recording, mark, dump->payload_limit);
    add_site(dump, mark->site);
}

static void print_record(evr_dump *dump, const evr_record *record)
{
    evr_page *page = &dump->page;
    evr_page_indent(page, record->depth + 1);
    if (record->thread)
        evr_buffer_printf(&page->line, "(thread %" PRIu32 ") ", record->thread);
    if (record->span == EVR_SPAN_DELIVERY) {
        add_event(dump, record->event, true);
    } else if (record->span == EVR_SPAN_CALL) {
        evr_page_call(page, dump->recording, record->call);
    } else if (record->span == EVR_SPAN_SWAP) {
        evr_say_swap(&page->line, dump->recording, record->swap);
        add_site(dump, record->site);
    } else if (record->kind == EVR_RECORD_EVENT) {
        evr_buffer_add_text(&page->line, "+ ");
        add_event(dump, record->event,
                  !record->event->delivery && !evr_recording_run(dump->recording)->live);
    } else {
        add_mark(dump, record);
    }
    evr_page_end_line(page);
}

static void print_match(evr_dump *dump, const evr_stored_event *event)
{
    evr_page *page = &dump->page;
    evr_page_indent(page, 1);
    add_event(dump, event, true);
    if (event->thread)
        evr_buffer_printf(&page->line, "  (thread %" PRIu32 ")", event->thread);
    evr_page_end_line(page);
    for (uint32_t i = 0; i < event->call_count; i++) {
        if (!evr_filter_call(dump->filter, &event->calls[i]))
            continue;
        evr_page_indent(page, 2);
        evr_page_call(page, dump->recording, &event->calls[i]);
        evr_page_end_line(page);
    }
}

const evr_dump_printer evr_dump_as_text = {print_frame, print_record, print_match};
