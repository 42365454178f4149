/* A replay, as the files of this folder share it. Each stream has an evr_replay of its own, which
 * only the thread that is in that stream touches. */
#ifndef EVR_REPLAY_REPLAY_INTERNAL_H
#define EVR_REPLAY_REPLAY_INTERNAL_H

#include "base/compiler.h"
#include "bus/session_access.h"
#include "platform/shared.h"
#include "replay/feed.h"
#include "replay/queues.h"
#include "replay/replayer.h"

#include <sys/types.h>

/* One of the program's listeners or types. */
typedef struct evr_live {
    uint32_t name, site;        /* in the channel's names */
    uint64_t serial;            /* of a type's layout */
    evr_plan *plan;             /* a type's, against the recorded type that it last met */
    evr_standing standing;      /* an event type's */
    evr_type_info *digested_as; /* what a lean recording has for it, if that is not the same */
    bool is_listed;             /* the verdict has been told how those two differ */
    bool is_own;                /* a listener of evr's, whose calls are not counted */
} evr_live;

typedef struct evr_delivery {
    uint64_t event;
    uint32_t type, handler; /* in the channel's names */
    bool is_left_out;       /* its type is new or ignored */
    bool breaks;            /* the debugger is to stop before its first handler */
} evr_delivery;

/* The anonymous post that has been left longest: see leftovers.h. */
typedef struct evr_old_post {
    const evr_name *bus; /* only compared; NULL if there is none */
    uint64_t identity;
    uint64_t frame; /* this and the next are of the first swap that left it */
    int64_t time_ns;
    uint64_t swaps, most_swaps; /* that have come since, and the most for any earlier post */
} evr_old_post;

/* See loops.h. Work is a count of the events and checks that have been compared, and `values`. */
typedef struct evr_loops {
    bool are_followed;
    const void *caller; /* the frame of evr's call in which a read or a swap is being supplied */
    evr_map known;      /* by the hash of a call stack */
    evr_map samples;    /* how many of those have been taken, by place */
    uint64_t arrivals;  /* of something new from outside */
    uint64_t values;    /* that were read, if the run has frames */
    uint64_t work_before_last_frame;
    uint64_t work_at_wait; /* plus one, when the program was last in a loop that is known to end */
} evr_loops;

/* See survival.h. */
typedef struct evr_survival {
    bool has_begun, has_waited;
    bool is_of_loop; /* the run had no known failure: see loops.h */
    size_t depth;    /* of the deliveries that were open when it began */
    uint64_t frames;
    uint64_t actions; /* reads since the last frame's end, and after a hang, loose calls too */
} evr_survival;

/* The places at which a stream waits for others only as long as they get anywhere: see waits.h. */
typedef enum evr_patience {
    EVR_PATIENCE_TURN,
    EVR_PATIENCE_CATCH_UP,
    EVR_PATIENCE_LEAD,
    EVR_PATIENCE_POST,
    EVR_PATIENCE_ROOM,
    EVR_PATIENCES
} evr_patience;

/* What all the streams of a replay share. */
typedef struct evr_replay_shared {
    evr_feed feed;
    evr_bell changed; /* it rings for whatever a stream may be waiting for, except a post */
    _Atomic uint32_t sleepers;
    _Atomic uint32_t blocked;           /* threads that cannot go on without a post */
    _Atomic uint32_t reluctant;         /* threads in such a wait: see waits.h */
    _Atomic uint64_t timed_out_at;      /* all that was consumed when one last ran out, plus 1 */
    _Atomic uint64_t released;          /* deliveries, when they are kept in order */
    _Atomic uint64_t logic_buses;       /* a bit for each, by the hash of its name */
    _Atomic int64_t posts_under_way;    /* to other buses than those, in a rerun */
    _Atomic uint64_t posting_job_frame; /* see evr_posts_place_job */
    _Atomic pid_t logic_thread;         /* as of its latest frame */
    _Atomic int32_t at_work;            /* jobs and side streams' swaps that are open */
    atomic_bool is_past_failure;        /* the logic is, so the side streams may go on too */
    uint64_t take_over_frame;           /* the first that is to be live, or UINT64_MAX */
    atomic_bool is_going_live;          /* it is set before the verdict of a take-over is given */

    pthread_mutex_t lock; /* for the rest */
    evr_map name_offsets;
    uint32_t names_size;
    evr_map owners; /* by a bus's hash: 1 for the logic, or its thread's name's offset plus 2 */
    bool places_used[EVR_SIDES_SHOWN];
    struct evr_replay *made, *spare;
} evr_replay_shared;

/* What only a side stream needs. */
typedef struct evr_side_state {
    bool runs_free; /* see side_end.h */
    bool is_job;
    bool is_cut; /* as in an evr_piece, once its end is loaded */
    evr_cut cut;
    bool has_idled;            /* in the recording */
    bool is_beyond;            /* it has come to a swap that the recording's end cut off */
    bool in_extra_swap;        /* it is beginning one that is no turn */
    bool is_turn_late;         /* the program has come to it, but its posts have not */
    uint64_t idle_swaps, work; /* in this frame */
    uint64_t all_idle_swaps, all_deliveries;
    evr_name_id turn_site;  /* the latest turn's, in the recording */
    uint32_t outer_skipped; /* streams with no replay, between it and `outer` */
    struct evr_replay *outer, *next_made, *next_spare;
} evr_side_state;

typedef struct evr_replay {
    evr_replay_shared *shared;
    evr_side *side; /* NULL for the logic's stream */
    uint32_t place; /* of `progress` in the channel */
    evr_replayer_options options;
    evr_channel *channel;
    evr_progress *progress;
    evr_loader *loader;
    const evr_outline *outline;
    bool is_rerun, loose, lean;
    bool awaits_take_over; /* only ever the logic's stream */
    evr_comparator comparator;
    evr_comparator side_comparator; /* the logic's, as it was at the start */
    evr_failure failure;
    bool compares; /* until the verdict, or the end of a recording that failed */
    bool concluded;
    bool owes_verdict; /* `options.concluded` is to be called once the recorder has had its turn */
    bool used_up;      /* a rerun has had all its frames */
    evr_survival survival;
    struct evr_alignment *alignment; /* after a divergence, while the program runs on */

    /* The place in the replay stream: see cursor.h. */
    evr_record expected;
    evr_record last;         /* what stands at the end */
    uint64_t passed;         /* how many came before the expected one */
    size_t next_at;          /* of the one after it, in the first chunk's list */
    uint64_t expected_reads; /* how many of its reads have been made, if it is a READ */
    int64_t time_ns;         /* of the record before it */
    evr_chunk *chunk, *last_chunk;
    size_t chunk_bytes;
    uint64_t loaded_frames;
    bool loaded_all, lacked_memory;
    evr_input_queues queues;

    /* Where the program is. */
    evr_moment now;
    uint32_t open_swaps;
    bool has_given_way; /* it has stopped waiting for a turn */
    EVR_ARRAY(evr_delivery) deliveries;
    uint64_t injecting; /* the recorded id of the input that the bus is taking */
    struct {
        void *buffer;
        size_t capacity;
    } blob;            /* the program's room for the read that is being served */
    evr_screen screen; /* of a captured program, as of the last check that matched */
    evr_digests digests;
    uint64_t digested_events, digested_calls;
    bool digests_were_torn;     /* the run was killed between the two digests of the last event */
    uint64_t posts_left_before; /* awaited posts that were waiting when the session began */
    evr_old_post old_post;
    evr_loops loops;

    EVR_ARRAY(evr_live) lives;
    evr_map live_places, site_offsets;
    uint64_t site_unloads; /* evr_unloads, for which `site_offsets` holds */
    evr_map skipped_checks;
    uint32_t new_type;      /* the latest that the recording lacks, in the channel's names */
    bool has_changed_types; /* some have a `digested_as` */
    evr_buffer wire, native;

    struct {
        double speed;
        uint64_t real_ns;
        int64_t recorded_ns;
    } pace;
    uint64_t patience_ns[EVR_PATIENCES]; /* 0 is as at first */
    evr_side_state as_side;
} evr_replay;

/* Only one thread writes each part of the progress, so these need no locked instruction. */
#define EVR_SHOW(replay, part, value)                                                              \
    atomic_store_explicit(&(replay)->progress->part, value, memory_order_release)
#define EVR_SHOWN(replay, part)                                                                    \
    atomic_load_explicit(&(replay)->progress->part, memory_order_relaxed)
#define EVR_COUNT(replay, part, count) EVR_SHOW(replay, part, EVR_SHOWN(replay, part) + (count))

/* All that other threads' hooks touch. It is never freed, since they may run while a replay ends.
 */
typedef struct evr_replay_anchor {
    _Atomic uint32_t session;
    evr_replay *_Atomic replay;
    evr_channel *_Atomic channel;
    _Atomic pid_t logic_thread;
    _Atomic uint32_t old_ways;     /* of EVR_WAYS_OF_FORMAT_1 */
    _Atomic evr_observer recorder; /* if the replay is recorded */
} evr_replay_anchor;

extern EVR_HIDDEN evr_replay_anchor evr_replaying;

/* The logic's stream. NULL on every thread but the logic thread. */
static inline evr_replay *evr_replay_here(void)
{
    const bool is_logic = evr_this_thread.logic_of == evr_replaying.session;
    return is_logic ? evr_replaying.replay : NULL;
}

static inline void evr_replay_stop_comparing(evr_replay *replay)
{
    replay->compares = false;
    replay->queues.reports_counts = false;
    evr_thread_wake_loops();
}

static inline bool evr_replay_is_of_format_1(const evr_replay *replay)
{
    return replay->outline->run.setup.format == 1;
}

/* Whether the program must end just where the recording does. */
static inline bool evr_replay_end_is_marked(const evr_replay *replay)
{
    const evr_ending ending = replay->outline->run.ending;
    if (ending.kind == EVR_END_STOP)
        return replay->options.in_process;
    return evr_ending_is_own_exit(ending);
}

/* Why the recording cannot be read to its end, or NULL. */
static inline const char *evr_replay_unreadable(const evr_replay *replay)
{
    if (!replay->loaded_all)
        return NULL;
    return replay->lacked_memory ? "out of memory" : evr_feed_unreadable(&replay->shared->feed);
}

static inline uint64_t evr_logic_frame(const evr_replay *replay)
{
    return replay->channel->progress.frame;
}

/* Whether a rerun is to stay as near as it can to the recorded run. Otherwise it is being shrunk.
 */
static inline bool evr_replay_keeps_to_recording(const evr_replay *replay)
{
    return !replay->is_rerun || replay->channel->request.keeps_pace || replay->channel->has_gone_on;
}

static inline void evr_replay_ring(const evr_replay *replay)
{
    if (replay->shared->sleepers)
        evr_bell_ring(&replay->shared->changed);
}

#endif
