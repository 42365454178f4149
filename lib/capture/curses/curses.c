#include "capture/curses/library.h"
#include "capture/families.h"

void evr_capture_curses(void)
{
    const bool has_curses = evr_curses_find();
    if (evr_curses.tigetnum && evr_curses.use_env)
        evr_capture_terminfo(has_curses);
    if (!has_curses)
        return;
    evr_capture_curses_modes();
    evr_capture_curses_screens();
    evr_capture_curses_keys();
    evr_capture_curses_lines();
}
