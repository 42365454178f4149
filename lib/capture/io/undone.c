#include "capture/io/undone.h"

#include "capture/take_over.h"

#include <stdlib.h>

static EVR_ARRAY(evr_undone) all; /* by descriptor */

void evr_undone_begin(void)
{
    all.count = 0;
}

evr_undone *evr_undone_find(int file)
{
    const evr_descriptor *descriptor = evr_descriptor_find(file);
    evr_undone *found = descriptor && (size_t)file < all.count ? &all.items[file] : NULL;
    return found && found->generation == descriptor->generation ? found : NULL;
}

evr_undone *evr_undone_of(const evr_call *call, int file)
{
    EVR_KEEP_ERRNO;
    const evr_descriptor *descriptor = evr_descriptor_find(file);
    if (!call->is_replayed || !evr_take_over_is_wanted() || !descriptor ||
        !EVR_ARRAY_RESERVE(&all, (size_t)file + 1))
        return NULL;
    while (all.count <= (size_t)file)
        all.items[all.count++] = (evr_undone){0};
    if (!evr_undone_find(file))
        all.items[file] = (evr_undone){.generation = descriptor->generation};
    return &all.items[file];
}
