/* The same program, with fields added, widened, renamed and renumbered inside its containers. */
#define REBUILT
#include "dungeon.c" /* NOLINT(bugprone-suspicious-include) */
