/* The file through which `evr blame` and the replayed program talk. The command fills in the
 * question, and names the file in the channel's request. The program keeps the newest writes there,
 * so they outlive it. */
#ifndef EVR_BLAME_LOG_H
#define EVR_BLAME_LOG_H

#include "base/error.h"
#include "types/members.h"

#include <stdatomic.h>

enum {
    EVR_BLAME_TEXT = 512,
    EVR_BLAME_VALUE_BYTES = 1024,
    EVR_BLAME_STACK_BYTES = 3072,
    EVR_BLAME_PARTS_MAX = 64,
    EVR_BLAME_LAYOUT_BYTES = 32 << 10
};

/* A leaf of the field, which has several if it is a struct. */
typedef struct evr_blame_part {
    uint32_t offset; /* from the target's start */
    uint32_t size;   /* in the wire form */
    evr_bit_place bits;
    bool is_text;
} evr_blame_part;

/* Where the field lies. */
typedef struct evr_blame_target {
    uint64_t start; /* 0 if that is not known */
    uint64_t owner; /* on a stack: the function whose frame holds it */
    uint32_t span, value_size, part_count;
    evr_blame_part parts[EVR_BLAME_PARTS_MAX];
} evr_blame_target;

typedef enum evr_blame_problem {
    EVR_BLAME_FINE,
    EVR_BLAME_AMBIGUOUS, /* `other_check` has such a field too */
    EVR_BLAME_BY_VALUE,  /* it is an EVR_CHECK */
    EVR_BLAME_COMPUTED,  /* a getter makes it */
    EVR_BLAME_NOT_STORED,
    EVR_BLAME_UNREADABLE /* the system refuses the call that reads it */
} evr_blame_problem;

typedef struct evr_blame_write {
    uint64_t frame, event;
    uint64_t times;         /* more than 1 if it was repeated, and changed nothing */
    uint32_t handler, type; /* in the channel's names */
    uint32_t holder, name;  /* of its side stream, as in evr_progress */
    uint64_t key;
    bool is_on_logic_thread;
    bool has_old;
    bool is_early; /* the field had yet to be checked at this address */
    uint8_t old[EVR_BLAME_VALUE_BYTES], new[EVR_BLAME_VALUE_BYTES];
    char stack[EVR_BLAME_STACK_BYTES]; /* empty if only the change was seen, and not the write */
} evr_blame_write;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct evr_blame_log {
    /* The question. */
    char field[EVR_BLAME_TEXT];
    uint64_t first_frame;
    uint32_t capacity; /* of `writes` */
    bool wants_watchpoint;
    /* If the command has set `target`, that is watched from the start, wherever the field is. */
    bool is_pinned;
    /* One more than the frame in which the field ceased to be, for the last time; or 0. A pinned
     * run is told this, and any other finds it out. */
    uint64_t lost_frame;
    atomic_bool is_closed;

    /* The answer. */
    evr_blame_target target;
    uint32_t focus; /* the target's last byte to have changed */
    evr_blame_problem problem;
    char check[EVR_BLAME_TEXT], other_check[EVR_BLAME_TEXT], check_site[EVR_BLAME_TEXT];
    bool is_qualified; /* `field` begins with the check's name */
    int32_t refusal;   /* an errno, if there is no watchpoint */
    bool is_found;     /* some check has had it */
    bool is_at_target; /* the last check found it there */
    bool is_copy;      /* its last life on the stack had only one check */
    bool has_no_place; /* it is not of fixed size, so values are text, and writes are not seen */
    bool is_partly_watched;
    uint64_t placed_frame; /* one more than that in which it was first checked at the target */
    bool has_moved;
    bool is_overdue;        /* a frame has gone by without it in a check */
    uint64_t checked_count; /* `count`, when it was last known to be there */
    uint32_t layout_size;
    uint8_t layout[EVR_BLAME_LAYOUT_BYTES]; /* saved, of the values */
    _Atomic uint64_t count;                 /* of all writes, each at its number % `capacity` */
    evr_blame_write writes[];
} evr_blame_log;

static inline size_t evr_blame_log_size(uint32_t capacity)
{
    return sizeof(evr_blame_log) + capacity * sizeof(evr_blame_write);
}

/* For the program, which keeps it for the rest of its life. NULL after a failure. */
evr_blame_log *evr_blame_log_map(const char *path, evr_error *error);

#endif
