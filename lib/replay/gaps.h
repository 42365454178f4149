/* Gaps: what a replay could not compare, or had to make up. A verdict lists them all. */
#ifndef EVR_REPLAY_GAPS_H
#define EVR_REPLAY_GAPS_H

#include "base/buffer.h"
#include "base/error.h"
#include "evr/session.h"
#include "store/recording.h"
#include "stream/compare.h"

typedef enum evr_gap_kind {
    /* These keep a replay from passing, unless the user allows them. */
    EVR_GAP_CRASH,
    EVR_GAP_HANG,
    EVR_GAP_THREADS,
    EVR_GAP_CHILDREN,
    EVR_GAP_SECOND_COPY,
    EVR_GAP_NEW_READS,
    EVR_GAP_UNUSED_READS,
    EVR_GAP_POLLS,
    EVR_GAP_POSTS,
    EVR_GAP_INPUT_FIELDS,
    EVR_GAP_SCRIPTS,

    /* These are only named. */
    EVR_GAP_FIELDS,
    EVR_GAP_UNLISTED,
    EVR_GAP_ONE_SIDED,
    EVR_GAP_NEW,
    EVR_GAP_IGNORED,
    EVR_GAP_READ_COUNTS,
    EVR_GAP_THREAD_READS,
    EVR_GAP_LATE_POSTS,
    EVR_GAP_PAST_END,
    EVR_GAP_CHANGED,
    EVR_GAP_DRAWING,
    EVR_GAP_TRACKED,
    EVR_GAP_LOOSE,
    EVR_GAP_FORMAT_1,
    EVR_GAP_KINDS
} evr_gap_kind;

typedef uint32_t evr_gap_set; /* a bit for each kind */

/* Not a gap, but allowed in the same way: the replay's writes and packets are real. */
#define EVR_ALLOW_EFFECTS (UINT32_C(1) << 31)

static inline bool evr_gap_is_in(evr_gap_set set, evr_gap_kind kind)
{
    return set >> kind & 1;
}

enum {
    EVR_GAP_DETAIL = 240
};

/* For each kind, what it is about, such as a list of names; or nothing if there is no such gap. */
typedef struct evr_gap_details {
    char of[EVR_GAP_KINDS][EVR_GAP_DETAIL];
} evr_gap_details;

/* Guards the channel's lists of text, which any of the program's threads may add to. */
void evr_gaps_lock(void);
void evr_gaps_unlock(void);

/* Adds an item to that kind's list, unless it is there or the list is full. It takes that lock. */
void evr_gap_list(evr_gap_details *details, evr_gap_kind kind, const char *format, ...)
    EVR_PRINTF(3, 4);

bool evr_gap_is_listed(const evr_gap_details *details, evr_gap_kind kind);

/* Lists the fields that only one side has or compares, for payloads like `expected`'s. Returns
 * whether any is new. */
bool evr_gaps_list_fields(evr_gap_details *details, const evr_comparator *comparator,
                          const evr_record *expected, const evr_plan *plan);

/* The gap `ignored` names what was really left out, since a term may match nothing. This adds the
 * recording's event types, checks and threads that are left out whole. */
void evr_gaps_list_ignored(char list[EVR_GAP_DETAIL], evr_recording *recording,
                           const evr_selection *selection);

/* And this has the comparator add each ignored field in which it finds a difference. */
void evr_gaps_follow_ignored(evr_gap_details *details, evr_comparator *comparator);

/* Whether any of them keeps a replay from passing. */
static inline bool evr_gaps_block(evr_gap_set gaps, evr_gap_set allowed)
{
    return gaps & ~allowed & ((1u << EVR_GAP_FIELDS) - 1);
}

/* Adds the names in a list such as "threads,polls" to the set. */
bool evr_gaps_parse(const char *names, evr_gap_set *set, evr_error *error);

/* "crash, hang, ..." */
void evr_gaps_list_allowable(evr_buffer *out);

const char *evr_gap_name(evr_gap_kind kind);

/* Adds a gap to the verdict, or replaces the one of that kind. `detail` may be empty. */
void evr_verdict_add_gap(evr_verdict *verdict, evr_gap_kind kind, evr_gap_set allowed,
                         const char *detail);

bool evr_verdict_has_gap(const evr_verdict *verdict, evr_gap_kind kind);

/* The first that does not pass, or NULL. */
const evr_gap *evr_verdict_blocking_gap(const evr_verdict *verdict);

/* "not verified: ...", with no newline. */
void evr_gap_describe(evr_buffer *out, const evr_gap *gap);

#endif
