/* Carrying a replay stream from the loader's process to the program's.
 *
 * A listed record points at its names and its type, and the program cannot follow the loader's
 * pointers. So the loader sends a *definition* of each before its first use, and the program points
 * every record at its own copies. Those last until the end. Once there are many, the name of a new
 * bus or source goes with each expected record of the logic, and lasts as long as its chunk. */
#ifndef EVR_REPLAY_TRANSFER_H
#define EVR_REPLAY_TRANSFER_H

#include "base/id_set.h"
#include "replay/stream.h"

/* The loader's side. Zero has sent nothing. Running out of memory shows in `out`. */
typedef struct evr_sent {
    evr_id_set names, types;
    size_t name_count;
} evr_sent;

void evr_sent_free(evr_sent *sent);
void evr_transfer_write_outline(evr_sent *sent, const evr_outline *outline, evr_buffer *out);

/* Writes the definitions that a list needs, and makes it ready to be sent. `chunk_names` is
 * NULL if its records may outlive their chunk. */
void evr_transfer_write_list(evr_sent *sent, evr_buffer *list, evr_buffer *chunk_names,
                             evr_buffer *out);

/* The same for a chunk's pieces. */
void evr_transfer_write_pieces(evr_sent *sent, evr_recording *recording, evr_buffer *pieces,
                               evr_buffer *out);

/* The program's side. Zero is empty. It owns all that the outline and the records point at. */
typedef struct evr_received {
    evr_outline outline;
    evr_buffer command, directory, build_id;
    EVR_ARRAY(evr_name *) names;
    EVR_ARRAY(evr_type_info *) types;
} evr_received;

void evr_received_free(evr_received *received);

/* These two are false when memory runs out. `ignore` is the text that the loader was given. */
bool evr_transfer_read_outline(evr_received *received, evr_bytes message, const char *ignore);
bool evr_transfer_read_definitions(evr_received *received, evr_bytes definitions);

void evr_transfer_read_list(const evr_received *received, evr_buffer *list,
                            const evr_buffer *chunk_names);

#endif
