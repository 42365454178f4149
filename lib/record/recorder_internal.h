/* The recorder's state, and how a hook puts a record into the ring.
 *
 * A hook runs between evr_lane_enter and evr_lane_leave. On the logic thread those cost one
 * comparison; on any other they take the lock that guards the side lane and the catalog. */
#ifndef EVR_RECORD_RECORDER_INTERNAL_H
#define EVR_RECORD_RECORDER_INTERNAL_H

#include "base/assertion.h"
#include "base/compiler.h"
#include "base/map.h"
#include "bus/thread.h"
#include "platform/ticks.h"
#include "record/recorder.h"
#include "record/writer.h"

/* No thread is ever the logic thread of this one, so one comparison tests both. */
#define EVR_NO_SESSION UINT32_MAX

/* The counters of two cores may differ by less than this. */
#define EVR_COUNTER_SKEW_TICKS (INT64_C(1) << 24)

typedef struct evr_lane {
    uint8_t *bytes;
    uint64_t mask;
    uint64_t head;
    uint64_t limit; /* the head may go this far without asking the writer */
    _Atomic uint64_t *shared_head;
    uint64_t events; /* how many waiting events it has numbered */
    /* How many swaps, deliveries and zones the thread is in whose beginning was recorded. A session
     * can start inside a handler, and the ends of what was open then are left out. */
    uint32_t depth;
    uint32_t thread;
    uint64_t waited_ticks; /* the same for any other thread, in its outermost span */
} evr_lane;

typedef struct evr_lean_swap {
    const char *site;
    uint32_t ordinal;
    bool is_written;
} evr_lean_swap;

/* What the frame's reads have given since the last one that brought something new. */
typedef struct evr_read_loop {
    uint64_t bits; /* that one's result */
    evr_name_id name;
    uint32_t repeats;
    uint32_t idle_kinds; /* a bit for each evr_read_kind that has since brought nothing */
} evr_read_loop;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each thread has its own cache lines */
typedef struct evr_recorder {
    _Atomic uint32_t session;        /* EVR_NO_SESSION when not recording */
    _Atomic uint32_t *_Atomic flags; /* as in the options */

    /* The logic thread's. */
    evr_lane main;
    _Atomic uint64_t waited_ticks;
    uint64_t last_ticks;
    uint64_t slot_tag; /* the top bits of the slots that this session sets */
    evr_map own_ids, site_ids, ordinals;
    uint32_t segment;
    evr_ring_digests *open_frame; /* in the ring's header */
    evr_lean_swap lean_swap;
    evr_read_loop read_loop;
    bool lean;
    bool warned_of_input;

    /* Under the lock. */
    _Alignas(128) evr_lane side;
    evr_map ids;
    uint32_t name_count, type_count, thread_count, bus_count;

    void (*warn)(const char *message);
    _Atomic uint32_t own_truncation; /* the program's side gave up */
    atomic_bool told_of_truncation, warned_of_size;
    bool is_busy; /* from the start until the writer has gone */
    _Alignas(128) evr_writer writer;
} evr_recorder;

extern EVR_HIDDEN evr_recorder evr_the_recorder;

/* The recording's clock stands still while evr keeps the logic thread waiting, so that the wait is
 * not charged to whichever handler was running. */
static inline uint64_t evr_recorder_time_of(uint64_t ticks)
{
    return ticks - atomic_load_explicit(&evr_the_recorder.waited_ticks, memory_order_relaxed);
}

static inline uint64_t evr_recorder_ticks(void)
{
    return evr_recorder_time_of(evr_ticks());
}

static inline bool evr_on_logic_thread(void)
{
    const uint32_t session = atomic_load_explicit(&evr_the_recorder.session, memory_order_relaxed);
    return __builtin_expect(evr_this_thread.logic_of == session, 1);
}

/* For the hook table. */
static inline void evr_recorder_evaluates_read(evr_read_kind kind, bool begins)
{
    if (!evr_on_logic_thread())
        return;
    evr_ring_header *header = evr_the_recorder.writer.ring.header;
    if (begins) {
        const bool is_turn = evr_the_recorder.read_loop.idle_kinds & 1u << kind;
        atomic_store_explicit(&header->turn_ticks, is_turn ? evr_recorder_ticks() : 0,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&header->in_read, begins, memory_order_release);
}

static inline void evr_recorder_idles(bool is_idle)
{
    if (evr_on_logic_thread())
        atomic_store_explicit(&evr_the_recorder.writer.ring.header->idle_ticks,
                              is_idle ? evr_recorder_ticks() : 0, memory_order_relaxed);
}

/* The lock may be taken again by the thread that holds it. NULL, and no lock, when not recording.
 */
evr_lane *evr_lane_enter_side(void);
void evr_lane_leave_side(void);
void evr_lane_reset_lock(void);

static inline evr_lane *evr_lane_enter(void)
{
    return __builtin_expect(evr_on_logic_thread(), 1) ? &evr_the_recorder.main
                                                      : evr_lane_enter_side();
}

static inline bool evr_lane_is_main(const evr_lane *lane)
{
    return lane == &evr_the_recorder.main;
}

/* The time for a record. On the logic thread it also notices a counter that has started again, as
 * some do after suspend, and has the recording's clock go on from where it was. */
static inline uint64_t evr_lane_ticks(const evr_lane *lane)
{
    const uint64_t now = evr_recorder_ticks();
    if (!evr_lane_is_main(lane))
        return now - lane->waited_ticks;
    const uint64_t last = evr_the_recorder.last_ticks;
    if (EVR_UNLIKELY((int64_t)(now - last) < -EVR_COUNTER_SKEW_TICKS)) {
        evr_recorder_discount(now - last);
        return last;
    }
    return evr_the_recorder.last_ticks = now;
}

static inline void evr_lane_leave(const evr_lane *lane)
{
    if (lane && !evr_lane_is_main(lane))
        evr_lane_leave_side();
}

/* Declares `lane`, which is NULL when not recording, and leaves it at the end of the block. */
#define EVR_ENTER_LANE(lane)                                                                       \
    evr_lane *const lane __attribute__((cleanup(evr_lane_leave_at_end))) = evr_lane_enter()

static inline void evr_lane_leave_at_end(evr_lane *const *lane)
{
    evr_lane_leave(*lane);
}

bool evr_lane_make_room(evr_lane *lane, size_t size);

/* Stops recording from the program's side. */
void evr_recorder_give_up(evr_truncation truncation);

/* Tells the user, once, if the recording has stopped; fills `error` if so. */
bool evr_recorder_report_truncation(evr_error *error);

static inline size_t evr_lane_prefix(const evr_lane *lane)
{
    return sizeof(uint64_t) + (evr_lane_is_main(lane) ? 0 : sizeof(evr_ring_side));
}

/* Room for an entry's struct and data, or NULL once recording has stopped. */
static inline void *evr_lane_reserve(evr_lane *lane, size_t body_size)
{
    const size_t size = evr_ring_padded(evr_lane_prefix(lane) + body_size);
    if (EVR_UNLIKELY(lane->head + size > lane->limit) && !evr_lane_make_room(lane, size))
        return NULL;
    uint8_t *entry = lane->bytes + (lane->head & lane->mask);
    if (body_size % sizeof(uint64_t))
        memset(entry + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    return entry + evr_lane_prefix(lane);
}

static inline void evr_lane_commit(evr_lane *lane, evr_ring_form form, uint32_t small,
                                   size_t body_size)
{
    const uint64_t head = lane->head;
    const size_t size = evr_lane_prefix(lane) + body_size;
    uint8_t *entry = lane->bytes + (head & lane->mask);
    if (!evr_lane_is_main(lane)) {
        const evr_ring_side side = {lane->thread, *evr_the_recorder.main.shared_head};
        memcpy(entry + sizeof(uint64_t), &side, sizeof side);
    }
    const uint64_t first =
        evr_ring_first_word_of(entry, head, evr_ring_describe(form, small, size));
    memcpy(entry, &first, sizeof first);
    EVR_ASSERT(head + evr_ring_padded(size) <= lane->limit);
    lane->head = head + evr_ring_padded(size);
    atomic_store_explicit(lane->shared_head, head + evr_ring_padded(size), memory_order_release);
}

static inline void evr_lane_write(evr_lane *lane, evr_ring_form form, uint32_t small,
                                  const void *fields, size_t fields_size, evr_bytes data)
{
    uint8_t *body = evr_lane_reserve(lane, fields_size + data.size);
    if (!body)
        return;
    memcpy(body, fields, fields_size);
    if (data.size)
        memcpy(body + fields_size, data.data, data.size);
    evr_lane_commit(lane, form, small, fields_size + data.size);
}

/* Counts the swaps, deliveries and zones that a record opens and closes. */
static inline void evr_lane_follow_spans(evr_lane *lane, const evr_record *record)
{
    if (record->kind == EVR_RECORD_END) {
        EVR_ASSERT(lane->depth > 0);
        lane->depth--;
    } else if (record->kind != EVR_RECORD_CALL) {
        lane->depth += record->span != EVR_SPAN_NONE;
    }
}

#endif
