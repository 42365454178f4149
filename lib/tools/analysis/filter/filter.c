/* Applies a filter. This runs once for each event of a scan, so it only looks things up. */
#include "tools/analysis/filter/filter_internal.h"

#include "store/threads.h"

const char *evr_filter_warning(const evr_filter *filter)
{
    return filter && filter->warning.status ? filter->warning.message : NULL;
}

bool evr_filter_is_empty(const evr_filter *filter)
{
    return !filter || !filter->term_count;
}

bool evr_filter_picks_events(const evr_filter *filter)
{
    return filter && filter->picks_events;
}

bool evr_filter_picks_state(const evr_filter *filter)
{
    return filter && filter->state_terms && !filter->needs_events;
}

bool evr_filter_needs_events(const evr_filter *filter)
{
    return filter && filter->needs_events;
}

bool evr_filter_awaits_frame(const evr_filter *filter, uint64_t frame)
{
    if (!filter || !filter->frame_terms)
        return false;
    const evr_run *run = evr_recording_run(filter->recording);
    return run->live && frame >= run->frames;
}

static bool state_passes(const evr_filter *filter, uint64_t frame)
{
    return !filter || !filter->frame_terms ||
           evr_state_terms_frame(filter->state, frame, filter->frame_terms);
}

/* Whether some value from `first` to `last` passes. */
static bool range_passes(const evr_term *term, uint64_t first, uint64_t last)
{
    for (size_t i = 0; i < term->ranges.count; i++) {
        const evr_range range = term->ranges.items[i];
        if (term->syntax.negated ? range.first <= first && last <= range.last
                                 : range.first <= last && first <= range.last)
            return !term->syntax.negated;
    }
    return term->syntax.negated;
}

static bool number_passes(const evr_term *term, uint64_t value)
{
    return range_passes(term, value, value);
}

static uint64_t elapsed(int64_t duration_ns)
{
    return duration_ns > 0 ? (uint64_t)duration_ns : 0;
}

static bool names_threads(const evr_term *term)
{
    return term->ranges.count != term->syntax.choices.count;
}

/* It may be given by its number, its name or the name of the job that it was in. */
static bool actor_passes(evr_filter *filter, evr_term *term, evr_actor actor)
{
    const bool by_number = number_passes(term, actor.thread);
    const bool by_name = evr_term_name_passes(filter, term, actor.thread_name);
    const bool by_job = evr_term_name_passes(filter, term, actor.job);
    return term->syntax.negated ? by_number && by_name && by_job : by_number || by_name || by_job;
}

static bool field_passes(evr_filter *filter, evr_term *term, const evr_stored_event *event)
{
    const evr_type_id id = event->type->id;
    if (id >= term->bindings.count)
        evr_filter_resolve_new(filter, term);
    return id < term->bindings.count && evr_field_passes(&term->syntax, &term->bindings.items[id],
                                                         event->type->layout, event->payload);
}

/* An input may be posted frames before a swap takes it in, and another thread's event may be filed
 * under a neighbouring frame. Counting each within its frame is what lets a range of time skip the
 * other frames. */
static int64_t time_in_frame(evr_recording *recording, const evr_stored_event *event)
{
    evr_stored_frame frame;
    if ((event->kind != EVR_EVENT_INPUT && !event->thread) ||
        !evr_recording_frame(recording, event->frame, &frame))
        return event->time_ns;
    if (frame.finished && event->time_ns - frame.time_ns > frame.duration_ns)
        return frame.time_ns + frame.duration_ns;
    return frame.time_ns > event->time_ns ? frame.time_ns : event->time_ns;
}

static bool term_passes(evr_filter *filter, evr_term *term, const evr_stored_event *event)
{
    switch (term->key) {
    case EVR_KEY_TYPE:
        return evr_term_name_passes(filter, term, event->type->id);
    case EVR_KEY_HANDLER:
    case EVR_KEY_CHECK:
    case EVR_KEY_READ:
        return true;
    case EVR_KEY_CAUSE_HANDLER:
        return evr_term_name_passes(filter, term, event->cause.handler);
    case EVR_KEY_BUS:
        return evr_term_name_passes(filter, term, event->bus);
    case EVR_KEY_SOURCE:
        return evr_term_name_passes(filter, term, event->source);
    case EVR_KEY_SITE:
        return evr_term_name_passes(filter, term, event->site);
    case EVR_KEY_KIND:
        return number_passes(term, event->kind);
    case EVR_KEY_OUTCOME:
        return number_passes(term, event->outcome);
    case EVR_KEY_ID:
        return number_passes(term, event->id);
    case EVR_KEY_CAUSE_EVENT:
        return number_passes(term, event->cause.event);
    case EVR_KEY_FRAME:
        return number_passes(term, event->frame);
    case EVR_KEY_THREAD:
        return names_threads(term)
                   ? actor_passes(filter, term, evr_publisher_of(filter->recording, event))
                   : number_passes(term, event->thread);
    case EVR_KEY_TIME:
        return number_passes(term, elapsed(time_in_frame(filter->recording, event)));
    case EVR_KEY_DURATION:
        return filter->picks_calls || (event->delivery && event->outcome != EVR_OUTCOME_RUNNING &&
                                       number_passes(term, elapsed(event->duration_ns)));
    case EVR_KEY_WAIT:
        return event->delivery && number_passes(term, elapsed(event->wait_ns));
    case EVR_KEY_FIELD:
        return !term->on_events || field_passes(filter, term, event);
    }
    return false;
}

bool evr_filter_call(evr_filter *filter, const evr_stored_call *call)
{
    for (size_t i = 0; filter && filter->picks_calls && i < filter->term_count; i++) {
        evr_term *term = &filter->terms[i];
        if (term->key == EVR_KEY_HANDLER && !evr_term_name_passes(filter, term, call->handler))
            return false;
        if (term->key == EVR_KEY_DURATION &&
            (call->outcome == EVR_CALL_NONE || !number_passes(term, elapsed(call->duration_ns))))
            return false;
    }
    return true;
}

bool evr_filter_event(evr_filter *filter, const evr_stored_event *event)
{
    for (size_t i = 0; filter && i < filter->term_count; i++)
        if (!term_passes(filter, &filter->terms[i], event))
            return false;
    if (!state_passes(filter, event->frame))
        return false;
    if (!filter || !filter->picks_calls)
        return true;
    for (uint32_t i = 0; i < event->call_count; i++)
        if (evr_filter_call(filter, &event->calls[i]))
            return true;
    return !event->call_count && !filter->needs_call;
}

static bool period_passes(const evr_filter *filter, uint64_t frame, uint64_t first_ns,
                          uint64_t last_ns)
{
    for (size_t i = 0; filter && i < filter->term_count; i++) {
        const evr_term *term = &filter->terms[i];
        if ((term->key == EVR_KEY_FRAME && !number_passes(term, frame)) ||
            (term->key == EVR_KEY_TIME && !range_passes(term, first_ns, last_ns)))
            return false;
    }
    return true;
}

bool evr_filter_frame(const evr_filter *filter, const evr_stored_frame *frame)
{
    const uint64_t start_ns = elapsed(frame->time_ns);
    return period_passes(filter, frame->number, start_ns, start_ns + elapsed(frame->duration_ns)) &&
           state_passes(filter, frame->number);
}

bool evr_filter_moment(const evr_filter *filter, uint64_t frame, int64_t time_ns)
{
    return period_passes(filter, frame, elapsed(time_ns), elapsed(time_ns)) &&
           state_passes(filter, frame);
}

static bool origin_passes(evr_filter *filter, evr_term *term, const evr_record *mark)
{
    if (term->key == EVR_KEY_SITE)
        return evr_term_name_passes(filter, term, mark->site);
    if (term->key == EVR_KEY_CAUSE_HANDLER)
        return evr_term_name_passes(filter, term, mark->cause.handler);
    if (term->key != EVR_KEY_THREAD)
        return true;
    return names_threads(term) ? actor_passes(filter, term, evr_author_of(filter->recording, mark))
                               : number_passes(term, mark->thread);
}

bool evr_filter_mark(evr_filter *filter, const evr_record *mark)
{
    if (!evr_mark_is_state(mark) || evr_filter_needs_events(filter) ||
        !period_passes(filter, mark->frame, elapsed(mark->time_ns), elapsed(mark->time_ns)))
        return false;
    for (size_t i = 0; filter && i < filter->term_count; i++)
        if (!origin_passes(filter, &filter->terms[i], mark))
            return false;
    return !filter || !filter->state || evr_state_terms_mark(filter->state, mark);
}

bool evr_filter_sample(evr_filter *filter, const evr_record *mark, const evr_samples *sample)
{
    return !filter || !filter->state || evr_state_terms_sample(filter->state, mark, sample);
}
