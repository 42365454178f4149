/* Undoing what a program did to the terminal that it shared with us. */
#ifndef EVR_PLATFORM_TERMINAL_H
#define EVR_PLATFORM_TERMINAL_H

#include <stdbool.h>
#include <termios.h>

/* Zero is no terminal. */
typedef struct evr_terminal_state {
    bool saved;
    int descriptor;
    int file_flags;
    struct termios modes;
} evr_terminal_state;

evr_terminal_state evr_terminal_save(void);

/* `abrupt` says that the program had no chance to restore the terminal itself. */
void evr_terminal_restore(const evr_terminal_state *state, bool abrupt);

#endif
