/* Replaying to find the writes to a field of a checked struct. */
#ifndef EVR_CONTROL_BLAME_H
#define EVR_CONTROL_BLAME_H

#include "store/recording.h"
#include "tools/control/checkpoints.h"

enum {
    EVR_BLAME_LIMIT_MAX = 10000
};

typedef struct evr_blame_options {
    evr_launch_options launch; /* of a plain replay */
    const char *field;
    uint64_t frame; /* the last one; UINT64_MAX for as far as the replay gets */
    uint32_t limit; /* how many writes to keep, from 1 to the most */
    bool without_watchpoint;
    const char *passed; /* the summary of a divergence that `launch` ignores; or NULL */
    /* Those of a replay of the same recording, and its divergence; either may be NULL. With them a
     * long run is replayed only from as far back as it takes to find a write. */
    const evr_checkpoints *checkpoints;
    const evr_finding *divergence;
    /* It is called many times a second, and false cancels. */
    bool (*goes_on)(void *context, uint64_t frame, uint64_t frames);
    void *context;
} evr_blame_options;

/* Its text is escaped, and is empty where it does not apply. */
typedef struct evr_write {
    uint64_t frame, event;
    uint64_t times;
    bool is_early;   /* before the field was first checked there, so it may be something else's */
    bool is_late;    /* after it was last checked there, which leaves the same doubt */
    bool is_changed; /* false if it wrote the value that was there */
    char *field; /* NULL unless it is to another field that differs too; without its check's name */
    char *old, *new;
    char *handler, *type;
    char *thread; /* unless it is the logic thread */
    char *stack;  /* named: see stream/stack.h */
} evr_write;

/* Zero is empty. */
typedef struct evr_blame {
    evr_buffer field; /* its full name, escaped */
    uint64_t frame;   /* up to which it went */
    bool has_watchpoint;
    bool has_older; /* there may be more writes than these */
    bool has_verdict, differs_in_field;
    evr_finding finding; /* if the replay came to a verdict on the way */
    /* Newest first. Those to other fields follow the field's own in the last frame. */
    EVR_ARRAY(evr_write) writes;
    evr_buffer notes; /* lines, escaped, on what the list may lack */
} evr_blame;

/* Fails with EVR_ERROR_NOT_FOUND if no check has the field, and EVR_ERROR_STATE if it is cancelled.
 * Free the result either way. */
bool evr_blame_find(evr_blame *blame, evr_recording *recording, const evr_blame_options *options,
                    evr_error *error);
void evr_blame_free(evr_blame *blame);

typedef struct evr_blame_cause {
    evr_finding first; /* the plain replay's verdict */
    evr_finding field; /* the divergence in a checked field, which may be the same */
    char ignore[EVR_IGNORE_TEXT_MAX];
} evr_blame_cause;

/* Sets the options to follow the first checked field that differs, even if something else differs
 * earlier in its frame. They then point into `cause`. `known` is the plain replay's verdict, or
 * NULL. */
bool evr_blame_choose_field(evr_blame_options *options, evr_blame_cause *cause,
                            const evr_finding *known, evr_recording *recording, evr_error *error);

/* "state.ball.dy up to frame 143, where it is 49 and was recorded as 48" */
void evr_blame_say_heading(evr_buffer *out, const evr_blame *blame);

/* "-48 -> 49" */
void evr_write_say_change(evr_buffer *out, const evr_write *write);

/* "in on_tick handling #12 Tick" */
void evr_write_say_place(evr_buffer *out, const evr_write *write);

#endif
