/* What an export remembers from line to line, and the steps that several kinds of line share.
 *
 * A line leaves out what the reader can work out from those before it, such as the bus or a
 * check's type. So the writer keeps the same state as the reader does, in importer.h. */
#ifndef EVR_FORMATS_TEXT_EXPORTER_H
#define EVR_FORMATS_TEXT_EXPORTER_H

#include "tools/formats/text/order.h"
#include "tools/formats/text/pending.h"
#include "tools/formats/text/waiting.h"

/* How far the current line is open, as the JSON writer's depth. */
enum {
    TEXT_LINE_CLOSED,
    TEXT_LINE_BEFORE_HANDLERS,
    TEXT_LINE_IN_HANDLERS
};

typedef struct text_exporter {
    evr_recording *recording;
    FILE *out;
    evr_error *error;
    text_order order;
    text_stream *section; /* the stream that the lines so far are in */
    bool has_side_lines;
    text_pending pending;
    evr_json json;       /* adds to the pending text */
    uint32_t line_depth; /* a delivery's line stays open while handlers can be added to it */
    uint32_t segment;    /* the logic's swaps so far in this frame */
    evr_map ordinals;    /* that of this frame's last swap, by bus */
    evr_map declared;    /* the type that each name now means */
    evr_map written;     /* the ids of the types that have been declared */
    evr_map check_types; /* by name */
    evr_map read_kinds;  /* the kind of number, by text_read_key */
    evr_map waiting_ids; /* an event's id in `waiting`, by its id in the recording */
    evr_map senders, sender_keys; /* of the posts that have not been received */
    text_waiting waiting;
} text_exporter;

static inline const char *export_name(const text_exporter *x, evr_name_id id)
{
    return evr_recording_name(x->recording, id);
}

static inline bool export_is_in_side(const text_exporter *x)
{
    return x->section != &x->order.logic;
}

bool export_remember(text_exporter *x, evr_map *map, uint64_t key, uint64_t value);

/* Makes the latest record's stream the one that lines are in. */
void export_enter_section(text_exporter *x);

/* Writes the line that ends a side stream's section, and leaves it open for more members. */
evr_json *export_leave_section(text_exporter *x, evr_edge edge);

/* A line of the latest record's stream. It ends when the next one begins. */
evr_json *export_open_line(text_exporter *x, uint32_t depth);
void export_close_line(text_exporter *x);

/* Most lines start with a verb and a name: {"check":"score" */
evr_json *export_begin_line(text_exporter *x, const char *verb, const char *name);

/* A line that names no bus means the first bus that its stream named. */
void export_bus(text_exporter *x, evr_name_id bus, bool named_already);

bool export_declare(text_exporter *x, const evr_type_info *type);
void export_digests(text_exporter *x, evr_digests digests);

/* Has the event wait in a queue of that owner: see waiting.h. */
bool export_start_waiting(text_exporter *x, uint64_t event, uint64_t owner,
                          const evr_type_info *type);

/* In export_sides.c: the lines that only a recording with threads has. */
void export_clashes(text_exporter *x);
void export_edge(text_exporter *x, const evr_record *mark);
void export_turn(text_exporter *x, const evr_record *turn);
bool export_post(text_exporter *x, const evr_stored_event *post);
bool export_receipt(text_exporter *x, const evr_record *receipt);

#endif
