/* The old and the new value of a write, as text that shows how they differ. */
#ifndef EVR_CONTROL_BLAME_VALUES_H
#define EVR_CONTROL_BLAME_VALUES_H

#include "blame/log.h"

/* `value` is one of the write's two. `layout` is NULL if they are text already. */
void evr_blame_print_value(evr_buffer *out, const evr_layout *layout, const evr_blame_write *write,
                           const uint8_t *value);

#endif
