/* The lines of text that are not yet written, because a line of reads among them may still grow.
 *
 * Where the recorder splits a name's reads into marks depends on timing, so the text joins them
 * into groups. All reads of a poll or clock between two swaps are one group, at the place of the
 * first. Reads of a value are one group for as long as nothing comes between them. A group keeps
 * its results apart from the other text, and its line is put in at the flush. */
#ifndef EVR_FORMATS_TEXT_PENDING_H
#define EVR_FORMATS_TEXT_PENDING_H

#include "base/map.h"
#include "stream/runs.h"
#include "tools/formats/text/write_value.h"

typedef struct text_read_group {
    size_t offset; /* of its line, in `text` */
    evr_reading first;
    evr_buffer opening; /* its line, up to the results */
    evr_json json;      /* writes the opening; `buffer` is valid until the next group starts */
    uint32_t depth;
    EVR_ARRAY(evr_read_run) runs;
} text_read_group;

/* Zero is empty. Other lines are added to `text`. */
typedef struct text_pending {
    evr_buffer text;
    EVR_ARRAY(text_read_group) groups;
    evr_map newest; /* the number of the latest group, from 1, by thread, name and kind */
} text_pending;

/* The group that this mark continues, or NULL. */
text_read_group *text_pending_find_group(text_pending *pending, const evr_record *mark);

/* Starts a group at the end of the text, for the caller to write its opening. NULL when memory runs
 * out. */
text_read_group *text_pending_start_group(text_pending *pending, const evr_record *mark,
                                          uint32_t depth);

/* Adds the results of a mark. False when memory runs out. */
bool text_group_extend(text_read_group *group, const evr_record *mark);

/* Writes everything and empties `pending`. False when memory ran out at any point. */
bool text_pending_flush(text_pending *pending, FILE *out);
void text_pending_free(text_pending *pending);

#endif
