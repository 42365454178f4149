/* The numbers in checks and reads as a timeline's counters, each written only when it changes. */
#ifndef EVR_FORMATS_EXPORT_COUNTERS_H
#define EVR_FORMATS_EXPORT_COUNTERS_H

#include "base/map.h"
#include "tools/analysis/state/samples.h"

/* Each is a track, and Perfetto grows slow with many more. */
#define EVR_COUNTERS_MAX 1000
#define EVR_COUNTERS_WARNING                                                                       \
    "only the first " EVR_LINE_TEXT_(EVR_COUNTERS_MAX) " fields of the state became counters; "    \
                                                       "--of checks exports them all"

/* Set the first three members, and leave the rest zero. */
typedef struct evr_counters {
    evr_recording *recording;
    /* The number is finite, and is not a bool. */
    void (*write)(void *context, const evr_record *mark, const char *name, evr_kind kind,
                  uint64_t bits);
    void *context;
    bool has_left_out;

    const evr_record *mark;
    evr_state_key key;
    evr_samples samples;
    evr_buffer path, name;
    evr_map values; /* by a hash of the key and the path: the digest that was last written */
} evr_counters;

/* If memory runs out, the recording fails. */
void evr_counters_add(evr_counters *counters, const evr_record *mark);
void evr_counters_free(evr_counters *counters);

#endif
