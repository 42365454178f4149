/* Having the kernel refuse the effects that no wrapper sees: a child's, or a raw system call's. */
#ifndef EVR_EFFECTS_LANDLOCK_H
#define EVR_EFFECTS_LANDLOCK_H

#include <stddef.h>
#include <stdint.h>

/* Binds the calling thread, and the threads and processes that it starts from now on. They may
 * still write to those files and folders, of which any may be NULL; to devices, inherited files and
 * the output of coverage tools and sanitizers; and they may connect to `port` unless it is 0. It
 * does as much of that as the kernel can, which may be nothing. */
void evr_landlock_restrict(const char *const *writable, size_t count, uint16_t port);

#endif
