/* A file's status as text, which can be read in a dump, and is the same on every processor. */
#ifndef EVR_CAPTURE_FILES_STATUS_H
#define EVR_CAPTURE_FILES_STATUS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    EVR_STATUS_TEXT = 400
};

const char *evr_status_print(const struct stat *of, char text[EVR_STATUS_TEXT]);

/* Any text can be parsed. */
void evr_status_parse(const char *text, struct stat *out);

/* A text about a file that the run itself wrote ends with the number of that writing. */
void evr_writing_append(uint64_t writing, char *text, size_t capacity);
uint64_t evr_writing_parse(const char *text);

#endif
