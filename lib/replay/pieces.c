#include "replay/pieces.h"

#include "stream/runs.h"

#include <stdlib.h>

void evr_pieces_free(evr_pieces *pieces)
{
    while (pieces->made) {
        evr_open_piece *piece = pieces->made;
        pieces->made = piece->next_made;
        evr_buffer_free(&piece->lists.expected);
        evr_buffer_free(&piece->lists.given);
        free(piece);
    }
    free(pieces->waiting.items);
    evr_buffer_free(&pieces->catch_ups);
}

static evr_open_piece *create(evr_pieces *pieces, const evr_side_stream *side)
{
    evr_open_piece *piece = pieces->spare;
    if (piece) {
        pieces->spare = piece->next_spare;
    } else if ((piece = calloc(1, sizeof *piece))) {
        piece->next_made = pieces->made;
        pieces->made = piece;
    } else {
        return NULL;
    }
    piece->head = (evr_piece){
        .stream = side->number, .key = side->key, .name = side->name_id, .is_job = side->is_job};
    piece->name_hash = side->name->hash;
    piece->work = piece->caught_up = 0;
    return piece;
}

static uint64_t work_in(const evr_record *record)
{
    if (!evr_is_side_work(record))
        return 0;
    if (record->kind != EVR_RECORD_READ)
        return 1;
    if (record->read_kind != EVR_READ_POLL)
        return record->read.count;
    uint64_t count = 0;
    for (evr_read_runs runs = {.scanner = {.rest = record->data}}; evr_read_runs_next(&runs);)
        count += runs.run.bits != record->read.idle ? runs.run.count : 0;
    return count;
}

evr_open_piece *evr_pieces_open(evr_pieces *pieces, const evr_streams *streams, evr_record *record,
                                evr_chunk *chunk)
{
    evr_side_stream *side = streams->side;
    if (!side->user)
        side->user = create(pieces, side);
    evr_open_piece *piece = side->user;
    if (!piece || !EVR_ARRAY_RESERVE(&pieces->waiting, pieces->waiting.count + 1)) {
        chunk->pieces.failed = true;
        return NULL;
    }
    if (!piece->waiting_at) {
        pieces->waiting.items[pieces->waiting.count++] = piece;
        piece->waiting_at = pieces->waiting.count;
    }
    piece->work += work_in(record);
    if (record->kind == EVR_RECORD_READ) {
        record->event_id = streams->logic_frame;
    } else if (record->kind == EVR_RECORD_FRAME) {
        record->event_id = piece->work;
        piece->work = 0;
    }
    pieces->bytes -= evr_chunk_size(&piece->lists);
    return piece;
}

static evr_open_piece *find_earlier_run(const evr_pieces *pieces, const evr_piece *job)
{
    for (size_t i = 0; job->is_job && i < pieces->waiting.count; i++) {
        const evr_piece *other = &pieces->waiting.items[i]->head;
        if (other->is_job && other->name == job->name && other->key == job->key &&
            other->stream < job->stream)
            return pieces->waiting.items[i];
    }
    return NULL;
}

static void send(evr_pieces *pieces, evr_open_piece *piece, evr_chunk *chunk)
{
    /* The runs of one job go in the order in which they began, though a later one may end first. */
    for (evr_open_piece *earlier; (earlier = find_earlier_run(pieces, &piece->head));)
        send(pieces, earlier, chunk);
    evr_chunk *lists = &piece->lists;
    piece->head.expected_size = lists->expected.size;
    piece->head.given_size = lists->given.size;
    evr_buffer_add(&chunk->pieces, &piece->head, sizeof piece->head);
    evr_buffer_add(&chunk->pieces, lists->expected.data, lists->expected.size);
    evr_buffer_add(&chunk->pieces, lists->given.data, lists->given.size);
    chunk->pieces.failed |= lists->expected.failed || lists->given.failed;
    pieces->bytes -= evr_chunk_size(lists);
    evr_buffer_clear(&lists->expected);
    evr_buffer_clear(&lists->given);
    evr_open_piece *last = pieces->waiting.items[--pieces->waiting.count];
    pieces->waiting.items[piece->waiting_at - 1] = last;
    last->waiting_at = piece->waiting_at;
    piece->waiting_at = 0;
    if (piece->head.is_job || piece->head.required == piece->caught_up)
        return;
    piece->caught_up = piece->head.required;
    evr_buffer_add(&pieces->catch_ups, &(evr_catch_up){piece->name_hash, piece->caught_up},
                   sizeof(evr_catch_up));
}

static bool is_required(const evr_record *record, bool is_job)
{
    if (record->kind != EVR_RECORD_FRAME)
        return true;
    return record->totals.digests.events || record->totals.digests.calls ||
           (is_job && record->edge == EVR_EDGE_END);
}

void evr_pieces_follow(evr_pieces *pieces, const evr_streams *streams, const evr_record *record,
                       bool is_expected, evr_chunk *chunk)
{
    const evr_side_stream *side = streams->side;
    evr_open_piece *piece = side->user;
    evr_piece *head = &piece->head;
    const bool is_taken_in = evr_record_is_input(record) ||
                             (record->kind == EVR_RECORD_RECEIVE && !record->posting.with_bus);
    pieces->bytes += evr_chunk_size(&piece->lists);
    head->listed += is_expected;
    if (is_taken_in || (is_expected && is_required(record, side->is_job)))
        head->required = head->listed;
    head->frames = side->frame;
    head->logic_frame = streams->logic_frame;
    if (record->kind == EVR_RECORD_LAST) {
        head->is_cut = true;
        head->cut = side->cut;
        head->open_frame = record->totals;
    }
    head->is_last = head->is_cut || (side->is_job && !side->is_open);
    if (!head->is_last)
        return;
    send(pieces, piece, chunk);
    piece->next_spare = pieces->spare;
    pieces->spare = piece;
}

void evr_pieces_send(evr_pieces *pieces, evr_chunk *chunk)
{
    while (pieces->waiting.count)
        send(pieces, pieces->waiting.items[pieces->waiting.count - 1], chunk);
    chunk->pieces.failed |= pieces->catch_ups.failed;
}
