/* The ring: a mapped file that the program fills and the writer drains, and that outlives both.
 *
 * It is made of lanes, each with one writer at a time. The logic thread has the main lane. The
 * definitions of names and types go in the shared lane, under a lock. Every other thread gets a
 * lane of its own, which the file grows by, and uses the shared one only if it cannot.
 *
 * store/ring/drain.c says how the lanes are put back in one order. */
#ifndef EVR_STORE_RING_RING_H
#define EVR_STORE_RING_RING_H

#include "store/rows/format.h"
#include "stream/stack.h"

#include <stdatomic.h>

#define EVR_RING_MAGIC "evr ring"

enum {
    EVR_LANE_MAIN,
    EVR_LANE_SHARED,
    EVR_FIRST_LANES, /* those two, which every ring has */
    EVR_LANE_BITS = 6,
    EVR_LANES = 1 << EVR_LANE_BITS
};

enum {
    /* A multiple of every page size, as each lane's size is. */
    EVR_RING_HEADER_BYTES = 64 << 10,
    EVR_LANE_MIN_BYTES = 64 << 10,
    EVR_LANE_FIRST_BYTES = 32 << 10, /* a short run touches no more */
    EVR_LANE_MAX_BYTES = 1 << 30
};

/* Bytes since the start, in each lane. */
typedef struct evr_ring_position {
    uint64_t of[EVR_LANES];
    uint32_t threads[EVR_LANES]; /* whose records come next, in a thread's own lane */
    uint32_t own_lanes;          /* how many of those there are; the rest are at 0 */
} evr_ring_position;

static inline size_t evr_position_lanes(const evr_ring_position *position)
{
    return EVR_FIRST_LANES + (size_t)position->own_lanes;
}

/* Names the entry that begins at a position. It is never 0, and fits in 48 bits for 32 TiB. A
 * waiting event's number is that of its entry, so whatever uses it says what must come first. */
static inline uint64_t evr_ring_entry_id(uint32_t lane, uint64_t position)
{
    return (position / sizeof(uint64_t) + 1) << EVR_LANE_BITS | lane;
}

static inline bool evr_ring_has_passed(const evr_ring_position *position, uint64_t entry_id)
{
    return position->of[entry_id % EVR_LANES] / sizeof(uint64_t) >= entry_id >> EVR_LANE_BITS;
}

typedef struct evr_ring_settings {
    char magic[8];
    uint64_t format;
    uint64_t token;
    uint64_t lane_bytes[EVR_FIRST_LANES]; /* powers of two; later lanes are as the shared one */
    uint64_t start_ticks;
    uint64_t tick_ns; /* times 2^32 */
    uint64_t checksum;
} evr_ring_settings;

/* It is stored after the entry that it covers, and has its cache line to itself. */
typedef struct evr_ring_head {
    _Alignas(128) _Atomic uint64_t position;
} evr_ring_head;

/* What a side stream has done since its last mark. */
typedef struct evr_ring_turn {
    evr_open_frame frame;
    uint64_t idle_swaps;
    /* The id of that mark's entry. Until the entry is there, the thread's other turn holds. */
    _Atomic uint64_t since;
} evr_ring_turn;

/* A thread's open turn is kept in the header, so that it outlives the program. */
typedef struct evr_ring_thread {
    _Alignas(128) evr_ring_turn turns[2];
    _Atomic uint32_t latest; /* which of them */
    _Atomic uint32_t number; /* of the thread; 0 if it is in no stream of its own */
} evr_ring_thread;

enum {
    EVR_RING_THREADS = 256
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this is the layout of a file */
typedef struct evr_ring_header {
    evr_ring_settings settings;
    _Atomic uint64_t end_ticks;
    _Atomic uint32_t end_kind;
    _Atomic int32_t end_code;
    _Atomic uint32_t truncation;
    uint32_t is_lean;
    /* A lean recording's digests of the unfinished frame are kept here, so that they outlive the
     * program. */
    evr_open_frame open_frame;
    evr_ring_head heads[EVR_FIRST_LANES];

    /* Format 1 leaves the rest zero. It is kept current, since the program may die at any moment.
     */
    _Alignas(128) _Atomic uint32_t in_read;
    /* If that read is one more turn of a loop that gets nothing new: when the turn before it ended.
     * Otherwise 0. */
    _Atomic uint64_t turn_ticks;
    /* When an event loop was last free to sleep, if it has begun no swap since; or else 0. */
    _Atomic uint64_t idle_ticks;
    /* The main lane's latest run of zones and logs. Both are stored before the head moves. */
    _Atomic uint64_t annotations_from, annotations_to;
    _Alignas(128) _Atomic uint32_t flags; /* evr_run_flag */
    _Atomic uint32_t posts_left;
    _Atomic uint64_t alive_ticks; /* when the writer last looked */
    /* A silence is a time in which the logic thread made no record but zones and logs. */
    _Atomic uint64_t silent_since_ticks, longest_silence_ticks;

    _Alignas(128) _Atomic uint32_t own_lanes; /* how many the file has grown by */
    evr_ring_head own_heads[EVR_LANES - EVR_FIRST_LANES];
    evr_ring_thread threads[EVR_RING_THREADS];
    evr_taken_stack stack;
} evr_ring_header;

_Static_assert(sizeof(evr_ring_header) <= EVR_RING_HEADER_BYTES,
               "the header fits before the lanes");

/* Each lane is followed by a second view of itself, so no entry is split by the wrap. */
typedef struct evr_ring {
    evr_ring_header *header;
    evr_ring_settings settings;
    uint8_t *lanes[EVR_LANES];
    _Atomic uint32_t own_lanes; /* how many this process has mapped, each by itself */
    size_t first_bytes;         /* of the mapping that holds the header and the first lanes */
} evr_ring;

static inline uint64_t evr_ring_lane_bytes(const evr_ring_settings *settings, size_t lane)
{
    return settings->lane_bytes[lane != EVR_LANE_MAIN];
}

static inline _Atomic uint64_t *evr_ring_head_of(evr_ring_header *header, size_t lane)
{
    return lane < EVR_FIRST_LANES ? &header->heads[lane].position
                                  : &header->own_heads[lane - EVR_FIRST_LANES].position;
}

/* How an entry's bytes are laid out. Recordings store these numbers. The records that come by the
 * million have compact forms, and EVR_RING_MARK holds any other. */
typedef enum evr_ring_form {
    EVR_RING_NAME = 1,
    EVR_RING_TYPE,
    EVR_RING_IMMEDIATE,
    EVR_RING_WAITING,
    EVR_RING_DELIVER,
    EVR_RING_CALL,
    EVR_RING_DELIVERY_END,
    EVR_RING_SWAP,
    EVR_RING_SWAP_END,
    EVR_RING_CANCEL,
    EVR_RING_READ,
    EVR_RING_MARK,
    EVR_RING_DIGESTS,
    EVR_RING_FRAME,
    EVR_RING_ZONE_END,
    EVR_RING_THREAD, /* the number of the thread that has taken the lane */
    EVR_RING_AFTER,  /* the id of an entry that comes before the rest of this lane */

    /* Only --keep-last has these, for the digests that its writer takes. */
    EVR_RING_MET_LATE, /* the thread's next event was queued before the session began */
    EVR_RING_CANCELLED /* an evr_ring_cancelled */
} evr_ring_form;

/* An entry is a word, then in the shared lane an evr_ring_prefix, then its form's struct, then any
 * data, padded with zeroes to a word. The first word holds, from the low bits up: the form (5
 * bits), a small argument (4), the size in bytes without the padding (23), and a checksum (32). */
enum {
    EVR_RING_ENTRY_MAX = (1 << 23) - 1,
    EVR_RING_REPEATS = 4,
    EVR_RING_POSTED = 8
};

typedef struct evr_ring_prefix {
    uint64_t thread;
    uint64_t main_position;
} evr_ring_prefix;

/* NAME (the small argument is its role, and the text with a NUL follows) and TYPE (its use; the
 * saved layout follows). */
typedef struct evr_ring_definition {
    uint64_t id;
    uint64_t categories;
} evr_ring_definition;

/* In every struct, `ticks` of 0 means that no time has passed. */
typedef struct evr_ring_event {
    uint64_t ticks;
    evr_name_id bus;
    evr_type_id type;
    evr_name_id source;
    evr_name_id site;
} evr_ring_event;

/* The small argument is EVR_RING_POSTED, or the event's kind plus EVR_RING_REPEATS if it repeats.
 */
typedef struct evr_ring_waiting {
    evr_ring_event event;
    uint64_t event_id;
    uint64_t link; /* an input's posted ticks, or the id of a timer's first firing */
} evr_ring_waiting;

/* The small argument is how the call before it ended. */
typedef struct evr_ring_call {
    uint64_t ticks;
    evr_name_id handler;
    uint32_t node_and_phase; /* the node times 4 */
} evr_ring_call;

/* DELIVER has only an event's id. DELIVERY_END and FRAME have only the ticks. */
typedef struct evr_ring_numbered {
    uint64_t ticks;
    uint64_t number; /* SWAP: its ordinal; SWAP_END: events left; CANCEL: the event's id */
    evr_name_id bus;
    evr_name_id site;
} evr_ring_numbered;

typedef struct evr_ring_cancel {
    evr_ring_numbered numbered;
    uint64_t ticket_age; /* not in format 1 */
} evr_ring_cancel;

/* What digests take of a cancel. If the small argument is 1, the event's payload follows. */
typedef struct evr_ring_cancelled {
    uint64_t ticket_age;
    evr_name_id bus;
    evr_type_id type;
} evr_ring_cancelled;

/* The small argument is the read's kind. */
typedef struct evr_ring_read {
    uint64_t ticks;
    uint64_t bits;
    uint64_t idle;
    evr_name_id name;
    evr_name_id site;
    uint32_t segment;
    uint16_t error;
    uint16_t number;
} evr_ring_read;

typedef struct evr_ring_mark {
    uint64_t ticks;
    uint64_t a, b, c; /* with `kind`, an evr_mark_details */
    uint32_t kind;
    evr_name_id site;
    evr_name_id bus;
    evr_name_id name;
    evr_type_id type;
    evr_name_id source;
} evr_ring_mark;

/* From the session's start. */
static inline int64_t evr_ring_time_ns(const evr_ring_settings *settings, uint64_t ticks)
{
    __extension__ typedef unsigned __int128 wide;
    if (ticks <= settings->start_ticks)
        return 0;
    const wide time_ns = (wide)(ticks - settings->start_ticks) * settings->tick_ns >> 32;
    return time_ns < EVR_TIME_MAX ? (int64_t)time_ns : 0;
}

static inline size_t evr_ring_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

/* An entry's checksum covers its position too, so that after a power cut one from an earlier lap is
 * not taken for a new one. The sum starts as the position, and takes each word after the first. */
static inline uint64_t evr_ring_sum(uint64_t sum, uint64_t word)
{
    return (sum << 7 | sum >> 57) + word;
}

static inline uint64_t evr_ring_first_word(uint64_t sum, uint32_t description)
{
    const uint64_t mixed = (sum ^ sum >> 32 ^ (uint64_t)description << 20) * 0x9e3779b97f4a7c15u;
    return (mixed & ~(uint64_t)UINT32_MAX) | description;
}

/* The bytes are followed by their padding. */
EVR_ALWAYS_INLINE uint64_t evr_ring_sum_words(uint64_t sum, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        sum = evr_ring_sum(sum, word);
    }
    return sum;
}

/* For an entry whose other bytes are in place, and whose size is at least that of this word. */
static inline uint64_t evr_ring_first_word_of(const uint8_t *entry, uint64_t position,
                                              uint32_t description)
{
    const size_t size = (description >> 9) - sizeof position;
    return evr_ring_first_word(evr_ring_sum_words(position, entry + sizeof position, size),
                               description);
}

static inline uint32_t evr_ring_describe(evr_ring_form form, uint32_t small, size_t size)
{
    return (uint32_t)form | small << 5 | (uint32_t)size << 9;
}

static inline uint64_t evr_ring_settings_checksum(const evr_ring_settings *settings)
{
    return evr_checksum_bytes(0, settings, offsetof(evr_ring_settings, checksum));
}

#endif
