/* Pictures of a program's screen: the thumbnails that a recording has, and the frame that differed.
 */
#ifndef EVR_STREAM_PICTURE_H
#define EVR_STREAM_PICTURE_H

#include "stream/record.h"

enum {
    EVR_THUMBNAIL_WIDTH = 128,
    EVR_THUMBNAIL_HEIGHT = 96,
    EVR_PICTURE_WIDTH = 640,
    EVR_PICTURE_HEIGHT = 480
};

/* Rows from the top, with a byte each of red, green and blue for every pixel. */
typedef struct evr_picture {
    uint32_t width, height;
    uint8_t *pixels; /* borrowed */
} evr_picture;

/* Fills in a picture whose size says how much room it has, and lowers that size to fit. */
typedef bool (*evr_painter)(evr_picture *picture);

/* The same from pixels that are each 0xXXRRGGBB, with `pitch` bytes from one row to the next. */
void evr_picture_reduce(evr_picture *picture, const void *pixels, size_t pitch, uint32_t width,
                        uint32_t height);

/* These two borrow the pixels. The second is false if the record's size is not that of its data. */
evr_record evr_thumbnail_of(const evr_picture *picture);
bool evr_picture_of(const evr_record *thumbnail, evr_picture *picture);

#endif
