/* A recording's thumbnail, drawn with two pixels to a cell. */
#ifndef EVR_VIEWER_PANES_THUMBNAIL_H
#define EVR_VIEWER_PANES_THUMBNAIL_H

#include "store/thumbnails.h"
#include "viewer/screen/grid.h"

/* Zero is none. */
typedef struct thumbnail {
    uint32_t width, height;
    uint64_t frame;
    uint32_t pixels[EVR_THUMBNAIL_WIDTH * EVR_THUMBNAIL_HEIGHT];
} thumbnail;

/* The one that is nearest to that frame. */
void thumbnail_load(thumbnail *self, evr_recording *recording, uint64_t frame);

/* As large as fits, with its proportions. */
void thumbnail_draw(const thumbnail *self, grid *screen, rect area);

#endif
