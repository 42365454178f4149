/* Opening a file or a folder in a captured call. */
#ifndef EVR_CAPTURE_FILES_OPENING_H
#define EVR_CAPTURE_FILES_OPENING_H

#include "capture/call.h"

#include <stdio.h>
#include <sys/types.h>

#define EVR_WRITE_FAULT_READ "write fault"

typedef struct evr_opening {
    int at;
    const char *path;
    int flags;
    mode_t mode;
    /* Makes the program's own call, and gives the descriptor or -1. A replay does not need it. */
    int (*open_live)(struct evr_opening *self);
    /* If not NULL, it takes a served descriptor, and gives the one that the program will use. */
    int (*adopt)(struct evr_opening *self, int served);
    const void *argument; /* for those functions */
    void *opened;         /* from them, such as a stream */
    bool was_served;
} evr_opening;

/* False for a path that other wrappers see to, such as a device's, or that is not the program's. */
bool evr_opens_file(const char *path);

/* Gives the descriptor, or -1 with errno. */
int evr_open_captured(evr_call *call, evr_opening *opening);

typedef int evr_openat_function(int at, const char *path, int flags, ...);
typedef FILE *evr_fopen_function(const char *path, const char *mode);

/* The same for those two functions. */
int evr_openat_captured(evr_call *call, evr_openat_function *live, int at, const char *path,
                        int flags, mode_t mode);
FILE *evr_fopen_captured(evr_call *call, evr_fopen_function *live, const char *path,
                         const char *mode);

/* The program has gone back to the start of a snapshot, so it is due a new one. */
void evr_snapshot_again(evr_call *call, int descriptor, const char *name);

#endif
