/* One field, followed through the samples of its check or read. */
#ifndef EVR_ANALYSIS_STATE_SERIES_H
#define EVR_ANALYSIS_STATE_SERIES_H

#include "tools/analysis/monitor.h"
#include "tools/analysis/state/samples.h"

typedef struct evr_series {
    evr_state_key key;
    char *path;
    uint64_t digest; /* of the latest value that it took */

    evr_part place; /* in a struct whose fields never move */
    evr_buffer scratch;
} evr_series;

/* False when memory runs out. The caller frees it either way. */
bool evr_series_init(evr_series *series, evr_state_key key, const char *path);
void evr_series_free(evr_series *series);

/* The field in a sample's value. If memory runs out, the recording fails. */
evr_part evr_series_find(evr_series *series, evr_recording *recording, const evr_part *sample);

/* Takes the field's next value, and returns whether it is a change. To come or to go is one. */
bool evr_series_take(evr_series *series, const evr_part *value);

/* The mark in which a field changed. Its id is 0 for none. */
typedef struct evr_change {
    uint64_t mark;
    uint64_t frame;
    evr_record_kind kind;
} evr_change;

/* The first change after a frame, at whose end the field's digest was `series->digest`. There is
 * none if the monitor cancels. */
evr_change evr_series_next_change(evr_series *series, evr_recording *recording, uint64_t frame,
                                  evr_monitor monitor);
/* The last change before a frame. */
evr_change evr_series_previous_change(evr_series *series, evr_recording *recording, uint64_t frame,
                                      evr_monitor monitor);

#endif
