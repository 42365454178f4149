/* All the ways in which a second run differs from a first, summed up by what they are about. Where
 * a diff stops at the first difference, this goes through both recordings to their ends. */
#ifndef EVR_ANALYSIS_CHANGES_CHANGES_H
#define EVR_ANALYSIS_CHANGES_CHANGES_H

#include "base/map.h"
#include "store/recording.h"
#include "tools/analysis/monitor.h"

enum {
    EVR_OLD,
    EVR_NEW
};

typedef enum evr_change_noun {
    EVR_NOUN_INPUT,
    EVR_NOUN_READ,
    EVR_NOUN_EVENT,
    EVR_NOUN_CHECK,
    EVR_NOUN_HANDLER,
    EVR_NOUN_JOB,
    EVR_NOUN_RECEIPT,
    EVR_NOUN_DELIVERY,
    EVR_NOUN_CANCEL,
    EVR_NOUN_DELAY,
    EVR_NOUN_DISPATCH,
    EVR_NOUN_FRAME /* or a turn: its order, or a lean one's digests */
} evr_change_noun;

typedef enum evr_change_kind {
    /* Of values. */
    EVR_CHANGE_VALUE,
    EVR_CHANGE_MISSING, /* a frame has fewer of them */
    EVR_CHANGE_EXTRA,

    /* Of structure. With a field, they are about that. */
    EVR_CHANGE_ADDED,
    EVR_CHANGE_GONE,
    EVR_CHANGE_RENAMED,
    EVR_CHANGE_REDESCRIBED /* another kind of field, or one that is now ignored */
} evr_change_kind;

/* All text is escaped. */
typedef struct evr_summed_change {
    evr_change_kind kind;
    evr_change_noun noun;
    evr_buffer name;
    evr_buffer field;  /* may be empty; "bricks[*].hits" stands for every brick */
    evr_buffer stream; /* "thread ai", "job path" for all of that name, or empty for the logic */
    uint64_t count;    /* of records; 0 for a change to a description */
    uint64_t first_frame;
    uint64_t first_key; /* of the job that it was first in */
    bool has_key;
    size_t serial;        /* in the order in which they were found */
    evr_buffer values[2]; /* at the first of them, where there are any */
    bool hides_values; /* a compared field is gone or retyped, so a change to it would not show */
} evr_summed_change;

/* How often each run had one type, check, handler or read. */
typedef struct evr_change_total {
    evr_change_noun noun;
    evr_buffer name; /* with its stream */
    uint64_t counts[2];
} evr_change_total;

/* Zero is empty. */
typedef struct evr_changes {
    evr_run runs[2];                   /* without their setups' text */
    EVR_ARRAY(evr_summed_change) list; /* by first frame */
    evr_map places;                    /* in `list`, while it is being made */
    EVR_ARRAY(evr_change_total) totals;
    uint64_t digested_events[2]; /* of a lean run, up to the old one's last frame */
    evr_buffer screens;          /* lines with the first text screens that differ, side by side */
    const char *not_compared;    /* or NULL */
    bool lacks_memory;
} evr_changes;

typedef struct evr_changes_options {
    bool loose;
    const char *ignore; /* stream/ignore.h; may be NULL */
    evr_monitor monitor;
} evr_changes_options;

/* The caller frees `changes` either way. Being cancelled is the error EVR_ERROR_STATE. */
bool evr_changes_find(evr_changes *changes, evr_recording *const recordings[2],
                      const evr_changes_options *options, evr_error *error);
bool evr_changes_find_in_files(evr_changes *changes, const char *old_path, const char *new_path,
                               const evr_changes_options *options, evr_error *error);
void evr_changes_free(evr_changes *changes);

static inline bool evr_change_is_of_structure(const evr_summed_change *change)
{
    return change->kind >= EVR_CHANGE_ADDED;
}

/* A scenario is a text recording that lists only inputs, and so expects nothing. */
static inline bool evr_run_is_scenario(const evr_run *run)
{
    return run->setup.untimed && run->ending.kind == EVR_END_NONE && !run->calls && !run->checks;
}

static inline bool evr_changes_end_alike(const evr_changes *changes)
{
    const evr_ending before = changes->runs[EVR_OLD].ending, after = changes->runs[EVR_NEW].ending;
    return before.kind == after.kind && before.code == after.code;
}

/* In wording.c. Lines have two spaces of indentation, and are safe for a terminal. */
const char *evr_change_noun_name(evr_change_noun noun);
const char *evr_change_kind_name(evr_change_kind kind);
void evr_change_describe(evr_buffer *out, const evr_summed_change *change);
void evr_changes_describe(evr_buffer *out, const evr_changes *changes);

#endif
