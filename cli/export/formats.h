/* The formats of `evr export` that other tools read. Each streams to `out`, and stops at the first
 * write error, which it leaves in the stream. */
#ifndef EVR_CLI_EXPORT_FORMATS_H
#define EVR_CLI_EXPORT_FORMATS_H

#include "tools/analysis/filter/filter.h"

#include <stdio.h>

typedef struct evr_export {
    evr_recording *recording;
    evr_filter *filter;
    evr_monitor monitor;
    FILE *out;
} evr_export;

/* Damage that reading met is left in evr_recording_error, whatever these return. */
bool evr_export_ndjson(const evr_export *request, evr_error *error);
bool evr_export_csv(const evr_export *request, evr_error *error);
bool evr_export_perfetto(const evr_export *request, evr_error *error);
bool evr_export_dot(const evr_export *request, evr_error *error);

#endif
