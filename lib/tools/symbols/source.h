/* The source files that a stack names. */
#ifndef EVR_SYMBOLS_SOURCE_H
#define EVR_SYMBOLS_SOURCE_H

#include "stream/stack.h"

/* Adds "FILE:LINE", with the file in the folder where it was compiled, if it is there. */
void evr_source_add_site(evr_buffer *out, const evr_stack_frame *frame);

/* Adds the text of the frame's line, or of one that is `offset` lines on, escaped and with tabs as
 * spaces. False if there is no such line, or the file has been changed since `until_unix_ns`,
 * unless that is 0. */
bool evr_source_add_line(evr_buffer *out, const evr_stack_frame *frame, int offset,
                         int64_t until_unix_ns);

#endif
