/* The program's ncurses, narrow or wide. evr does not link with it, so what it calls is looked up.
 */
#ifndef EVR_CAPTURE_CURSES_LIBRARY_H
#define EVR_CAPTURE_CURSES_LIBRARY_H

#include "base/compiler.h"
#include "capture/call.h"

/* A window's members are part of the library's binary interface, and no call tells all of them. */
#define NCURSES_OPAQUE 0
#define NCURSES_NOMACROS
#undef NCURSES_WIDECHAR
#define NCURSES_WIDECHAR 1
#include <curses.h>

/* clang-format off */
#define EVR_CURSES_NEEDED(X) \
    X(beep) X(cbreak) X(def_prog_mode) X(echo) X(erasechar) X(flushinp) X(is_wintouched) \
    X(killchar) X(newterm) X(nocbreak) X(noecho) X(pair_content) X(resizeterm) X(ungetch) \
    X(is_linetouched) X(wnoutrefresh) X(waddch) X(wgetch) X(winchnstr) X(wmove) X(wrefresh) \
    X(def_shell_mode) X(doupdate) X(endwin) X(halfdelay) X(isendwin) X(raw) X(reset_shell_mode)
/* The narrow library, or an old one, lacks some of these. The last few come without the rest. */
#define EVR_CURSES_OTHERS(X) \
    X(extended_pair_content) X(waddnwstr) X(wget_wch) X(win_wchnstr) X(define_key) \
    X(tigetnum) X(use_env) X(use_tioctl)
/* clang-format on */

/* In a replay: the descriptors that the library was given, in place of the program's. */
typedef struct evr_curses_stand_in {
    int input, output, real_input, real_output;
    bool has_this_description; /* the recorded one is that of the terminal that is there now */
} evr_curses_stand_in;

typedef struct evr_curses_library {
#define EVR_CURSES_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    EVR_CURSES_NEEDED(EVR_CURSES_MEMBER)
    EVR_CURSES_OTHERS(EVR_CURSES_MEMBER)
    /* The list of the folders that hold descriptions of terminals. */
    void (*_nc_first_db)(int *state, int *offset);
    const char *(*_nc_next_db)(int *state, int *offset);
    WINDOW **standard_window, **next_screen, **present_screen;

    /* The modes that the program has set, which the library does not tell. */
    bool echoes, reads_lines, is_raw, maps_return, hides_cursor;
    int half_delay; /* in tenths of a second, or 0 */

    bool is_painted; /* its screen is a replay's, and shows only through painter.h */
    evr_curses_stand_in stand_in;
} evr_curses_library;

extern EVR_HIDDEN evr_curses_library evr_curses;

/* False unless the process has version 6 of ncurses. It may still have the part for terminfo. */
bool evr_curses_find(void);

/* Each of these redirects one family of calls. */
void evr_capture_terminfo(bool has_curses);
void evr_capture_curses_modes(void);
void evr_capture_curses_screens(void);
void evr_capture_curses_keys(void);
void evr_capture_curses_lines(void);

#endif
