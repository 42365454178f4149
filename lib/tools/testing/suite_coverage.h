/* What a whole suite covers: the names from all its replays, and which of them any one reached. */
#ifndef EVR_TESTING_SUITE_COVERAGE_H
#define EVR_TESTING_SUITE_COVERAGE_H

#include "base/map.h"
#include "replay/channel.h"
#include "tools/formats/json.h"

typedef struct evr_covered_name {
    evr_coverage_kind kind;
    char *name, *site; /* not escaped; a type's site is empty */
    bool reached;
} evr_covered_name;

/* Zero is empty. */
typedef struct evr_suite_coverage {
    EVR_ARRAY(evr_covered_name) names;
    evr_map places;  /* from an entry's key to one more than its index */
    bool overflowed; /* some replay had more names than its channel holds */
} evr_suite_coverage;

void evr_suite_coverage_free(evr_suite_coverage *self);

/* Adds a replay that has finished. False when memory runs out. */
bool evr_suite_coverage_add(evr_suite_coverage *self, const evr_channel *channel,
                            const evr_finding *finding);

/* Call it after the last addition, so that the order does not depend on which replay ended first.
 */
void evr_suite_coverage_sort(evr_suite_coverage *self);

/* The totals, and what was not reached. The text is safe on a terminal. */
void evr_suite_coverage_describe(const evr_suite_coverage *self, evr_buffer *out);
void evr_suite_coverage_write_json(const evr_suite_coverage *self, evr_json *json, const char *key);

#endif
