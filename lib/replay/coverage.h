/* For evr test --coverage: the types that the program registers and the handlers that it
 * subscribes, and which of them the recording reaches. Lean and text recordings hold no
 * registrations, so the program itself lists them, in the channel. */
#ifndef EVR_REPLAY_COVERAGE_H
#define EVR_REPLAY_COVERAGE_H

#include "stream/hooks.h"

enum {
    EVR_COVERAGE_NAMES_MAX = 4096
};

typedef struct evr_coverage_entry {
    _Atomic uint64_t key;  /* 0 in a free slot */
    _Atomic uint32_t text; /* 0 until it is written; then one more than its offset */
    /* 0 if it never ran while the replay was comparing. Otherwise one more than the number of
     * frames that must match for it to count, unless the whole replay does. */
    _Atomic uint32_t reached;
} evr_coverage_entry;

/* An entry's text is one of these bytes, and then its name and its site, each with a terminator. */
typedef enum evr_coverage_kind {
    EVR_COVERAGE_TYPE,
    EVR_COVERAGE_HANDLER,
    EVR_COVERAGE_KINDS
} evr_coverage_kind;

typedef struct evr_coverage_table {
    _Atomic uint32_t count, text_size;
    atomic_bool overflowed;  /* some names are not in it */
    atomic_bool is_past_end; /* of the recording, or it may be */
    evr_coverage_entry entries[2 * EVR_COVERAGE_NAMES_MAX];
    char text[384 << 10];
} evr_coverage_table;

/* A replay's hooks, with the table kept as well. A replay without coverage pays nothing for it. */
extern const evr_hook_table evr_coverage_hooks;

#endif
