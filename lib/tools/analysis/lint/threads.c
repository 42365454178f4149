/* The lint rules for work on other threads that a replay cannot compare. */
#include "base/escape.h"
#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/wording/wording.h"

/* Events and checks that no stream holds, grouped by type or name. A post is compared by the stream
 * that receives it, and any other waiting event by the one that delivers it. */

static bool is_left_out(const evr_record *record)
{
    if (record->kind == EVR_RECORD_CHECK || record->span == EVR_SPAN_DELIVERY)
        return true;
    return !record->event->delivery && record->event_kind != EVR_EVENT_POSTED;
}

static bool visit_unnamed(evr_linter *linter, void *state, const evr_record *record)
{
    (void)state;
    if (evr_linter_is_in_stream(linter, record->thread) || !is_left_out(record) ||
        linter->run->setup.format == 1)
        return true;
    const bool is_check = record->kind == EVR_RECORD_CHECK;
    const uint64_t subject = is_check ? (uint64_t)record->name << 32 : record->event->type->id;
    if (evr_linter_repeats(linter, EVR_LINT_UNNAMED_THREAD, subject))
        return true;
    evr_buffer *message = &linter->message;
    evr_buffer_add_text(message, "a replay does not compare ");
    if (is_check)
        evr_say_named(message, "check ", linter->recording, record->name);
    else
        evr_linter_say_type(linter, record->event->type->id);
    evr_buffer_add_text(message, ", since its thread had no name and was in no job");
    return evr_linter_report(linter, subject,
                             is_check ? evr_lint_at_mark(EVR_LINT_UNNAMED_THREAD, record)
                                      : evr_lint_at_event(EVR_LINT_UNNAMED_THREAD, record->event));
}

/* A lean recording has only a flag for them. */
static bool finish_unnamed(evr_linter *linter, void *state)
{
    (void)state;
    if (!(linter->run->ending.flags & EVR_UNRECORDED_THREAD))
        return true;
    evr_buffer_add_text(&linter->message, "the recording lacks the events or checks of a thread "
                                          "that had no name and was in no job");
    return evr_linter_report(
        linter, 0,
        (evr_lint_finding){.rule = EVR_LINT_UNNAMED_THREAD, .frame = linter->run->frames});
}

const evr_lint_detector evr_lint_unnamed_threads = {
    .kinds = 1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_DELIVER | 1u << EVR_RECORD_CHECK,
    .visit = visit_unnamed,
    .finish = finish_unnamed};

/* Names that two threads had at once. The state is the set of those that are held. */

static bool visit_name(evr_linter *linter, void *state, const evr_record *mark)
{
    evr_map *held = state;
    if (mark->edge != EVR_EDGE_BEGIN) {
        evr_map_remove(held, mark->name);
        return true;
    }
    if (!evr_map_get(held, mark->name))
        return evr_map_put(held, mark->name, true);
    if (evr_linter_repeats(linter, EVR_LINT_SHARED_NAME, mark->name))
        return true;
    evr_say_named(&linter->message, "several threads were called ", linter->recording, mark->name);
    evr_buffer_add_text(&linter->message, " at once, so a replay compares none of them");
    return evr_linter_report(linter, mark->name, evr_lint_at_mark(EVR_LINT_SHARED_NAME, mark));
}

static void free_names(void *state)
{
    evr_map_free(state);
}

const evr_lint_detector evr_lint_shared_names = {.kinds = 1u << EVR_RECORD_THREAD,
                                                 .state_size = sizeof(evr_map),
                                                 .visit = visit_name,
                                                 .free_state = free_names};
