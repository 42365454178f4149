/* Areas of the screen, in cells. */
#ifndef EVR_VIEWER_RECT_H
#define EVR_VIEWER_RECT_H

#include <stdbool.h>

typedef struct rect {
    int x, y, width, height;
} rect;

static inline bool rect_contains(rect area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

static inline rect rect_row(rect area, int line)
{
    return (rect){area.x, area.y + line, area.width, line >= 0 && line < area.height};
}

/* Each cuts a piece off `area`, as much of it as there is, and returns the piece. */
rect rect_take_top(rect *area, int height);
rect rect_take_bottom(rect *area, int height);
rect rect_take_left(rect *area, int width);
rect rect_take_right(rect *area, int width);

static inline int clamp_int(int value, int low, int high)
{
    if (value > high)
        value = high;
    return value < low ? low : value;
}

#endif
