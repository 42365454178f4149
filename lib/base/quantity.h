/* Numbers as people type and read them. Each parser takes the whole text or fails: no sign, no
 * spaces, no overflow. */
#ifndef EVR_BASE_QUANTITY_H
#define EVR_BASE_QUANTITY_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

bool evr_parse_count(const char *text, uint64_t *count);
bool evr_parse_real(const char *text, double *real);

/* 4096, 500K, 1.5G, 64MB or 64MiB. K is 1024. */
bool evr_parse_size(const char *text, uint64_t *bytes);

/* Reads a number with a unit (ns, us, ms, s, m or h), such as "1.5ms". Only 0 needs no unit. */
bool evr_parse_duration_with_unit(const char *text, int64_t *duration_ns);

/* With ns, us, ms, s, m or h; a bare number is seconds. The result fits an int64_t. */
bool evr_parse_duration_ns(const char *text, uint64_t *duration_ns);

/* "12,345" */
void evr_say_count(evr_buffer *out, uint64_t count);
/* "1 event", "12,345 events" */
void evr_say_counted(evr_buffer *out, uint64_t count, const char *noun);
void evr_say_counted_after(evr_buffer *out, const char *before, uint64_t count, const char *noun);

#endif
