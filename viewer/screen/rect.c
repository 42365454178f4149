#include "viewer/screen/rect.h"

rect rect_take_top(rect *area, int height)
{
    const rect piece = {area->x, area->y, area->width, clamp_int(height, 0, area->height)};
    area->y += piece.height;
    area->height -= piece.height;
    return piece;
}

rect rect_take_bottom(rect *area, int height)
{
    height = clamp_int(height, 0, area->height);
    area->height -= height;
    return (rect){area->x, area->y + area->height, area->width, height};
}

rect rect_take_left(rect *area, int width)
{
    const rect piece = {area->x, area->y, clamp_int(width, 0, area->width), area->height};
    area->x += piece.width;
    area->width -= piece.width;
    return piece;
}

rect rect_take_right(rect *area, int width)
{
    width = clamp_int(width, 0, area->width);
    area->width -= width;
    return (rect){area->x + area->width, area->y, width, area->height};
}
