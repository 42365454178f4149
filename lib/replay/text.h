/* The texts of a finding. They are arrays, since they pass from one process to another. */
#ifndef EVR_REPLAY_TEXT_H
#define EVR_REPLAY_TEXT_H

#include "base/buffer.h"
#include "base/error.h"

/* Sets an array of text, escaped and cut to fit. The arguments may point into it. */
#define EVR_SET_TEXT(array, ...) evr_text_set(array, sizeof(array), __VA_ARGS__)
void evr_text_set(char *text, size_t capacity, const char *format, ...) EVR_PRINTF(3, 4);

/* Adds a name to a list such as "a, b", unless it is there or the list is full. */
#define EVR_LIST_NAME(array, name) evr_text_list(array, sizeof(array), name)
void evr_text_list(char *list, size_t capacity, const char *name);

/* Copies text that is already safe. If it does not fit, it ends in "...". */
void evr_text_fit(char *text, size_t capacity, evr_buffer *source);

#endif
