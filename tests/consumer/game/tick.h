#ifndef TICK_H
#define TICK_H

#include <evr.h>

struct Tick {
    long number;
};
EVR_DESCRIBE(Tick, number);

#endif
