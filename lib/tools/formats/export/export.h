/* The formats of `evr export` that other tools read. Each streams to the page, and stops at the
 * first write error or lack of memory there, which it leaves in the page. */
#ifndef EVR_FORMATS_EXPORT_EXPORT_H
#define EVR_FORMATS_EXPORT_EXPORT_H

#include "tools/analysis/filter/filter.h"
#include "tools/formats/page.h"

typedef struct evr_export {
    evr_recording *recording;
    evr_filter *filter;
    evr_monitor monitor;
    evr_page *page;
    evr_record_kind
        kind; /* for annotations: ZONE or LOG; for state: CHECK, READ, or NONE for both */
    void (*warn)(const char *message); /* may be NULL */
} evr_export;

/* Damage that reading met is left in evr_recording_error, whatever these return. */
bool evr_export_ndjson(const evr_export *request, evr_error *error);
bool evr_export_csv(const evr_export *request, evr_error *error);
bool evr_export_annotations_ndjson(const evr_export *request, evr_error *error);
bool evr_export_annotations_csv(const evr_export *request, evr_error *error);
bool evr_export_state_ndjson(const evr_export *request, evr_error *error);
bool evr_export_state_csv(const evr_export *request, evr_error *error);
bool evr_export_perfetto(const evr_export *request, evr_error *error);
bool evr_export_dot(const evr_export *request, evr_error *error);

/* The next check or read for one of the state's exports. */
static inline const evr_record *evr_export_next_mark(const evr_export *request,
                                                     evr_mark_search *search)
{
    const evr_record *mark;
    do
        mark = evr_page_is_writable(request->page) ? evr_mark_search_next(search) : NULL;
    while (mark && request->kind != EVR_RECORD_NONE && mark->kind != request->kind);
    return mark;
}

#endif
