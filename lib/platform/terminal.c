/* A program that dies leaves the terminal as it was using it. The line modes and file flags can be
 * saved beforehand and put back. What the program changed with escape sequences cannot be read, so
 * each of the usual settings is returned to its default. A background job leaves the terminal
 * alone, since it then belongs to someone else. */
#include "platform/terminal.h"

#include "base/buffer.h"
#include "base/own_calls.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaving the alternate screen moves the cursor to where it was on entry, which is wrong if the
 * program never entered it. Entering first makes the whole harmless on either screen. */
static const char screen_reset[] = "\033[?1049h"
                                   "\033[r" /* scroll the whole screen */
                                   "\033[?1049l"
                                   "\033[0m\033(B"              /* plain text */
                                   "\033[?25h\033[?7h"          /* cursor and wrapping on */
                                   "\033[?1l\033>"              /* ordinary keys */
                                   "\033[?1000;1002;1003;1006l" /* no mouse reports */
                                   "\033[?1004;2004l";          /* no focus or paste reports */

static bool is_in_background(int descriptor)
{
    const pid_t foreground = tcgetpgrp(descriptor);
    /* A debugger that dies leaves the terminal to a group that no longer exists. */
    return foreground > 0 && foreground != getpgrp() && !kill(-foreground, 0);
}

evr_terminal_state evr_terminal_save(void)
{
    static const int candidates[] = {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO};
    for (size_t i = 0; i < EVR_COUNT_OF(candidates); i++) {
        evr_terminal_state state = {.saved = true, .descriptor = candidates[i]};
        state.file_flags = fcntl(state.descriptor, F_GETFL);
        if (!tcgetattr(state.descriptor, &state.modes) && !is_in_background(state.descriptor))
            return state;
    }
    return (evr_terminal_state){0};
}

static bool modes_differ(const struct termios *a, const struct termios *b)
{
    return a->c_iflag != b->c_iflag || a->c_oflag != b->c_oflag || a->c_lflag != b->c_lflag ||
           memcmp(a->c_cc, b->c_cc, sizeof a->c_cc) != 0;
}

static bool stdout_is_a_pipe(void)
{
    struct stat found;
    return !fstat(STDOUT_FILENO, &found) && S_ISFIFO(found.st_mode);
}

static void restore_modes_and_screen(const evr_terminal_state *state)
{
    struct termios now;
    const bool changed = !tcgetattr(state->descriptor, &now) && modes_differ(&now, &state->modes);
    fcntl(state->descriptor, F_SETFL, state->file_flags);
    /* Keys that were meant for the program must not reach the shell. */
    if (changed)
        tcsetattr(state->descriptor, TCSAFLUSH, &state->modes);
    const char *kind = getenv("TERM");
    if ((changed || state->descriptor == STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0)
        dprintf(state->descriptor, "%s", screen_reset);
}

void evr_terminal_restore(const evr_terminal_state *state, bool abrupt)
{
    EVR_OWN_CALLS;
    /* At the other end of a pipe there may be a pager, whose changes these are. */
    if (!state->saved || is_in_background(state->descriptor) || (!abrupt && stdout_is_a_pipe()))
        return;
    /* Taking the terminal back from another process group would otherwise stop us with SIGTTOU. */
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTTOU);
    sigprocmask(SIG_BLOCK, &stops, &before);
    tcsetpgrp(state->descriptor, getpgrp());
    restore_modes_and_screen(state);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
