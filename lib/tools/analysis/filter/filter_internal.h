/* A filter's insides. Text is parsed (term.c) and then resolved against the recording once
 * (build.c, names.c, field_term.c): a glob becomes a flag for each id, a number becomes a range,
 * and a field becomes tests on each type's leaves. Matching an event (filter.c) then only looks
 * things up. An id that is new in a live recording is resolved when it is first met. Terms
 * about checks and reads are in state_terms.c. */
#ifndef EVR_ANALYSIS_FILTER_FILTER_INTERNAL_H
#define EVR_ANALYSIS_FILTER_FILTER_INTERNAL_H

#include "base/map.h"
#include "tools/analysis/filter/field_term.h"
#include "tools/analysis/filter/filter.h"

/* The order matters: code tells the groups apart by comparing keys. */
typedef enum evr_key {
    EVR_KEY_TYPE,
    /* Names. */
    EVR_KEY_HANDLER,
    EVR_KEY_CAUSE_HANDLER,
    EVR_KEY_BUS,
    EVR_KEY_SOURCE,
    EVR_KEY_CHECK,
    EVR_KEY_READ,
    EVR_KEY_SITE,
    /* Words. */
    EVR_KEY_KIND,
    EVR_KEY_OUTCOME,
    /* Numbers. */
    EVR_KEY_ID,
    EVR_KEY_CAUSE_EVENT,
    EVR_KEY_FRAME,
    EVR_KEY_THREAD,
    /* Durations. */
    EVR_KEY_TIME,
    EVR_KEY_DURATION,
    EVR_KEY_WAIT,
    EVR_KEY_FIELD
} evr_key;

/* Which arrays are in use depends on the key. */
typedef struct evr_term {
    evr_key key;
    evr_term_syntax syntax;
    EVR_ARRAY(evr_range) ranges; /* words, numbers and durations: what the choices allow */
    EVR_ARRAY(bool) matches;     /* types, names and threads' names, by id */
    EVR_ARRAY(evr_field_binding) bindings; /* fields, by type id */

    bool on_events, on_state; /* for a field, both may be set */
    EVR_ARRAY(evr_field_binding) sample_bindings;
    evr_map sample_places; /* from a name and a type to an index in those, plus 1 */
} evr_term;

typedef struct evr_state_terms evr_state_terms;

struct evr_filter {
    evr_recording *recording;
    evr_term terms[EVR_FILTER_TERMS_MAX];
    size_t term_count;
    bool picks_calls; /* it has a handler term, so duration terms are about calls */
    bool needs_call;  /* an event with no calls cannot match */
    evr_error warning;

    bool picks_events;
    bool needs_events;
    uint64_t state_terms;   /* a bit for each that is `on_state` */
    uint64_t frame_terms;   /* those of them that an event's frame must meet, and not the event */
    evr_state_terms *state; /* NULL if there are none */
};

/* Whether a choice is a name, for a key that takes numbers too. */
bool evr_choice_names_thread(evr_key key, const evr_choice *choice);

/* Resolves the names and types that the recording has gained. False when memory runs out. */
bool evr_term_resolve_new(evr_term *term, evr_recording *recording);

static inline void evr_filter_resolve_new(evr_filter *filter, evr_term *term)
{
    if (!evr_term_resolve_new(term, filter->recording))
        evr_error_set(&filter->warning, EVR_ERROR_MEMORY, "out of memory, so events were missed");
}

static inline bool evr_term_name_passes(evr_filter *filter, evr_term *term, uint32_t id)
{
    if (id >= term->matches.count)
        evr_filter_resolve_new(filter, term);
    return id < term->matches.count && term->matches.items[id] != term->syntax.negated;
}

/* Fails if a term names what the recording does not have. */
bool evr_term_check_names(const evr_filter *filter, const evr_term *term, evr_error *error);

/* "type", "handler" and so on; NULL for EVR_KEY_FIELD. */
const char *evr_key_name(evr_key key);

/* Whether the recording has that id, of a type or of a name as the key needs. */
bool evr_key_has_id(evr_recording *recording, evr_key key, size_t id);

/* What an id is called, if it is of the sort that the key is about; otherwise NULL. */
const char *evr_key_name_of_id(evr_recording *recording, evr_key key, uint32_t id);

/* A type of event that the filter's type terms allow, or NULL. */
const evr_layout *evr_filter_allowed_type(const evr_filter *filter, evr_type_id id);

/* Whether a field term makes sense for some check or read. If not, `error` is filled only if one of
 * them has the field. */
bool evr_state_term_check(evr_recording *recording, const evr_term *term, evr_error *error);

/* NULL when memory runs out. */
evr_state_terms *evr_state_terms_create(evr_filter *filter);
void evr_state_terms_destroy(evr_state_terms *terms);

/* Whether each of the wanted terms is met by some check or read in the frame. */
bool evr_state_terms_frame(evr_state_terms *terms, uint64_t frame, uint64_t wanted);

/* Whether a sample meets the terms that are about it, and its frame meets the rest. */
bool evr_state_terms_sample(evr_state_terms *terms, const evr_record *mark,
                            const evr_samples *sample);
/* The same for any of a mark's samples. */
bool evr_state_terms_mark(evr_state_terms *terms, const evr_record *mark);

#endif
