/* The loader's side of the side streams: gathering their records into pieces. */
#ifndef EVR_REPLAY_PIECES_H
#define EVR_REPLAY_PIECES_H

#include "replay/stream.h"
#include "store/streams.h"

/* One stream's piece that is not finished. */
typedef struct evr_open_piece {
    evr_piece head;
    evr_chunk lists;
    uint64_t name_hash;
    uint64_t work;      /* in its frame */
    uint64_t caught_up; /* `required`, as of the latest evr_catch_up */
    size_t waiting_at;  /* in `waiting`, from 1; or 0 */
    struct evr_open_piece *next_made, *next_spare;
} evr_open_piece;

/* Zero is empty. */
typedef struct evr_pieces {
    EVR_ARRAY(evr_open_piece *) waiting; /* those with something to send */
    evr_open_piece *made, *spare;
    evr_buffer catch_ups;
    size_t bytes; /* in the open pieces */
} evr_pieces;

void evr_pieces_free(evr_pieces *pieces);

/* These show running out of memory in the chunk's `pieces`. */

/* The piece for the latest record of `streams`, which is of a side stream; or NULL. It also fills
 * in the members of the record that have a second use. */
evr_open_piece *evr_pieces_open(evr_pieces *pieces, const evr_streams *streams, evr_record *record,
                                evr_chunk *chunk);

/* Once the record is in the piece's lists, or has been left out of them. */
void evr_pieces_follow(evr_pieces *pieces, const evr_streams *streams, const evr_record *record,
                       bool is_expected, evr_chunk *chunk);

/* Moves every open piece to the chunk. */
void evr_pieces_send(evr_pieces *pieces, evr_chunk *chunk);

#endif
