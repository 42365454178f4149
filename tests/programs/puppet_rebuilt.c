/* Another build of the same program, which ignores one more field. */
#define REBUILT
#include "puppet.c" /* NOLINT(bugprone-suspicious-include) */
