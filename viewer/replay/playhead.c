#include "viewer/replay/playhead.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"

#include <string.h>

enum {
    SUBJECT_FRAMES_MAX = 64
};

row_key key_of_frame(const viewer *model, uint64_t frame)
{
    frame = frame < model->run->frames ? frame : model->run->frames;
    frame = frame > evr_run_first_frame(model->run) ? frame : evr_run_first_frame(model->run);
    return (row_key){frame, EVR_RECORD_FRAME, frame, 0};
}

/* Whether a mark is of the thread or job in which the finding was made. */
static bool is_in_stream_of(viewer *model, const evr_finding *finding, const evr_record *mark)
{
    if (!finding->thread[0])
        return !mark->thread || finding->stream;
    const evr_actor actor = evr_author_of(model->recording, mark);
    evr_buffer words = {0};
    if (actor.job)
        evr_say_job_label(&words, model->recording, actor.job, actor.job_key);
    else
        evr_say_actor(&words, model->recording, actor);
    const bool is_same =
        strncmp(evr_buffer_text(&words), finding->thread, sizeof finding->thread - 1) == 0;
    evr_buffer_free(&words);
    return is_same;
}

/* The check, read or job that a finding names, within the event that it names, if it names one.
 * Another thread's may be listed some frames after the one that its replay had come to. */
static bool find_subject(viewer *model, const evr_finding *finding, row_key *found)
{
    row seen;
    evr_record mark;
    const uint64_t last = found->frame + (finding->stream ? SUBJECT_FRAMES_MAX : 0);
    for (uint64_t frame = found->frame; finding->subject[0] && frame <= last; frame++)
        for (place at = {frame, 1}; row_cache_get(&model->flow.rows, at, &seen); at.row++)
            if (row_mark(model->recording, &seen, &mark) && mark.cause.event == finding->event &&
                strcmp(evr_recording_name(model->recording, mark.name), finding->subject) == 0 &&
                is_in_stream_of(model, finding, &mark)) {
                *found = row_key_of(at.frame, &seen);
                return true;
            }
    return false;
}

row_key key_of_finding(viewer *model, const evr_finding *finding)
{
    const bool matched = evr_found_no_fault(finding->kind) || finding->kind == EVR_FOUND_PROCESS;
    row_key found = key_of_frame(model, matched ? UINT64_MAX : finding->frame);
    evr_stored_event event;
    if (matched) {
        tree_nearest_frame(&model->flow, true, &found.frame);
        return key_of_frame(model, found.frame);
    }
    if (find_subject(model, finding, &found) || !key_of_event(model, finding->event, &found))
        return found;
    /* An event that differs is caught when it is published, maybe frames before it is due. */
    if (evr_recording_event(model->recording, finding->event, &event) &&
        event.kind != EVR_EVENT_IMMEDIATE && event.kind != EVR_EVENT_INPUT &&
        model->replay.position.event != event.id)
        found = (row_key){event.frame, EVR_RECORD_EVENT, event.id, 0};
    return found;
}
