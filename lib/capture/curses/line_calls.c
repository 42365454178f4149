/* The getstr, get_wstr and scanw calls. */
#include "capture/curses/keys.h"

static int get_narrow(evr_call *call, WINDOW *window, char *out, int limit)
{
    wchar_t text[EVR_LINE_MAX + 1];
    if (!window || !out)
        return ERR;
    const int result = evr_curses_take_line(call, window, false, text, limit);
    for (const wchar_t *at = text; (*out++ = (char)*at) != 0;)
        at++;
    return result;
}

static int get_wide(evr_call *call, WINDOW *window, wint_t *out, int limit)
{
    return window && out ? evr_curses_take_line(call, window, true, (wchar_t *)out, limit) : ERR;
}

/* Each call comes in four forms. `rest` is its other parameters, and `passed` their names. */
#define LIST(...) __VA_ARGS__
#define DEFINE_FORMS(name, get, limit, rest, passed)                                               \
    EVR_DEFINE_KEY_CALL(name, (LIST rest), passed, get(&call, EVR_STANDARD_WINDOW, out, limit))    \
    EVR_DEFINE_KEY_CALL(w##name, (WINDOW * window, LIST rest), (window, LIST passed),              \
                        get(&call, window, out, limit))                                            \
    EVR_DEFINE_KEY_CALL(mv##name, (int y, int x, LIST rest), (y, x, LIST passed),                  \
                        get(&call, evr_curses_moved(EVR_STANDARD_WINDOW, y, x), out, limit))       \
    EVR_DEFINE_KEY_CALL(mvw##name, (WINDOW * window, int y, int x, LIST rest),                     \
                        (window, y, x, LIST passed),                                               \
                        get(&call, evr_curses_moved(window, y, x), out, limit))

DEFINE_FORMS(getstr, get_narrow, -1, (char *out), (out))
DEFINE_FORMS(getnstr, get_narrow, limit, (char *out, int limit), (out, limit))
DEFINE_FORMS(get_wstr, get_wide, -1, (wint_t * out), (out))
DEFINE_FORMS(getn_wstr, get_wide, limit, (wint_t * out, int limit), (out, limit))

EVR_WRAPPER(int, vw_scanw, (WINDOW * window, const char *format, va_list places));

static int scan(evr_call *call, WINDOW *window, const char *format, va_list places)
{
    /* The format is the program's, so the compiler has nothing to check. */
    int (*const parse)(const char *, const char *, va_list) = vsscanf;
    char text[EVR_LINE_MAX + 1];
    if (call->is_captured)
        return get_narrow(call, window, text, -1) == ERR ? ERR : parse(text, format, places);
    evr_curses_hand_over_keys();
    return EVR_REAL(vw_scanw)(window, format, places);
}

static int wrapped_vw_scanw(WINDOW *window, const char *format, va_list places)
{
    EVR_CALL(vw_scanw);
    return scan(&call, window, format, places);
}

#define DEFINE_SCAN(name, parameters, window)                                                      \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        va_list places;                                                                            \
        va_start(places, format);                                                                  \
        const int count = scan(&call, window, format, places);                                     \
        va_end(places);                                                                            \
        return count;                                                                              \
    }

DEFINE_SCAN(scanw, (const char *format, ...), EVR_STANDARD_WINDOW)
DEFINE_SCAN(wscanw, (WINDOW * window, const char *format, ...), window)
DEFINE_SCAN(mvscanw, (int y, int x, const char *format, ...),
            evr_curses_moved(EVR_STANDARD_WINDOW, y, x))
DEFINE_SCAN(mvwscanw, (WINDOW * window, int y, int x, const char *format, ...),
            evr_curses_moved(window, y, x))

#define WRAPS_FORMS(name)                                                                          \
    EVR_WRAPS(name) EVR_WRAPS(w##name) EVR_WRAPS(mv##name) EVR_WRAPS(mvw##name)

void evr_capture_curses_lines(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        WRAPS_FORMS(getstr) WRAPS_FORMS(getnstr) WRAPS_FORMS(get_wstr) WRAPS_FORMS(getn_wstr)
        WRAPS_FORMS(scanw) EVR_WRAPS(vw_scanw) EVR_WRAPS_AS(vwscanw, vw_scanw)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
