/* What a captured program was showing at the cursor. It comes from the recording, with no replay.
 */
#ifndef EVR_VIEWER_PANES_SHOWN_H
#define EVR_VIEWER_PANES_SHOWN_H

#include "stream/screen.h"
#include "viewer/panes/thumbnail.h"

/* Zero is empty. */
typedef struct shown_screen {
    bool is_loaded;
    uint64_t frame, mark, version; /* that it was loaded for */
    evr_screen text;
    thumbnail picture; /* if there is no text */
} shown_screen;

#endif
