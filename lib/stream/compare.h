/* The comparator: which records count as a program's behaviour, and whether two of them agree.
 *
 * A replay holds a live stream to a recorded one, and `evr diff` holds one recorded stream to
 * another. Each takes from both streams the records that evr_is_compared accepts, and passes them
 * here in pairs. Names are compared by their text, and payloads field by field. Times, sites, a
 * file's ids and the results of reads play no part.
 *
 * Three things are the caller's. It leaves out what the selection does (stream/selection.h). It
 * translates the `event_id` of a DELIVER or CANCEL, so that one
 * event has the same number on both sides. And a READ from a file stands for `read.count` reads,
 * each of which is compared. */
#ifndef EVR_STREAM_COMPARE_H
#define EVR_STREAM_COMPARE_H

#include "stream/selection.h"
#include "types/difference.h"

typedef struct evr_comparator {
    uint32_t kinds; /* a bit for each kind that is compared */
    bool loose;
    bool compares_posts; /* which even a lean recording has */
    /* The text form leaves out ignored fields. */
    bool expected_lacks_ignored;
    bool is_of_format_1;
    const evr_selection *selection; /* the caller sets it */
    /* If the caller sets it, this is told of each field that differs but is ignored. */
    void (*on_ignored)(void *context, evr_subject subject, const char *field);
    void *context;
} evr_comparator;

/* Only what that format stores is compared, and with `lean`, what a lean recording does. */
evr_comparator evr_comparator_for(evr_strictness strictness, uint32_t format, bool lean);

/* An input is not: a replay injects it. */
static inline bool evr_is_compared(const evr_comparator *comparator, const evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT && evr_event_comes_by_inbox(record->event_kind))
        return record->event_kind == EVR_EVENT_POSTED && comparator->compares_posts;
    if (!(comparator->kinds >> record->kind & 1) || record->span == EVR_SPAN_ZONE)
        return false;
    /* Destroying a bus drops what waits on it, which is not behaviour. Format 1 cannot tell that
     * from other cancels. */
    if (record->kind == EVR_RECORD_CANCEL)
        return !record->posting.with_bus || comparator->is_of_format_1;
    return record->kind != EVR_RECORD_READ || evr_read_is_counted(record->read_kind);
}

/* Format 1 has a checked string only up to its first zero byte, and the live one goes on. */
bool evr_compares_only_prefix(const evr_comparator *comparator, const evr_plan *plan);

typedef enum evr_agreement {
    EVR_AGREE,
    EVR_DIFFER, /* they are not the same thing */
    EVR_DIFFER_IN_FIELDS,
    EVR_DIFFER_IN_DIGESTS,
    EVR_NO_MEMORY_TO_COMPARE
} evr_agreement;

static inline bool evr_digests_agree(const evr_comparator *comparator, evr_digests a, evr_digests b)
{
    return a.events == b.events && (comparator->loose || a.calls == b.calls);
}

/* Whether it opens or closes a span, and holds no values: then corresponding is agreeing. */
static inline bool evr_record_is_only_span(const evr_record *record)
{
    return record->span != EVR_SPAN_NONE && record->kind != EVR_RECORD_EVENT;
}

/* Whether two records are of the same sort, such as two calls or two ends of swaps. */
static inline bool evr_records_are_alike(const evr_record *a, const evr_record *b)
{
    return a->kind == b->kind && (a->kind != EVR_RECORD_END || a->span == b->span);
}

_Static_assert(offsetof(evr_record, names) == 4 * sizeof(uint32_t),
               "a record starts with its kind, span, outcome and variant, and no padding");

static inline bool evr_types_correspond(const evr_type_info *expected, const evr_type_info *actual)
{
    return expected->name_hash == actual->name_hash ||
           evr_layout_was_named(actual->layout, expected->layout->name);
}

/* Whether they are the same thing, whatever values they hold. */
static inline bool evr_records_correspond(const evr_record *a, const evr_record *b)
{
    if (memcmp(a, b, offsetof(evr_record, names)) != 0 ||
        evr_name_hash(a->names.bus) != evr_name_hash(b->names.bus) ||
        evr_name_hash(a->names.name) != evr_name_hash(b->names.name) ||
        evr_name_hash(a->names.source) != evr_name_hash(b->names.source))
        return false;
    if (a->kind == EVR_RECORD_END)
        return a->span != EVR_SPAN_SWAP || a->left == b->left;
    if ((a->kind == EVR_RECORD_DELIVER || a->kind == EVR_RECORD_CANCEL) &&
        a->event_id != b->event_id)
        return false;
    if (a->kind == EVR_RECORD_CANCEL && a->posting.ticket_age && b->posting.ticket_age &&
        a->posting.ticket_age != b->posting.ticket_age)
        return false;
    if (a->kind >= EVR_RECORD_DELAY && a->number != b->number)
        return false;
    if (!a->type || !b->type)
        return a->type == b->type;
    /* A check is known by its own name, so its struct may be renamed. */
    return a->names.name || evr_types_correspond(a->type, b->type);
}

evr_agreement evr_compare_values(const evr_comparator *comparator, const evr_record *expected,
                                 const evr_record *actual, evr_plan **plan);

/* Both records have their `names`, and their payloads are in `data`. `plan` is the caller's place
 * for the plan of `actual`'s type, which starts as NULL. It is made or replaced here as needed, and
 * the caller destroys it in the end. */
static inline evr_agreement evr_compare(const evr_comparator *comparator,
                                        const evr_record *expected, const evr_record *actual,
                                        evr_plan **plan)
{
    if (!evr_records_correspond(expected, actual))
        return EVR_DIFFER;
    if (evr_record_is_only_span(expected))
        return EVR_AGREE;
    return evr_compare_values(comparator, expected, actual, plan);
}

/* Whether the pair takes part, for a payload like `expected`'s. */
bool evr_compares_field(const evr_comparator *comparator, const evr_record *expected,
                        const evr_plan *plan, const evr_pair *pair);

/* Whether `actual` has values in that field to which the recording has no counterpart. */
bool evr_field_is_new(const evr_comparator *comparator, const evr_record *expected,
                      const evr_pair *pair);

/* As evr_plan_compare, for the fields that take part. */
bool evr_each_difference(const evr_comparator *comparator, const evr_record *expected,
                         const evr_plan *plan, evr_bytes actual, evr_difference_visitor visit,
                         void *context);

bool evr_payloads_differ(const evr_comparator *comparator, const evr_record *expected,
                         const evr_plan *plan, evr_bytes actual);

/* Returns how many there are, and stores the first `capacity`. */
size_t evr_list_differences(const evr_comparator *comparator, const evr_record *expected,
                            const evr_plan *plan, evr_bytes actual, evr_difference *differences,
                            size_t capacity);

/* Brings such a place up to date for these two types. False when memory runs out. */
bool evr_plan_update(evr_plan **plan, const evr_type_info *expected, const evr_type_info *actual);

#endif
