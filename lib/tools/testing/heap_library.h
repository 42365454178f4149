/* The shared library that is built from lib/tools/heap. The command carries it, so that there is
 * no file to install or to find. */
#ifndef EVR_TESTING_HEAP_LIBRARY_H
#define EVR_TESTING_HEAP_LIBRARY_H

#include "base/error.h"

typedef struct evr_heap_library {
    int descriptor;
    char *settings[2]; /* NAME=VALUE, with which a program loads it until it is closed */
} evr_heap_library;

bool evr_heap_library_open(evr_heap_library *self, evr_error *error);
void evr_heap_library_close(evr_heap_library *self);

#endif
