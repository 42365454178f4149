/* Taking keys and lines for a captured call. The library only ever gives a key: refreshing, echoing
 * and editing are done here, and so in the same way in a replay. */
#ifndef EVR_CAPTURE_CURSES_KEYS_H
#define EVR_CAPTURE_CURSES_KEYS_H

#include "capture/curses/library.h"

enum {
    EVR_LINE_MAX = 2047
};

/* A key is a character; ERR; or one of the library's KEY_ codes, negated. */

/* As wgetch, or wget_wch if `is_wide`. */
int evr_curses_take_key(evr_call *call, WINDOW *window, bool is_wide);

/* As wgetnstr, with at most EVR_LINE_MAX characters and a terminator. */
int evr_curses_take_line(evr_call *call, WINDOW *window, bool is_wide, wchar_t *text, int limit);

/* As ungetch. */
bool evr_curses_put_back(int key);

/* Forgets the keys that were put back, or gives them to the library for a call of its own. */
void evr_curses_drop_keys(void);
void evr_curses_hand_over_keys(void);

static inline int evr_key_of_code(int code)
{
    return code >= KEY_MIN ? -code : code;
}

static inline int evr_code_of_key(int key)
{
    return key < ERR ? -key : key;
}

#define EVR_STANDARD_WINDOW (*evr_curses.standard_window)

/* NULL if the cursor cannot go there. */
static inline WINDOW *evr_curses_moved(WINDOW *window, int y, int x)
{
    return evr_curses.wmove(window, y, x) == OK ? window : NULL;
}

/* A wrapper that gives `captured` if its call is. */
#define EVR_DEFINE_KEY_CALL(name, parameters, arguments, captured)                                 \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (call.is_captured)                                                                      \
            return captured;                                                                       \
        evr_curses_hand_over_keys();                                                               \
        return EVR_REAL_WITH(name, arguments);                                                     \
    }

#endif
