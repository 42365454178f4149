/* The sorts of row that the user has hidden as noise. Unlike a filter, this leaves all other rows,
 * and what happened inside a hidden one. */
#ifndef EVR_VIEWER_FLOW_HIDDEN_H
#define EVR_VIEWER_FLOW_HIDDEN_H

#include "store/rows.h"
#include "stream/record.h"

enum {
    HIDDEN_SORTS_MAX = 32
};

/* A type of event, with its deliveries and calls; the checks, reads, zones or jobs of one name; or
 * all marks of another kind. */
typedef struct row_sort {
    evr_record_kind kind;
    uint32_t id; /* of the type or name, or 0 */
} row_sort;

/* Zero hides nothing. */
typedef struct hidden_set {
    row_sort sorts[HIDDEN_SORTS_MAX]; /* the latest last */
    size_t count;
} hidden_set;

static inline row_sort sort_of_record(const evr_record *record)
{
    if (record->event)
        return (row_sort){EVR_RECORD_EVENT, record->event->type->id};
    const bool goes_by_name = record->kind == EVR_RECORD_CHECK || record->kind == EVR_RECORD_READ ||
                              record->kind == EVR_RECORD_ZONE || record->kind == EVR_RECORD_JOB;
    return (row_sort){record->kind, goes_by_name ? record->name : 0};
}

static inline bool hidden_set_has(const hidden_set *hidden, const evr_record *record)
{
    for (size_t i = 0; i < hidden->count; i++) {
        const row_sort sort = sort_of_record(record);
        if (hidden->sorts[i].kind == sort.kind && hidden->sorts[i].id == sort.id)
            return true;
    }
    return false;
}

#endif
