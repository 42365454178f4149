/* The lines of text that are not yet written, because a read among them may still grow.
 *
 * Where the recorder splits a name's reads into marks depends on timing. The text joins them: all
 * of a segment's reads of a poll or clock stand at the place of the first, and reads of a value
 * stand together when nothing comes between them. */
#ifndef EVR_FORMATS_TEXT_WRITE_READS_H
#define EVR_FORMATS_TEXT_WRITE_READS_H

#include "base/map.h"
#include "stream/runs.h"
#include "tools/formats/text/words.h"

#include <stdio.h>

typedef struct text_series {
    size_t offset; /* of its line, in the held text */
    evr_record first;
    evr_buffer opening; /* of its line, up to the results */
    uint32_t depth;
    EVR_ARRAY(evr_read_run) runs;
} text_series;

/* Zero is empty. Other lines are added to `text`. */
typedef struct text_held {
    evr_buffer text;
    EVR_ARRAY(text_series) series;
    evr_map newest; /* by read key, from 1 */
} text_held;

/* The series that this mark continues, or NULL. */
text_series *text_held_find(text_held *held, const evr_record *mark);

/* Starts a series at the end of the text. NULL when memory runs out. */
text_series *text_held_start(text_held *held, const evr_record *mark, uint32_t depth);
bool text_series_extend(text_series *series, const evr_record *mark);

/* Writes everything and empties `held`. False when memory ran out at any point. */
bool text_held_flush(text_held *held, FILE *out);
void text_held_free(text_held *held);

/* What every line at a depth starts and ends with. */
void text_line_begin(evr_buffer *out, uint32_t depth, const char *verb);
void text_line_end(evr_buffer *out, uint32_t depth);

#endif
