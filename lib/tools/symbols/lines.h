/* Finding the line and the function of an address, in the files on this machine. */
#ifndef EVR_SYMBOLS_LINES_H
#define EVR_SYMBOLS_LINES_H

#include "stream/stack.h"

/* The text is not escaped, is NULL if it is not known, and lasts until the next call. */
typedef struct evr_code_place {
    const char *function; /* as the linker spells it; for inlined code, the function around it */
    const char *file;     /* relative to where it was compiled, if it lies there */
    int line;
} evr_code_place;

/* It uses only files that have the address's build id. Code that was inlined from a system header
 * has the line that called it. One thread may call this at a time. */
evr_code_place evr_code_place_find(const evr_code_address *address);

/* An evr_site_finder. */
evr_site_detail evr_say_code_place(evr_buffer *out, const evr_code_address *address);

/* An evr_stack_namer. */
void evr_name_frames(evr_buffer *out, const evr_code_address *address,
                     const evr_stack_frame *frame);

#endif
