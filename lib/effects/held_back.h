/* The list of what a replay kept from the outside. It lies in memory that the program's forks
 * share, and the program may have written anywhere in it. */
#ifndef EVR_EFFECTS_HELD_BACK_H
#define EVR_EFFECTS_HELD_BACK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum evr_held_kind {
    EVR_HELD_WRITE = 1,
    EVR_HELD_DELETE,
    EVR_HELD_SEND,
    EVR_HELD_LISTEN,
    EVR_HELD_LOOKUP
} evr_held_kind;

enum {
    EVR_HELD_MAX = 12,
    EVR_HELD_TEXT = 200
};

typedef struct evr_held_item {
    _Atomic uint32_t kind;      /* 0 until the target is whole */
    char target[EVR_HELD_TEXT]; /* a path or an address; not escaped */
} evr_held_item;

typedef struct evr_held_back {
    _Atomic uint32_t count; /* more than EVR_HELD_MAX if some are not listed */
    atomic_bool has_files;  /* the private folder is in use */
    atomic_bool has_child;  /* whose effects are refused, and so not listed */
    evr_held_item items[EVR_HELD_MAX];
} evr_held_back;

/* Lists it once. It is safe in a signal handler. */
void evr_held_back_add(evr_held_back *list, evr_held_kind kind, const char *target);

/* Gives the word for that item's kind, and its target; or NULL if there is no such item. */
const char *evr_held_back_item(const evr_held_back *list, uint32_t index,
                               char target[EVR_HELD_TEXT]);

#endif
