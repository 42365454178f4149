#include "effects/listing.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

size_t evr_entry_size(const struct dirent *entry)
{
    return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}

int evr_listing_scan(DIR *folder, struct dirent *(*next)(DIR *folder, const void *context),
                     const void *context, struct dirent ***out, evr_entry_filter wants,
                     evr_entry_order order)
{
    struct dirent **entries = NULL;
    size_t count = 0;
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = next(folder, context));) {
        if (wants && !wants(entry))
            continue;
        struct dirent **longer = realloc(entries, (count + 1) * sizeof *entries);
        struct dirent *copy = longer ? malloc(sizeof *copy) : NULL;
        entries = longer ? longer : entries;
        whole = copy;
        if (copy)
            entries[count++] = memcpy(copy, entry, evr_entry_size(entry));
    }
    if (!whole) {
        while (count)
            free(entries[--count]);
        free(entries);
        return -1;
    }
    if (order && count)
        qsort(entries, count, sizeof *entries, order);
    *out = entries;
    return (int)count;
}
