/* The same program with SDL alone. */
#define UNMARKED
#include "sdl_queue.c" /* NOLINT(bugprone-suspicious-include) */
