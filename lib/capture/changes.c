#include "capture/changes.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/map.h"
#include "stream/hooks.h"

#include <stdlib.h>

enum {
    LISTED_MAX = 64 /* of each kind; a verdict has room for far fewer */
};

static struct {
    evr_map kinds; /* by subject, a bit for each that it has been told of */
    struct {
        char *subjects[LISTED_MAX];
        size_t count;
    } lists[EVR_OUTSIDE_WRITTEN];
} changes;

void evr_outside_changes_begin(void)
{
    evr_map_clear(&changes.kinds);
    for (size_t kind = 0; kind < EVR_COUNT_OF(changes.lists); kind++)
        while (changes.lists[kind].count)
            free(changes.lists[kind].subjects[--changes.lists[kind].count]);
}

static void say_kind(evr_buffer *text, evr_outside_change kind, const char *words)
{
    for (size_t i = 0; i < changes.lists[kind].count; i++)
        evr_buffer_printf(text, "%s%s%s", text->size ? ", " : "", changes.lists[kind].subjects[i],
                          words);
}

static const char *text_of(evr_buffer *text)
{
    return text->failed ? "out of memory" : evr_buffer_text(text);
}

static void tell_replay(void)
{
    evr_buffer data = {0}, scripts = {0};
    say_kind(&data, EVR_OUTSIDE_MISSING, " is missing");
    say_kind(&data, EVR_OUTSIDE_DIFFERS, " differs");
    say_kind(&data, EVR_OUTSIDE_SERVED, " was served as recorded");
    say_kind(&scripts, EVR_OUTSIDE_SCRIPT, "");
    const evr_supplier *supplier = evr_current_supplier();
    if (supplier)
        supplier->names_changes(text_of(&data), text_of(&scripts));
    evr_buffer_free(&data);
    evr_buffer_free(&scripts);
}

static void unlist(evr_outside_change kind, const char *subject)
{
    char **subjects = changes.lists[kind].subjects;
    size_t *count = &changes.lists[kind].count;
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(subjects[i], subject) != 0)
            continue;
        free(subjects[i]);
        subjects[i] = subjects[--*count];
        tell_replay();
        return;
    }
}

void evr_outside_changed(const char *subject, evr_outside_change change)
{
    EVR_KEEP_ERRNO;
    const uint64_t key = evr_hash_text(subject), known = evr_map_get(&changes.kinds, key);
    if (known >> change & 1 || (change >= EVR_OUTSIDE_SERVED && known >> EVR_OUTSIDE_WRITTEN & 1))
        return;
    (void)evr_map_put(&changes.kinds, key, known | 1u << change);
    if (change == EVR_OUTSIDE_WRITTEN) {
        unlist(EVR_OUTSIDE_SERVED, subject);
        unlist(EVR_OUTSIDE_SCRIPT, subject);
        return;
    }
    char *copy = changes.lists[change].count < LISTED_MAX ? strdup(subject) : NULL;
    if (copy)
        changes.lists[change].subjects[changes.lists[change].count++] = copy;
    tell_replay();
}
