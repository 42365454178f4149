/* Writes a report a line at a time, with emphasis if it goes to a terminal. */
#ifndef EVR_FORMATS_PAGE_H
#define EVR_FORMATS_PAGE_H

#include "store/recording.h"
#include "tools/formats/json.h"

typedef enum evr_emphasis {
    EVR_EMPHASIS_NONE,
    EVR_EMPHASIS_STRONG,
    EVR_EMPHASIS_FAINT,
    EVR_EMPHASIS_EVENT,
    EVR_EMPHASIS_ALARM
} evr_emphasis;

/* The caller sets `out`, and frees `line` at the end. A line is built in `line`, and what is added
 * to it must have been escaped. Once memory has run out, no more lines are written. Nor are they
 * once `source` has failed, since they would have blanks and zeroes for what could not be read.
 * Write errors are left in the stream. */
typedef struct evr_page {
    FILE *out;
    const evr_recording *source; /* may be NULL */
    bool is_styled;              /* emphasis becomes a terminal's escape codes */
    void (*before_write)(void);  /* may be NULL; for erasing a progress line on the same terminal */
    evr_buffer line;
    bool is_emphasised;
    bool out_of_memory;
} evr_page;

/* False once writing has failed or memory has run out, so that long work can stop. */
bool evr_page_is_writable(const evr_page *page);

/* Call it before writing to `out` by any other means. */
void evr_page_prepare(const evr_page *page);

/* A writer for the report's JSON form. */
evr_json evr_page_json(const evr_page *page);

/* It lasts until the next one, or the end of the line. */
void evr_page_emphasise(evr_page *page, evr_emphasis emphasis);

void evr_page_indent(evr_page *page, uint32_t depth);
void evr_page_end_line(evr_page *page);

/* Writes `line` as it is, for text that has its own line ends. */
void evr_page_flush(evr_page *page);

/* Adds the rest of a line, and ends it. */
void evr_page_line(evr_page *page, evr_emphasis emphasis, const char *format, ...) EVR_PRINTF(3, 4);

/* An empty line, and then the heading. */
void evr_page_heading(evr_page *page, const char *heading);

/* "#12 Hit damage=3", with the payload cut short past `limit` bytes; 0 is no limit. */
void evr_page_event(evr_page *page, const evr_stored_event *event, size_t limit);

/* "on_hit  1.20 us", which stands out if it never returned. */
void evr_page_call(evr_page *page, evr_recording *recording, const evr_stored_call *call);

#endif
