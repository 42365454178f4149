/* The thumbnails of a captured program's screen. */
#ifndef EVR_STORE_THUMBNAILS_H
#define EVR_STORE_THUMBNAILS_H

#include "store/recording.h"
#include "stream/picture.h"

/* The one whose frame is nearest, and the earlier of two. False if there is none. Its pixels last
 * until the next evr_recording_mark. */
bool evr_recording_thumbnail(evr_recording *recording, uint64_t frame, evr_picture *picture,
                             uint64_t *its_frame);

#endif
