/* Moving between text and recordings in a test. */
#ifndef EVR_TESTS_TEXTS_H
#define EVR_TESTS_TEXTS_H

#include "tools/formats/text/text.h"

/* The caller frees the text. */
char *export_text(const char *recording_path);

/* The new recording's path, or NULL with `error` filled. Messages call the text "t.jsonl". */
const char *import_text(const char *text, size_t size, evr_error *error);

#endif
