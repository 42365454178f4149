/* The screen, the keyboard and the pace of a game that someone watches. None of it is logic, so a
 * game played here replays headless. */
#ifndef BREAKOUT_TERMINAL_H
#define BREAKOUT_TERMINAL_H

#include "scene.h"

/* False when there is no terminal. */
bool terminal_open(void);
void terminal_close(void);

void terminal_read_keys(evr_bus *bus);
void terminal_draw(const scene *view);

/* Sleeps for the rest of the frame. After Ctrl-C it puts the screen back and ends the process. */
void terminal_wait(void);

#endif
