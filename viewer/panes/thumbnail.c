#include "viewer/panes/thumbnail.h"

/* A terminal's 256 colours end with a cube of 6 levels to a side, and then 24 greys. */
enum {
    FIRST_OF_CUBE = 16,
    FIRST_GREY = 232,
    GREYS = 24
};

void thumbnail_load(thumbnail *self, evr_recording *recording, uint64_t frame)
{
    evr_picture found;
    if (!evr_recording_thumbnail(recording, frame, &found, &self->frame))
        found = (evr_picture){0};
    self->width = found.width;
    self->height = found.height;
    const uint8_t *at = found.pixels;
    for (uint32_t i = 0; i < found.width * found.height; i++, at += 3)
        self->pixels[i] = (uint32_t)at[0] << 16 | (uint32_t)at[1] << 8 | at[2];
}

static int brightness(const uint8_t rgb[3])
{
    return (3 * rgb[0] + 6 * rgb[1] + rgb[2]) / 10;
}

static uint8_t nearest_colour(const uint8_t rgb[3])
{
    const int grey = clamp_int((brightness(rgb) - 3) / 10, 0, GREYS - 1);
    int cube = 0, cube_error = 0, grey_error = 0;
    for (int i = 0; i < 3; i++) {
        const int level = rgb[i] < 48 ? 0 : clamp_int((rgb[i] - 35) / 40, 1, 5);
        const int off_cube = rgb[i] - (level ? 55 + 40 * level : 0);
        const int off_grey = rgb[i] - (8 + 10 * grey);
        cube = cube * 6 + level;
        cube_error += off_cube * off_cube;
        grey_error += off_grey * off_grey;
    }
    return (uint8_t)(cube_error <= grey_error ? FIRST_OF_CUBE + cube : FIRST_GREY + grey);
}

void thumbnail_draw(const thumbnail *self, grid *screen, rect area)
{
    static const wchar_t shades[] = L" .:-=+*#%@";
    if (area.width < 1 || area.height < 1)
        return;
    uint8_t pixels[EVR_THUMBNAIL_WIDTH * EVR_THUMBNAIL_HEIGHT * 3];
    evr_picture fitted = {(uint32_t)area.width, 2 * (uint32_t)area.height, pixels};
    evr_picture_reduce(&fitted, self->pixels, self->width * sizeof *self->pixels, self->width,
                       self->height);
    for (size_t y = 0; y < fitted.height; y += 2) {
        for (size_t x = 0; x < fitted.width; x++) {
            const uint8_t *top = &pixels[(y * fitted.width + x) * 3];
            const uint8_t *bottom = y + 1 < fitted.height ? top + (size_t)fitted.width * 3 : top;
            const int shade = (brightness(top) + brightness(bottom)) * 10 / 512;
            grid_put(screen, area.x + (int)x, area.y + (int)y / 2, shades[shade],
                     style_of_pixels(nearest_colour(top), nearest_colour(bottom)));
        }
    }
}
