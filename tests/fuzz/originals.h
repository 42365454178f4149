/* Real recordings of the specimen program, to damage. Each is made when it is first wanted. */
#ifndef EVR_TESTS_ORIGINALS_H
#define EVR_TESTS_ORIGINALS_H

#include "base/buffer.h"
#include "tests/fuzz/require.h"

typedef enum form {
    FORM_FULL,
    FORM_LEAN,
    FORM_PLAIN_LEAN, /* a copy whose cells SQL can edit */
    FORM_CRASHED,    /* with its log and ring */
    FORMS
} form;

static inline bool form_is_lean(form which)
{
    return which == FORM_LEAN || which == FORM_PLAIN_LEAN;
}

typedef enum part {
    PART_FILE,
    PART_LOG,
    PART_RING,
    PARTS
} part;

/* Empty for a part that the form lacks. */
evr_bytes original(form which, part piece);
evr_bytes original_text(form which);

/* Makes a fresh copy of all parts at a path that is always the same, and returns it. */
const char *original_copy(form which);

void part_read(const char *path, part piece, evr_buffer *into);
void part_write(const char *path, part piece, evr_bytes bytes);

#endif
