/* What `evr state` prints. As in reports.h, all arguments are borrowed. */
#ifndef EVR_REPORTS_STATE_H
#define EVR_REPORTS_STATE_H

#include "tools/analysis/filter/filter.h"
#include "tools/formats/page.h"

typedef struct evr_state_request {
    const char *const *fields; /* globs, as in tools/analysis/state/field_names.h */
    size_t field_count;
    evr_range frames; /* the recording has them; a frame's state is that of the last */
    uint64_t limit;   /* the most changes to list for a field; 0 is no limit */
    size_t value_limit;
    evr_monitor monitor;
    bool is_ascii;
    bool as_json;
} evr_state_request;

/* Each fails, having printed nothing, if some field is not there. With no fields, the first prints
 * them all. */
bool evr_report_frame_state(evr_page *page, evr_recording *recording,
                            const evr_state_request *request, evr_error *error);
bool evr_report_changes(evr_page *page, evr_recording *recording, const evr_state_request *request,
                        evr_error *error);

#endif
