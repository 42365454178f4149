/* scandir, for wrappers that have their own way to read a folder. */
#ifndef EVR_EFFECTS_LISTING_H
#define EVR_EFFECTS_LISTING_H

#include <dirent.h>
#include <stddef.h>

typedef int (*evr_entry_filter)(const struct dirent *entry);
typedef int (*evr_entry_order)(const void *first, const void *second);

/* The bytes of an entry that may be read. */
size_t evr_entry_size(const struct dirent *entry);

int evr_listing_scan(DIR *folder, struct dirent *(*next)(DIR *folder, const void *context),
                     const void *context, struct dirent ***out, evr_entry_filter wants,
                     evr_entry_order order);

#endif
