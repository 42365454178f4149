/* The C library's streams reach the kernel through tables of functions, and not through imports. */
#ifndef EVR_INTERCEPT_STDIO_TABLES_H
#define EVR_INTERCEPT_STDIO_TABLES_H

#include "intercept/imports.h"

#include <stdio.h>

/* As evr_intercept, for such functions as _IO_file_read. It applies to every stream that has a
 * descriptor, whoever uses it. Only one table may have each name. */
void evr_intercept_stdio(const evr_interception *table, size_t count);

/* Visits each open stream, in the order in which exit flushes them. */
void evr_visit_streams(void (*visit)(FILE *stream));

/* For a replacement: the return address of the call by which the program entered the C library. */
const void *evr_caller_of_libc(void);

#endif
