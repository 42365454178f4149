#ifndef EVR_BENCH_MEMORY_H
#define EVR_BENCH_MEMORY_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getrusage would count the parent's memory, from before the exec. */
static inline uint64_t peak_bytes(void)
{
    char line[256];
    uint64_t kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kibibytes = strtoull(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return kibibytes * 1024;
}

#endif
