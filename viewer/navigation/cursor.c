#include "viewer/navigation/cursor.h"

#include "tools/analysis/wording/wording.h"

#include <inttypes.h>
#include <string.h>

enum {
    SETUP_ROWS_SHOWN = 10,
    SETUP_ROWS_MAX = 500
};

row cursor_row(viewer *model)
{
    row here = {.kind = EVR_RECORD_FRAME, .id = model->cursor.frame};
    row_cache_get(&model->flow.rows, model->cursor, &here);
    return here;
}

row_key cursor_key(viewer *model)
{
    const row here = cursor_row(model);
    return row_key_of(model->cursor.frame, &here);
}

void cursor_move(viewer *model, place to)
{
    if (place_compare(to, model->cursor)) {
        model->detail_lines.top = 0;
        model->replay.shows_verdict = false;
    }
    model->cursor = to;
    model->following = false;
}

void cursor_jump(viewer *model, place to)
{
    tree_reveal(&model->flow, to);
    cursor_move(model, to);
    model->jumped = true;
}

void cursor_follow(viewer *model)
{
    place end;
    if (tree_last(&model->flow, &end))
        cursor_move(model, end);
    model->following = model->run->live;
}

void cursor_show(viewer *model)
{
    if (model->view != VIEW_TIMELINE && model->view != VIEW_STATE)
        model->view = VIEW_FLOW;
}

void cursor_push_history(viewer *model)
{
    if (model->history_count == HISTORY_MAX)
        memmove(model->history, model->history + 1,
                --model->history_count * sizeof *model->history);
    model->view = viewer_current_tab(model);
    model->history[model->history_count++] = (history_entry){cursor_key(model), model->view};
    cursor_show(model);
}

void cursor_back(viewer *model)
{
    if (!model->history_count) {
        viewer_message(model, "there is nowhere to go back to");
        return;
    }
    const history_entry last = model->history[--model->history_count];
    cursor_seek(model, last.cursor);
    viewer_open_view(model, last.view);
}

/* Times do not tell exactly which frame has another thread's delivery or call, so this reads on
 * from its swap. False on the logic thread. */
static bool place_by_reading(viewer *model, const evr_stored_event *event, row_key *key)
{
    evr_stored_swap swap;
    if (!evr_recording_swap(model->recording, event->swap, &swap))
        swap = (evr_stored_swap){.thread = event->thread, .frame = event->frame};
    evr_trace *const trace = swap.thread ? evr_trace_open(model->recording, swap.frame) : NULL;
    const evr_span wanted = key->kind == EVR_RECORD_CALL ? EVR_SPAN_CALL : EVR_SPAN_DELIVERY;
    for (const evr_record *record; trace && (record = evr_trace_next(trace));) {
        if (evr_record_opens(record) == wanted && record->event->id == key->id &&
            (!record->call || record->call == &record->event->calls[key->call])) {
            key->frame = record->frame;
            break;
        }
    }
    evr_trace_close(trace);
    return swap.thread;
}

bool key_of_event(viewer *model, uint64_t id, row_key *found)
{
    evr_stored_event event;
    if (!evr_recording_event(model->recording, id, &event))
        return false;
    *found = (row_key){.kind = event.delivery ? EVR_RECORD_DELIVER : EVR_RECORD_EVENT, .id = id};
    found->frame = evr_recording_delivery_frame(model->recording, &event);
    if (event.delivery)
        place_by_reading(model, &event, found);
    return true;
}

/* A frame can end inside a handler, so a later handler may run frames after the delivery began. */
bool key_of_call(viewer *model, uint64_t id, uint32_t call, row_key *found)
{
    evr_stored_event event;
    if (!key_of_event(model, id, found) || !evr_recording_event(model->recording, id, &event))
        return false;
    if (call >= event.call_count)
        return true;
    const int64_t start_ns = event.calls[call].start_ns;
    *found = (row_key){found->frame, EVR_RECORD_CALL, id, call};
    if (place_by_reading(model, &event, found))
        return true;
    evr_stored_frame next;
    while (call && evr_recording_frame(model->recording, found->frame + 1, &next) &&
           next.time_ns < start_ns)
        found->frame++;
    return true;
}

static bool find(viewer *model, row_key wanted, place *found)
{
    uint64_t nearest = wanted.frame;
    if (model->flow.matches.filter &&
        (!tree_nearest_frame(&model->flow, false, &nearest) || nearest != wanted.frame))
        return false;
    if (row_cache_find(&model->flow.rows, wanted, found))
        return true;
    /* A call that began at the very moment that a frame ended may be on either side. */
    wanted.frame++;
    return wanted.kind == EVR_RECORD_CALL && row_cache_find(&model->flow.rows, wanted, found);
}

bool cursor_seek(viewer *model, row_key wanted)
{
    place found;
    bool exists = find(model, wanted, &found);
    if (!exists && model->flow.matches.filter && !model->cancelled) {
        tree_set_filter(&model->flow, &(match_set){0});
        viewer_message(model, "cleared the filter, which hid this row");
        exists = find(model, wanted, &found);
    }
    if (!exists && model->flow.rows.hidden.count && !model->cancelled) {
        tree_set_hidden(&model->flow, &(hidden_set){0});
        viewer_message(model, "this row was hidden, so everything is shown again");
        exists = find(model, wanted, &found);
    }
    cursor_jump(model, exists ? found : (place){wanted.frame, 0});
    return exists;
}

bool cursor_go_to(viewer *model, row_key wanted)
{
    cursor_push_history(model);
    return cursor_seek(model, wanted);
}

bool cursor_go_to_event(viewer *model, uint64_t id)
{
    row_key wanted;
    if (!key_of_event(model, id, &wanted)) {
        viewer_error(model, "there is no event #%" PRIu64 "; the recording has %" PRIu64, id,
                     model->run->events);
        return false;
    }
    cursor_go_to(model, wanted);
    return true;
}

bool cursor_go_to_handler(viewer *model, uint64_t id, const char *handler)
{
    evr_stored_event event;
    uint32_t slowest = UINT32_MAX;
    if (!evr_recording_event(model->recording, id, &event))
        return cursor_go_to_event(model, id);
    for (uint32_t i = 0; i < event.call_count; i++)
        if (strcmp(evr_recording_name(model->recording, event.calls[i].handler), handler) == 0 &&
            (slowest == UINT32_MAX ||
             event.calls[i].duration_ns > event.calls[slowest].duration_ns))
            slowest = i;
    row_key wanted;
    return key_of_call(model, id, slowest, &wanted) && cursor_go_to(model, wanted);
}

bool cursor_go_to_frame(viewer *model, uint64_t frame)
{
    if (frame > model->run->frames) {
        viewer_error(model, "there is no frame %" PRIu64 "; the last is %" PRIu64, frame,
                     model->run->frames);
        return false;
    }
    if (frame < evr_run_first_frame(model->run)) {
        viewer_error(model, "frame %" PRIu64 " was dropped; the first that is kept is %" PRIu64,
                     frame, evr_run_first_frame(model->run));
        return false;
    }
    cursor_go_to(model, (row_key){.frame = frame, .kind = EVR_RECORD_FRAME});
    if (model->flow.level != FOLD_FRAMES)
        tree_fold(&model->flow, model->cursor, false);
    return true;
}

static bool ended_badly(const evr_run *run)
{
    return run->ending.kind == EVR_END_DEATH ||
           (run->ending.kind == EVR_END_SIGNAL &&
            (run->running.event || !evr_ending_is_interruption(run->ending)));
}

static void show_ending(viewer *model)
{
    const evr_cause running = model->run->running;
    row_key handler;
    cursor_follow(model);
    if (running.event && key_of_call(model, running.event, running.call, &handler))
        cursor_seek(model, handler);
    evr_buffer ending = {0};
    evr_buffer stack = {0};
    evr_say_ending(&ending, model->recording);
    evr_recording_stack(model->recording, &stack);
    evr_buffer_add_text(&ending, stack.size ? "; T shows the stack" : "");
    evr_buffer_free(&stack);
    (ended_badly(model->run) ? viewer_error : viewer_message)(model, "the program %s",
                                                              evr_buffer_text(&ending));
    evr_buffer_free(&ending);
}

/* A program begins by subscribing, which can fill the first screen with nothing of interest. */
static void skip_setup(viewer *model)
{
    place at = {0};
    row seen;
    for (int count = 0; count < SETUP_ROWS_MAX && tree_step_unfolded(&model->flow, false, &at) &&
                        row_cache_get(&model->flow.rows, at, &seen);
         count++)
        if (seen.kind == EVR_RECORD_DELIVER) {
            if (count > SETUP_ROWS_SHOWN)
                cursor_jump(model, (place){at.frame, at.frame ? 0 : at.row});
            return;
        }
}

/* Its first frame is only partly there, and opens with all that was carried over. */
static void show_stretch(viewer *model)
{
    uint64_t frame = model->run->stretch.frame + 1;
    if (tree_nearest_frame(&model->flow, true, &frame))
        cursor_jump(model, (place){frame, 0});
    evr_buffer text = {0};
    evr_say_stretch(&text, model->run);
    viewer_message(model, "%s", evr_buffer_text(&text));
    evr_buffer_free(&text);
}

void cursor_init(viewer *model)
{
    model->cursor.frame = evr_run_first_frame(model->run);
    if (model->options.program)
        return;
    if (model->run->live)
        cursor_follow(model);
    else if (ended_badly(model->run))
        show_ending(model);
    else if (model->run->truncation)
        viewer_error(model, "the recording is incomplete: %s",
                     evr_truncation_reason(model->run->truncation));
    else if (model->run->stretch.history)
        show_stretch(model);
    else
        skip_setup(model);
}

void cursor_after_refresh(viewer *model, row_key before)
{
    place found;
    const bool has_fallen_behind = model->run->truncation == EVR_TRUNCATED_FELL_BEHIND;
    if (has_fallen_behind)
        viewer_error(model, "the viewer could not keep up with the program, which runs on; open "
                            "the recording again for what has come since");
    if (model->following && !model->run->live && !has_fallen_behind)
        show_ending(model);
    else if (model->following)
        cursor_follow(model);
    else
        model->cursor =
            row_cache_find(&model->flow.rows, before, &found) ? found : (place){before.frame, 0};
}
