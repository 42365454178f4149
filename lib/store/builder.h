/* Writing a recording: the stream of store/trace.h goes in, and rows come out. The recorder's
 * writer thread, recovery and the tools that make recordings all use it.
 *
 * Causes, frames, ids and outcomes follow from the order of the calls. A call that does not fit the
 * stream, or a failed write, makes the builder fail: later calls do nothing, evr_builder_error has
 * the cause. Times that run backwards are clamped. */
#ifndef EVR_STORE_BUILDER_H
#define EVR_STORE_BUILDER_H

#include "store/rows.h"

typedef struct evr_builder evr_builder;

/* The path must not exist (EVR_ERROR_EXISTS), or be an empty file that the caller has just made.
 * Nothing is journalled or synced, so build under a temporary name, and remove it on failure. */
evr_builder *evr_builder_create(const char *path, const evr_origin *origin, evr_error *error);

/* Commits, leaves one self-contained file, and destroys the builder whatever the result. */
bool evr_builder_finish(evr_builder *builder, evr_ending ending, evr_cut cut, evr_error *error);

/* Destroys the builder without committing. */
void evr_builder_abandon(evr_builder *builder);

/* NULL while all is well. */
const evr_error *evr_builder_error(const evr_builder *builder);

/* Each returns the id that these arguments already have, or else a new one; 0 on failure. */
evr_name_id evr_builder_name(evr_builder *builder, evr_name_role role, const char *text);
evr_type_id evr_builder_type(evr_builder *builder, const evr_layout *layout, evr_type_use use,
                             uint64_t categories);
evr_type_id evr_builder_saved_type(evr_builder *builder, evr_bytes saved, evr_type_use use,
                                   uint64_t categories);

/* The thread and time of the calls that follow. Both start at 0. */
void evr_builder_at(evr_builder *builder, uint32_t thread, int64_t time_ns);

typedef struct evr_new_event {
    evr_name_id bus;
    evr_type_id type;
    evr_name_id source;
    evr_name_id site;
    evr_event_kind kind;
    evr_bytes payload;
    /* The caller's own number for a waiting event, above 0 and not that of another waiting event.
     * An input with none is stored as EVR_OUTCOME_UNTRACED. */
    uint64_t ticket;
    bool repeats;          /* a timer whose later firings will name this ticket */
    uint64_t first_ticket; /* a repeating timer's later firing: the ticket of its first */
    int64_t waited_ns;     /* an input: how long before now it was posted */
} evr_new_event;

/* Returns the event's id. An immediate event's delivery begins at once. */
uint64_t evr_builder_event(evr_builder *builder, const evr_new_event *event);

/* Inside a swap: begins to deliver a waiting event. */
void evr_builder_deliver(evr_builder *builder, uint64_t ticket);

/* A call starts when the one before it ends, or with the delivery. `previous` and `last` are as in
 * bus/seam.h. */
void evr_builder_call(evr_builder *builder, evr_name_id handler, evr_name_id node,
                      evr_call_phase phase, evr_call_outcome previous);
void evr_builder_done(evr_builder *builder, evr_call_outcome last);

void evr_builder_swap(evr_builder *builder, evr_name_id bus, uint32_t ordinal, evr_name_id site);
void evr_builder_swap_end(evr_builder *builder, uint64_t left);
void evr_builder_cancel(evr_builder *builder, evr_name_id bus, uint64_t ticket, evr_name_id site);

/* A check, blob read, subscription, removal, source change or failure. The builder fills in the id,
 * frame, thread, time, after_event and cause. */
void evr_builder_mark(evr_builder *builder, const evr_stored_mark *mark);

typedef struct evr_new_read {
    evr_read_kind kind; /* not a blob */
    evr_kind number;
    evr_name_id name;
    evr_name_id site;
    uint32_t segment;
    int32_t error;
    uint64_t bits;
    uint64_t idle;
    uint64_t count; /* of reads in a row with this result */
} evr_new_read;

void evr_builder_read(evr_builder *builder, const evr_new_read *read);

/* Lean recordings: what the current frame's unstored events and calls came to. */
void evr_builder_digests(evr_builder *builder, evr_digests digests, uint64_t events);

/* Ends the frame. */
void evr_builder_frame(evr_builder *builder, bool by_dispatch);

#endif
