/* How a run ended, and what else is known of it only then. */
#ifndef EVR_STORE_ENDING_H
#define EVR_STORE_ENDING_H

#include "base/buffer.h"

/* Recordings store the numbers of both enums. */

typedef enum evr_end_kind {
    EVR_END_NONE,   /* still running, never found out, or a scenario that does not say */
    EVR_END_EXIT,   /* `code` is the exit status */
    EVR_END_STOP,   /* the program ended the session by a call */
    EVR_END_SIGNAL, /* `code` is the signal */
    EVR_END_DEATH,  /* the process went away, and nobody saw how */
    EVR_END_SAVED   /* this is a copy that was saved while the program ran on */
} evr_end_kind;

typedef enum evr_run_flag {
    /* Which thread exited or crashed. With neither, that is not known. */
    EVR_ENDED_ON_LOGIC_THREAD = 1 << 0,
    EVR_ENDED_ON_OTHER_THREAD = 1 << 1,
    EVR_ENDED_IN_READ = 1 << 2,           /* the logic thread was inside a read's expression */
    EVR_ENDED_IN_SIGNAL_HANDLER = 1 << 3, /* an exit */
    /* The last frame, or with no frames the last silence, had lasted a quarter of a second and ten
     * times any earlier one. */
    EVR_ENDED_STALLED = 1 << 4,
    EVR_ENDED_WITH_THE_BUG = 1 << 5, /* the status or signal is a failure that shrink kept */
    EVR_ENDED_WITH_THREADS = 1 << 6, /* the program may have had other threads by then */

    /* These made events or checks that the recording does not have. */
    EVR_UNRECORDED_THREAD = 1 << 7,
    EVR_UNRECORDED_CHILD = 1 << 8,
    EVR_UNRECORDED_COPY = 1 << 9, /* a second copy of the library, which may have */

    /* A recording that was made by replaying format 1 has these, if they came to matter. */
    EVR_POSTS_ARE_INPUTS = 1 << 10, /* what one thread queued for another */
    EVR_HAS_OLD_HASHES = 1 << 11,   /* for EVR_CHECK_BYTES */
    EVR_WAYS_OF_FORMAT_1 = EVR_POSTS_ARE_INPUTS | EVR_HAS_OLD_HASHES,
    EVR_RUN_FLAGS = (1 << 12) - 1
} evr_run_flag;

/* Format 1 has only the kind and the code. */
typedef struct evr_ending {
    evr_end_kind kind;
    int32_t code;
    uint32_t flags;          /* evr_run_flag */
    uint32_t posts_left;     /* anonymous ones that no swap took; at an exit or a stop */
    uint32_t wrapper_status; /* a failing status of the whole command that is not the program's */
} evr_ending;

/* Whether it is a signal that someone sent, such as Ctrl-C's, and not the program's own fault. */
bool evr_ending_is_interruption(evr_ending ending);

/* A run that went away unseen may have crashed, and surviving it asks for more than matching. */
bool evr_ending_is_crash(evr_ending ending);

/* Whether the logic was stopped in the middle of its work: by an interruption, or by an exit that a
 * signal handler, a read's expression or another thread made. A saved copy ends like that too. */
bool evr_ending_is_from_outside(evr_ending ending);

/* Whether it was stopped like that because it had hung. */
bool evr_ending_is_hang(evr_ending ending);

/* Whether it is a crash that another thread had, or may have had. */
bool evr_ending_is_crash_elsewhere(evr_ending ending);

/* Adds what the program's parent saw to what the program itself said. */
evr_ending evr_ending_merge(evr_ending own, evr_ending seen);

/* "exited with status 0", "crashed with SIGSEGV on another thread", "was killed by SIGINT" */
void evr_ending_describe(evr_ending ending, evr_buffer *out);

#endif
