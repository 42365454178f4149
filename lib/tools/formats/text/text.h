/* The text form of a recording (.jsonl): all that replay injects and expects, one record a line. */
#ifndef EVR_FORMATS_TEXT_TEXT_H
#define EVR_FORMATS_TEXT_TEXT_H

#include "base/error.h"
#include "store/recording.h"

#include <stdbool.h>
#include <stdio.h>

/* Builds a recording at `recording_path`, which must not exist. A failure leaves no file there,
   and its message starts with `text_path` and the line. */
bool evr_text_import(const char *text_path, const char *recording_path, evr_error *error);

/* The same from an open stream, which messages call `name`. */
bool evr_text_import_stream(FILE *in, const char *name, const char *recording_path,
                            evr_error *error);

bool evr_text_export(evr_recording *recording, FILE *out, evr_error *error);

#endif
