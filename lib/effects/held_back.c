#include "effects/held_back.h"

#include <string.h>

void evr_held_back_add(evr_held_back *list, evr_held_kind kind, const char *target)
{
    /* The end of a path says most. */
    char text[EVR_HELD_TEXT] = "...";
    const size_t size = strlen(target) + 1;
    const size_t kept = size <= sizeof text ? size : sizeof text - strlen(text);
    memcpy(text + (kept < size ? sizeof text - kept : 0), target + size - kept, kept);

    for (const evr_held_item *item = list->items; item < list->items + EVR_HELD_MAX; item++)
        if (item->kind == kind && strncmp(item->target, text, sizeof text) == 0)
            return;
    const uint32_t index = list->count > EVR_HELD_MAX ? EVR_HELD_MAX : list->count++;
    if (index >= EVR_HELD_MAX)
        return;
    memcpy(list->items[index].target, text, sizeof text);
    list->items[index].kind = kind;
}

const char *evr_held_back_item(const evr_held_back *list, uint32_t index,
                               char target[EVR_HELD_TEXT])
{
    static const char *const words[] = {[EVR_HELD_WRITE] = "write",
                                        [EVR_HELD_DELETE] = "delete",
                                        [EVR_HELD_SEND] = "send",
                                        [EVR_HELD_LISTEN] = "listen",
                                        [EVR_HELD_LOOKUP] = "lookup"};
    const uint32_t kind = index < EVR_HELD_MAX ? list->items[index].kind : 0;
    if (!kind || kind > EVR_HELD_LOOKUP)
        return NULL;
    memcpy(target, list->items[index].target, EVR_HELD_TEXT - 1);
    target[EVR_HELD_TEXT - 1] = 0;
    return words[kind];
}
