/* Removing a folder when this process has ended, however it ends. */
#ifndef EVR_PLATFORM_SWEEPER_H
#define EVR_PLATFORM_SWEEPER_H

#include <stdbool.h>

/* Starts a process for that, which is not this one's child and has none of its descriptors. A
 * failure leaves its cause in errno. */
bool evr_sweeper_start(const char *folder);

#endif
