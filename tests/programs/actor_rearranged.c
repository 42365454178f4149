/* The same program with its struct's fields in another order, and its code on other lines. */
#define REARRANGED
#include "actor.c" /* NOLINT(bugprone-suspicious-include) */
