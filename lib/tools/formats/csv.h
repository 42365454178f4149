/* Untrusted text as a CSV cell. */
#ifndef EVR_FORMATS_CSV_H
#define EVR_FORMATS_CSV_H

#include "base/buffer.h"

/* Quoted when it must be. Line ends and tabs are kept; other controls and invalid UTF-8 are spelt
 * as base/escape.h spells them. Text that a spreadsheet would take for a formula gets an apostrophe
 * in front. Empty text is "", and NULL data is an empty cell. */
void evr_csv_add_text(evr_buffer *out, evr_bytes text);

#endif
