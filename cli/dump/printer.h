/* The two forms in which `evr dump` shows what it finds. */
#ifndef EVR_CLI_DUMP_PRINTER_H
#define EVR_CLI_DUMP_PRINTER_H

#include "cli/report/page.h"
#include "store/trace.h"
#include "tools/analysis/filter/filter.h"
#include "tools/formats/json.h"

typedef struct evr_dump {
    evr_recording *recording;
    evr_filter *filter;
    size_t payload_limit;
    bool shows_sites;
    evr_page page;
    evr_json json;
} evr_dump;

typedef struct evr_dump_printer {
    void (*frame)(evr_dump *dump, const evr_stored_frame *frame);
    /* Any record but an END or a FRAME, at its place in the flow. */
    void (*record)(evr_dump *dump, const evr_record *record);
    /* An event that a filter picked, with its calls. */
    void (*match)(evr_dump *dump, const evr_stored_event *event);
} evr_dump_printer;

extern const evr_dump_printer evr_dump_as_text;
extern const evr_dump_printer evr_dump_as_json;

#endif
