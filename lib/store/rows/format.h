/* What the builder and the reader must agree on, beside schemas/recording.sql. */
#ifndef EVR_STORE_ROWS_FORMAT_H
#define EVR_STORE_ROWS_FORMAT_H

#include "store/rows.h"

#include <string.h>

#define EVR_APPLICATION_ID 0x45565221 /* "EVR!" */
#define EVR_FORMAT 2

/* Eighteen digits, and several can be added without overflow. It is 31 years. */
#define EVR_TIME_MAX INT64_C(999999999999999999)
#define EVR_ID_MAX (UINT64_C(1) << 56)

enum {
    EVR_WIDTH_MAX = 18,
    EVR_DEPTH_MAX = 1 << 16,
    EVR_CALLS_MAX = 1 << 24,
    EVR_SUMMARY_ID_STEP = 8,
    EVR_BLOCK_EVENTS = 256
};

/* Where on its thread something happened: see _origin in the schema. All zero is the top level. */
typedef struct evr_place {
    uint64_t event;
    uint32_t level;
    uint64_t position;
} evr_place;

/* How a list of open spans, and the builder's snapshot, number the kinds of span. */
static inline uint64_t evr_span_number(evr_span span)
{
    return span == EVR_SPAN_ZONE ? 2 : span == EVR_SPAN_SWAP;
}

static inline evr_span evr_numbered_span(uint64_t number)
{
    if (number == evr_span_number(EVR_SPAN_ZONE))
        return EVR_SPAN_ZONE;
    return number ? EVR_SPAN_SWAP : EVR_SPAN_DELIVERY;
}

typedef struct evr_origin_row {
    uint32_t thread;
    evr_name_id bus;
    evr_type_id type;
    uint32_t kind;
    evr_name_id source;
    evr_name_id site;
    evr_name_id cause_handler;
    uint32_t level;
    uint64_t position;
} evr_origin_row;

typedef struct evr_route_row {
    uint32_t outcome;
    uint32_t calls;
} evr_route_row;

typedef struct evr_route_call {
    evr_name_id handler;
    evr_name_id node;
    uint32_t phase;
    uint32_t outcome;
} evr_route_call;

/* The numbers at the end of an event's data, in the order of _shape's columns. */
typedef enum evr_number {
    EVR_NUMBER_CAUSE,
    EVR_NUMBER_WAIT,
    EVR_NUMBER_SWAP,
    EVR_NUMBER_TURN,
    EVR_NUMBER_ENDS,
    EVR_NUMBER_NESTED,
    EVR_NUMBER_EFFECT,
    EVR_NUMBER_SPAN,
    EVR_NUMBERS
} evr_number;

/* How many digits each has, a byte apiece. */
typedef uint64_t evr_widths;

static inline uint32_t evr_width_of(evr_widths widths, evr_number number)
{
    return widths >> (8 * number) & 0xff;
}

static inline size_t evr_digit_count(evr_widths widths, uint32_t calls)
{
    const size_t each_once = widths * 0x0101010101010101u >> 56;
    const size_t per_call =
        evr_width_of(widths, EVR_NUMBER_ENDS) + evr_width_of(widths, EVR_NUMBER_NESTED);
    return each_once - per_call + per_call * calls;
}

/* What only a mark's kind has, as the columns a, b and c. The ring holds it in the same way. */
typedef struct evr_mark_details {
    uint64_t kind; /* as a file numbers them: from EVR_RECORD_SWAP, which is 0 */
    uint64_t a, b, c;
} evr_mark_details;

static inline uint64_t evr_mark_kind_number(evr_record_kind kind)
{
    return kind - EVR_RECORD_SWAP;
}

evr_mark_details evr_mark_pack(const evr_record *mark);

/* Sets the record's kind, and what only that kind has. False if any of it is out of range. */
bool evr_mark_unpack(evr_record *mark, evr_mark_details details);

/* Makes a file's type from its saved layout, which is untrusted. NULL on failure. */
evr_type_info *evr_type_info_load(evr_type_id id, evr_type_use use, uint64_t categories,
                                  evr_bytes saved, evr_error *error);
void evr_type_info_destroy(evr_type_info *type);

/* Checksums catch damage, not forgery, so one multiplication a word is enough. */
static inline uint64_t evr_checksum_word(uint64_t sum, uint64_t word)
{
    const uint64_t product = (sum ^ word) * 0x9e3779b97f4a7c15u;
    return (product << 29 | product >> 35) + 1;
}

static inline uint64_t evr_checksum_bytes(uint64_t sum, const void *data, size_t size)
{
    const uint8_t *at = data;
    size_t left = size;
    for (uint64_t word; left >= sizeof word; at += sizeof word, left -= sizeof word) {
        memcpy(&word, at, sizeof word);
        sum = evr_checksum_word(sum, word);
    }
    uint64_t last = size;
    while (left--)
        last = last << 8 | *at++;
    return evr_checksum_word(sum, last);
}

/* Signed, so that SQLite keeps it in four bytes. */
static inline int32_t evr_checksum_fold(uint64_t sum)
{
    return (int32_t)(uint32_t)(evr_checksum_word(sum, sum >> 32) >> 16);
}

/* The products are independent, so the processor works on them all at once. Each is nearly linear,
 * so with small weights a change in one argument would cancel a change in another. */
static inline uint64_t evr_checksum_four(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return evr_checksum_word(a, 0) + evr_checksum_word(b, 1) * 0xd6e8feb86659fd93u +
           evr_checksum_word(c, 2) * 0xbf58476d1ce4e5b9u +
           evr_checksum_word(d, 3) * 0x94d049bb133111ebu;
}

/* Of a row of _event, as it is stored. */
static inline uint32_t evr_checksum_event_row(uint64_t id, uint64_t shape, uint64_t frame,
                                              int64_t time, evr_bytes data)
{
    /* The two sums are independent, so the processor works on both at once. */
    uint64_t cells = evr_checksum_word(evr_checksum_word(0, id), shape);
    cells = evr_checksum_word(evr_checksum_word(cells, frame), (uint64_t)time);
    uint64_t word, sum = evr_checksum_word(1, data.size);
    if (data.size < sizeof word)
        return (uint32_t)evr_checksum_fold(cells + evr_checksum_bytes(sum, data.data, data.size));
    /* The last word overlaps the one before it, which spares a loop over the odd bytes. */
    const uint8_t *last = data.data + data.size - sizeof word;
    for (const uint8_t *at = data.data; at < last; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        sum = evr_checksum_word(sum, word);
    }
    memcpy(&word, last, sizeof word);
    return (uint32_t)evr_checksum_fold(cells + evr_checksum_word(sum, word));
}

static inline uint64_t evr_block_of(uint64_t event)
{
    return (event - 1) / EVR_BLOCK_EVENTS;
}

/* In format 1, events, swaps and marks have no checksums of their own. A frame's is the sum of
 * those of its records, which lets the builder and the trace add them in any order. */
static inline bool evr_sums_by_frame(const evr_run *run)
{
    return run->setup.format == 1;
}

static inline uint64_t evr_checksum_publish(uint64_t id, uint64_t origin, uint64_t cause,
                                            uint64_t frame, int64_t time_ns, evr_bytes payload)
{
    return evr_checksum_word(evr_checksum_bytes(id, payload.data, payload.size),
                             evr_checksum_four(origin, cause, frame, (uint64_t)time_ns));
}

/* `calls` is evr_checksum_call of each call in turn. */
static inline uint64_t evr_checksum_delivery(const evr_stored_event *event, uint64_t shape,
                                             uint64_t calls)
{
    return evr_checksum_word(
        evr_checksum_four(event->delivery, event->swap, (uint64_t)event->wait_ns, calls),
        evr_checksum_four(event->id, shape, event->first_effect, event->last_effect));
}

static inline uint64_t evr_checksum_call(uint64_t sum, int64_t end_ns, int64_t nested_ns)
{
    return sum * 0x9e3779b97f4a7c15u + (uint64_t)end_ns + ((uint64_t)nested_ns << 32);
}

static inline uint64_t evr_checksum_turn(uint64_t swap, uint64_t position, uint64_t event)
{
    return evr_checksum_word(evr_checksum_four(swap, position, 0, 0), event);
}

static inline uint64_t evr_checksum_origin(const evr_origin_row *origin)
{
    return evr_checksum_word(
        evr_checksum_four((uint64_t)origin->thread << 32 | origin->bus,
                          (uint64_t)origin->type << 32 | origin->site,
                          (uint64_t)origin->source << 32 | origin->cause_handler,
                          (uint64_t)origin->level << 32 | origin->kind),
        origin->position);
}

/* A route's checksum is that of each of its calls in turn, from 0, and then of the route. */
static inline uint64_t evr_checksum_route_call(uint64_t sum, evr_route_call call)
{
    return evr_checksum_word(sum + (call.phase << 8 | call.outcome) * 0xd6e8feb86659fd93u,
                             (uint64_t)call.node << 32 | call.handler);
}

static inline uint64_t evr_checksum_route(uint64_t sum, evr_route_row route)
{
    return evr_checksum_word(sum, (uint64_t)route.calls << 32 | route.outcome);
}

uint64_t evr_checksum_name(evr_name_id id, evr_name_role role, evr_bytes text);
uint64_t evr_checksum_type(evr_type_id id, evr_type_use use, uint64_t categories, evr_bytes layout);
uint64_t evr_checksum_mark(const evr_record *mark, evr_place place);
uint64_t evr_checksum_swap_begin(const evr_stored_swap *swap);
uint64_t evr_checksum_swap_end(const evr_stored_swap *swap);
uint64_t evr_checksum_frame(const evr_stored_frame *frame, evr_bytes open);
int32_t evr_checksum_swap_row(const evr_stored_swap *swap, evr_bytes runs);
int32_t evr_checksum_frame_row(const evr_stored_frame *frame, uint64_t last_mark, evr_bytes open);

/* The text of schemas/recording.sql. */
extern const char evr_schema[];

/* Format 1's definitions of the tables that have changed since. */
extern const char evr_format_1_tables[];

/* For a compressed recording: _row_group, and views in the record tables' places. */
extern const char evr_compressed_schema[];

#endif
