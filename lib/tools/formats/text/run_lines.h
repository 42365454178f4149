/* The first and last lines of the text form, which say what run it was and how that ended. */
#ifndef EVR_FORMATS_TEXT_RUN_LINES_H
#define EVR_FORMATS_TEXT_RUN_LINES_H

#include "store/builder.h"
#include "store/recording.h"
#include "tools/formats/json.h"
#include "tools/formats/text/line.h"

typedef struct text_header {
    uint32_t format;
    bool lean, captured;
    /* Only a crash on another thread needs these two, so only then does the text have them. */
    char build_id[129];
    int64_t duration_ns;
} text_header;

typedef struct text_threads {
    bool has_lines;   /* the text has side streams or posts */
    bool is_left_out; /* threads in no stream made events or checks */
} text_threads;

/* These add to a line that is open. */
void text_write_header(evr_json *json, const evr_run *run);
void text_write_ending(evr_json *json, evr_recording *recording, text_threads threads);

/* Takes that member of the last line. */
bool text_read_stack(const text_line *line, evr_builder *builder);

/* These take all of the line's members. */
bool text_read_header(text_line *line, text_header *header);
bool text_read_ending(const text_line *line, evr_ending *ending, evr_truncation *truncation);

#endif
