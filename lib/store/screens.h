/* The text screen that a captured program showed at some point of its recording. */
#ifndef EVR_STORE_SCREENS_H
#define EVR_STORE_SCREENS_H

#include "store/recording.h"
#include "stream/screen.h"

/* As of that mark of the frame, or of its end for UINT64_MAX. False, with no screen, if there had
 * been none by then. */
bool evr_recording_screen(evr_recording *recording, uint64_t frame, uint64_t last_mark,
                          evr_screen *screen);

#endif
