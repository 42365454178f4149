/* The picture file of a screen that differed. */
#ifndef EVR_CONTROL_PICTURE_FILE_H
#define EVR_CONTROL_PICTURE_FILE_H

#include "replay/channel.h"

/* If the finding is of a picture, writes a PNG with the recording's nearest thumbnail on the left
 * and the new frame on the right, and adds its path to the finding and its report. For run.evr that
 * is run.diverged.png, in the temporary folder if it cannot be beside the recording. */
void evr_picture_file_write(const evr_channel *channel, evr_finding *finding);

#endif
