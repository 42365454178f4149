/* What the user can press. A key below PRESS_SPECIAL is that Unicode character. */
#ifndef EVR_VIEWER_KEY_H
#define EVR_VIEWER_KEY_H

#include <stdint.h>

#define PRESS_CONTROL(letter) ((letter) - 'A' + 1)

enum {
    PRESS_NONE = 0,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_SPECIAL = 0x110000,
    PRESS_UP = PRESS_SPECIAL,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_CLICK,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN
};

typedef struct press {
    int32_t key;
    int x, y; /* of the mouse */
} press;

#endif
