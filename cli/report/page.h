/* Lines of a report on stdout, with emphasis when that is a terminal. */
#ifndef EVR_CLI_REPORT_PAGE_H
#define EVR_CLI_REPORT_PAGE_H

#include "store/recording.h"
#include "tools/formats/table.h"

typedef enum evr_emphasis {
    EVR_EMPHASIS_NONE,
    EVR_EMPHASIS_STRONG,
    EVR_EMPHASIS_FAINT,
    EVR_EMPHASIS_EVENT,
    EVR_EMPHASIS_ALARM
} evr_emphasis;

/* What is added to `line` must have been escaped. */
typedef struct evr_page {
    evr_buffer line;
    bool is_terminal;
    bool is_styled;
    bool is_emphasised;
    bool out_of_memory;
} evr_page;

evr_page evr_page_open(void);

/* Returns `status`; but if memory ran out, says so and returns EVR_EXIT_TROUBLE. */
int evr_page_close(evr_page *page, int status);

/* It lasts until the next one, or the end of the line. */
void evr_page_emphasise(evr_page *page, evr_emphasis emphasis);

void evr_page_indent(evr_page *page, uint32_t depth);
void evr_page_end_line(evr_page *page);

/* Prints its rows, and frees it. */
void evr_page_table(evr_page *page, evr_columns *table);

/* An empty line, and then the heading. */
void evr_page_heading(evr_page *page, const char *heading);

/* "#12 Hit damage=3", with the payload cut short past `limit` bytes; 0 is no limit. */
void evr_page_event(evr_page *page, const evr_stored_event *event, size_t limit);

/* "on_hit  1.20 us", which stands out if it never returned. */
void evr_page_call(evr_page *page, evr_recording *recording, const evr_stored_call *call);

#endif
