#ifndef BREAKOUT_OPTIONS_H
#define BREAKOUT_OPTIONS_H

#include "bugs.h"

#include <stdbool.h>

typedef struct options {
    bool headless;
    bool bot;
    bool log;
    long frames; /* 0 for no limit */
    bug bug;
} options;

/* Exits after --help or a mistake. */
options options_parse(int count, char **arguments);

#endif
