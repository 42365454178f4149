/* What a recording says of a file that was opened. */
#ifndef EVR_CAPTURE_FILES_FACTS_H
#define EVR_CAPTURE_FILES_FACTS_H

#include "base/buffer.h"

#include <fcntl.h>

typedef enum evr_file_kind {
    EVR_FILE_STREAM, /* a named pipe, or a link to a device */
    EVR_FILE_LIVE,   /* like /dev/null, or the kernel's and of no use to another process */
    EVR_FILE_FOLDER,
    EVR_FILE_EMPTY,
    EVR_FILE_UNREAD,   /* it is open only for writing; `number` is its size */
    EVR_FILE_STORED,   /* for this and the rest, `number` is its hash */
    EVR_FILE_SNAPSHOT, /* the kernel's, and stored */
    EVR_FILE_HASHED
} evr_file_kind;

typedef struct evr_file_facts {
    evr_file_kind kind;
    uint64_t writing; /* if the run itself wrote it: see open_files.h */
    uint64_t number;
    int descriptor;
} evr_file_facts;

enum {
    EVR_FACTS_TEXT = 96
};

/* Looks at a file that has just been opened, and loads what is to be stored of it. */
evr_file_facts evr_file_facts_find(int descriptor, int flags, evr_buffer *contents);

/* "stored 0x3fa2 as 3", in `text`. Any text can be parsed. */
const char *evr_file_facts_print(evr_file_facts facts, char text[EVR_FACTS_TEXT]);
evr_file_facts evr_file_facts_parse(const char *text);

/* Where programs keep their saves and settings. */
bool evr_is_hidden_in_home(const char *path);

static inline bool evr_flags_write(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY && !(flags & O_PATH);
}

#endif
