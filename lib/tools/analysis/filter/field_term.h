/* A filter term about payload fields, resolved once for each type to leaves and bounds. */
#ifndef EVR_ANALYSIS_FILTER_FIELD_TERM_H
#define EVR_ANALYSIS_FILTER_FIELD_TERM_H

#include "store/rows.h"
#include "stream/term.h"
#include "tools/analysis/suggestion.h"

/* One choice, for one leaf. A long double holds every 64-bit integer and every double exactly. */
typedef struct evr_field_test {
    const evr_leaf *leaf;
    const evr_choice *choice;
    const char *key; /* the term's; its first `key_size` bytes may choose among elements */
    size_t key_size;
    uint32_t first_element;
    uint32_t end_element;
    long double low;
    long double high;
} evr_field_test;

/* Zero is a type that does not have the field. */
typedef struct evr_field_binding {
    bool has_field;
    bool looks_inside; /* some test is of a leaf in a container */
    EVR_ARRAY(evr_field_test) tests;
} evr_field_binding;

/* Choices that mean nothing for a leaf get no test. False when memory runs out; either way the
 * caller frees `tests.items`. */
bool evr_field_bind(const evr_term_syntax *term, const char *key, const evr_layout *layout,
                    evr_field_binding *binding);

bool evr_field_has_test(const evr_field_binding *binding, const evr_choice *choice);

/* A payload that lacks the field, or the element that the term names, fails even with `!=`. */
bool evr_field_passes(const evr_term_syntax *term, const evr_field_binding *binding,
                      const evr_layout *layout, evr_bytes wire);

/* The first leaf that a key names, stored or not, or NULL. */
const evr_leaf *evr_field_named(const char *key, const evr_layout *layout);

/* Fails with why a choice means nothing for a leaf. */
bool evr_field_refuse(const evr_leaf *leaf, const evr_choice *choice, evr_error *error);

#endif
