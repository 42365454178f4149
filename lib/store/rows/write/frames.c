#include "store/rows/write/building.h"

void evr_builder_digests(evr_builder *builder, evr_digests digests, uint64_t events)
{
    builder->frame.has_digests = true;
    builder->frame.digests = digests;
    builder->frame.events = events < EVR_ID_MAX ? events : EVR_ID_MAX;
}

bool evr_frames_write_current(evr_builder *builder, evr_bytes open)
{
    evr_stored_frame *frame = &builder->frame;
    frame->last_event = builder->row.run.events;
    const uint64_t sum = builder->row.frame_sum + evr_checksum_frame(frame, open);
    const evr_bytes digests = {(const uint8_t *)&frame->digests, sizeof frame->digests};
    return evr_database_run(
        &builder->database, "REPLACE INTO _frame VALUES (?,?,?,?,?,?,?,?,?,?,?)",
        EVR_CELLS(EVR_INT(frame->number), EVR_INT(frame->time_ns),
                  EVR_INT_IF(frame->finished, frame->duration_ns), EVR_INT(frame->events),
                  EVR_INT(frame->first_event), EVR_INT(frame->last_event),
                  EVR_INT(builder->row.run.marks), EVR_INT(frame->by_dispatch),
                  EVR_INT(evr_checksum_fold(sum)), EVR_BLOB_CELL(open),
                  frame->has_digests ? EVR_BLOB_CELL(digests) : EVR_NULL));
}

void evr_builder_frame(evr_builder *builder, bool by_dispatch)
{
    if (!evr_marks_close_groups(builder))
        return;
    evr_stored_frame *frame = &builder->frame;
    const int64_t now_ns = builder->thread->now_ns;
    frame->finished = true;
    frame->by_dispatch = by_dispatch;
    frame->duration_ns = now_ns > frame->time_ns ? now_ns - frame->time_ns : 0;
    evr_open_levels_list(builder, &builder->scratch);
    if (builder->scratch.failed)
        EVR_NO_MEMORY(&builder->database);
    evr_frames_write_current(builder, evr_buffer_bytes(&builder->scratch));
    builder->row.frame_sum = 0;
    *frame = (evr_stored_frame){.number = ++builder->row.run.frames,
                                .time_ns = frame->time_ns + frame->duration_ns,
                                .first_event = builder->row.run.events + 1};
}
