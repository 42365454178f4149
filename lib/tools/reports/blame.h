/* What `evr blame` prints. */
#ifndef EVR_REPORTS_BLAME_H
#define EVR_REPORTS_BLAME_H

#include "tools/control/blame.h"
#include "tools/formats/page.h"

void evr_report_blame(evr_page *page, const evr_blame *blame, bool as_json);

#endif
