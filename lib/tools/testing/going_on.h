/* What a replay that keeps going finds after its first divergence. */
#ifndef EVR_TESTING_GOING_ON_H
#define EVR_TESTING_GOING_ON_H

#include "tools/analysis/changes/changes.h"
#include "tools/formats/json.h"
#include "tools/testing/test_case.h"

/* Zero is empty. */
typedef struct evr_going_on {
    bool went_on;
    evr_finding ending; /* of the rerun that followed the divergence */
    bool has_changes;
    evr_changes changes;
    evr_error error; /* why it has none, or EVR_OK */
} evr_going_on;

/* Has the launch keep going. If it is not to be recorded anyway, that is done to `*scratch`, a
 * temporary file which the caller removes. */
bool evr_going_on_prepare(const evr_test_case *test, evr_launch_options *launch,
                          const char **scratch, evr_error *error);

/* Finishes any launch, and returns its verdict, which is the divergence if it went on past one.
 * That lasts as long as the launch. */
const evr_finding *evr_first_finding(evr_launch *launch);

/* For a launch that was prepared as above. */
void evr_going_on_collect(evr_going_on *self, const evr_test_case *test, evr_launch *launch);
void evr_going_on_free(evr_going_on *self);

/* Lines to follow the verdict's report. */
void evr_going_on_describe(const evr_going_on *self, evr_buffer *out);

/* Adds "then" and "changes" to the open object, where it has them. */
void evr_going_on_write_json(const evr_going_on *self, evr_json *json);

#endif
