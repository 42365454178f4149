/* Finding the field that a path names in a checked struct, as it is now. */
#ifndef EVR_BLAME_FIELD_H
#define EVR_BLAME_FIELD_H

#include "blame/log.h"

/* Zero is empty. It is large, and is meant to be used again. */
typedef struct evr_found_field {
    evr_blame_problem problem;
    bool exists;
    bool has_no_place; /* see evr_blame_log; a list's element may be known for that while absent */
    evr_blame_target target;
    evr_leaf leaves[EVR_BLAME_PARTS_MAX];
    evr_buffer text; /* its whole value, if it has no place */
    evr_buffer wire, path;
} evr_found_field;

/* Whether the path may lead into a value of that layout. It is quick. */
bool evr_field_may_be_in(const evr_layout *layout, const char *path);

/* `path` is as types/walk.h has it, and is empty for the whole struct. */
void evr_field_find(evr_found_field *found, const evr_layout *layout, const void *native,
                    const char *path);

/* Gives the log the layout of the values of a field that has a place. */
void evr_field_save_layout(const evr_found_field *found, evr_blame_log *log);

/* Makes the wire form of the field's value, unless its memory cannot be read. It is safe in a
 * signal handler, for one thread at a time. */
bool evr_field_read(const evr_blame_target *target, uint8_t value[EVR_BLAME_VALUE_BYTES]);

/* The same for a field with no place, as it was when it was found. */
void evr_field_read_text(evr_found_field *found, uint8_t value[EVR_BLAME_VALUE_BYTES]);

/* Where in the target a byte of its value is. */
uint32_t evr_field_offset_of(const evr_blame_target *target, uint32_t value_offset);

#endif
