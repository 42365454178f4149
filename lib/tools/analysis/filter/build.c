/* Turns text into a filter. */
#include "tools/analysis/filter/filter_internal.h"

#include "base/escape.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

enum {
    TERM_BYTES_SHOWN = 120
};

typedef struct build {
    evr_filter *filter;
    evr_bytes texts[EVR_FILTER_TERMS_MAX];
    evr_error *error;
} build;

static evr_key key_of(const evr_term_syntax *syntax)
{
    for (evr_key key = 0; !syntax->is_field && key < EVR_KEY_FIELD; key++)
        if (strcmp(syntax->key, evr_key_name(key)) == 0)
            return key;
    return EVR_KEY_FIELD;
}

static bool add_range(evr_term *term, evr_range range, evr_error *error)
{
    evr_range *added = EVR_ARRAY_PUSH(&term->ranges);
    if (!added)
        return EVR_FAIL_MEMORY(error);
    *added = range;
    return true;
}

static bool add_words(evr_term *term, const char *glob, evr_error *error)
{
    const bool is_kind = term->key == EVR_KEY_KIND;
    const unsigned last = is_kind ? (unsigned)EVR_EVENT_POSTED : (unsigned)EVR_OUTCOME_UNTRACED;
    const size_t before = term->ranges.count;
    evr_suggestion suggestion = {.nearest.wanted = glob};
    for (unsigned value = 0; value <= last; value++) {
        const char *word = is_kind ? evr_event_kind_name((evr_event_kind)value)
                                   : evr_event_outcome_name((evr_event_outcome)value);
        evr_suggestion_offer(&suggestion, word);
        if (evr_glob_matches(glob, evr_text_bytes(word)) &&
            !add_range(term, (evr_range){value, value}, error))
            return false;
    }
    return term->ranges.count > before ||
           evr_suggestion_fail(&suggestion, evr_key_name(term->key), error);
}

static bool parse_bound(evr_key key, const char *text, uint64_t *value, evr_error *error)
{
    if (key >= EVR_KEY_TIME) {
        int64_t duration_ns = 0;
        const bool parsed = evr_parse_duration_with_unit(text, &duration_ns);
        *value = (uint64_t)duration_ns;
        return parsed ||
               EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "%s takes a number and a unit (ns, us, ms, s, m or h), as in 1.5ms",
                        evr_key_name(key));
    }
    return (evr_parse_count(text + (*text == '#'), value) && *value <= INT64_MAX) ||
           EVR_FAIL(error, EVR_ERROR_ARGUMENT, "%s takes a whole number, or a range such as 10..20",
                    evr_key_name(key));
}

static bool add_numbers(evr_term *term, const evr_choice *choice, evr_error *error)
{
    evr_range range = {0, UINT64_MAX};
    if ((choice->low && !parse_bound(term->key, choice->low, &range.first, error)) ||
        (choice->high && !parse_bound(term->key, choice->high, &range.last, error)))
        return false;
    if (!choice->is_range)
        range.last = range.first;
    if (range.first > range.last || (choice->excludes_ends && !range.last))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the range is empty");
    range.first += choice->excludes_ends && choice->low;
    range.last -= choice->excludes_ends && choice->high;
    return add_range(term, range, error);
}

static bool add_choice(evr_term *term, const evr_choice *choice, evr_error *error)
{
    if (evr_choice_names_thread(term->key, choice))
        return true;
    if (term->key >= EVR_KEY_ID)
        return term->key == EVR_KEY_FIELD || add_numbers(term, choice, error);
    if (choice->is_range)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "%s takes = or !=, and no range",
                        evr_key_name(term->key));
    return term->key < EVR_KEY_KIND || add_words(term, choice->low, error);
}

static bool check_recorded(const evr_setup *setup, evr_key key, evr_error *error)
{
    if (setup->untimed && key >= EVR_KEY_TIME && key <= EVR_KEY_WAIT)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "this recording was made from text, so it has no timings");
    if (setup->lean && !setup->keep_ns &&
        (key == EVR_KEY_HANDLER || key == EVR_KEY_DURATION || key == EVR_KEY_WAIT ||
         key == EVR_KEY_CAUSE_HANDLER || key == EVR_KEY_CAUSE_EVENT))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "a lean recording has no deliveries; `evr replay --record` gives the full "
                        "trace");
    return true;
}

static bool resolve(evr_filter *filter, evr_term *term, evr_error *error)
{
    if (!check_recorded(&evr_recording_run(filter->recording)->setup, term->key, error))
        return false;
    for (size_t i = 0; i < term->syntax.choices.count; i++)
        if (!add_choice(term, &term->syntax.choices.items[i], error))
            return false;
    return evr_term_resolve_new(term, filter->recording) || EVR_FAIL_MEMORY(error);
}

/* Whether a key hides a payload field of the same name. */
static bool hides_field(const evr_filter *filter, const evr_term *term)
{
    if (!term->syntax.key || term->syntax.is_bare || term->key == EVR_KEY_FIELD)
        return false;
    const uint32_t types = evr_recording_run(filter->recording)->types;
    for (evr_type_id id = 1; id <= types && !evr_recording_error(filter->recording); id++) {
        const evr_layout *layout = evr_filter_allowed_type(filter, id);
        if (layout && evr_layout_find(layout, term->syntax.key))
            return true;
    }
    return false;
}

/* Puts the term that is at fault in front of a message. */
static bool prefix_with_term(const build *b, size_t index, evr_error *error)
{
    if (error->status == EVR_ERROR_MEMORY)
        return false;
    const evr_term *term = &b->filter->terms[index];
    const evr_bytes text = b->texts[index];
    evr_buffer message = {0};
    evr_escape(&message,
               (evr_bytes){text.data, text.size < TERM_BYTES_SHOWN ? text.size : TERM_BYTES_SHOWN});
    evr_buffer_printf(&message, "%s: %s", text.size > TERM_BYTES_SHOWN ? "..." : "",
                      error->message);
    if (hides_field(b->filter, term))
        evr_buffer_printf(&message, " (the payload field is .%s)", term->syntax.key);
    const char *prefixed = evr_buffer_text(&message);
    if (!message.failed)
        evr_error_set(error, error->status, "%s", prefixed);
    evr_buffer_free(&message);
    return false;
}

static bool add_term(build *b, evr_bytes text)
{
    evr_filter *filter = b->filter;
    if (filter->term_count == EVR_FILTER_TERMS_MAX)
        return EVR_FAIL(b->error, EVR_ERROR_TOO_LARGE, "a filter has at most %d terms",
                        EVR_FILTER_TERMS_MAX);
    const size_t index = filter->term_count++;
    evr_term *term = &filter->terms[index];
    b->texts[index] = text;
    term->key = EVR_KEY_FIELD;
    if (!evr_term_parse(text, &term->syntax, b->error))
        return prefix_with_term(b, index, b->error);
    term->key = key_of(&term->syntax);
    term->on_state = term->key == EVR_KEY_CHECK || term->key == EVR_KEY_READ;
    /* An event's field had these two names before they were keys. */
    if (term->on_state && hides_field(filter, term)) {
        term->key = EVR_KEY_FIELD;
        term->on_state = false;
    }
    filter->picks_calls |= term->key == EVR_KEY_HANDLER;
    filter->needs_call |=
        term->key == EVR_KEY_DURATION || (term->key == EVR_KEY_HANDLER && !term->syntax.negated);
    return resolve(filter, term, b->error) || prefix_with_term(b, index, b->error);
}

static bool add_line(build *b, evr_bytes line)
{
    for (evr_bytes text; (text = evr_term_split(&line)).size;)
        if (!add_term(b, text))
            return false;
    return true;
}

/* A shell word with spaces in it may be a whole filter, quoted to hide > from the shell, or one
 * term whose value has a space. It is one term if it starts with a term and a later part has no
 * operator. */
static bool is_one_term(evr_bytes word)
{
    const evr_bytes first = evr_term_split(&word);
    if (!evr_term_has_operator(first))
        return false;
    for (evr_bytes text; (text = evr_term_split(&word)).size;)
        if (!evr_term_has_operator(text))
            return true;
    return false;
}

static bool add_text(build *b, const char *text, bool is_word)
{
    const evr_bytes bytes = evr_text_bytes(text);
    if (bytes.size > EVR_FILTER_TEXT_MAX)
        return EVR_FAIL(b->error, EVR_ERROR_TOO_LARGE, "a filter's text is at most %d bytes",
                        EVR_FILTER_TEXT_MAX);
    return is_word && is_one_term(bytes) ? add_term(b, bytes) : add_line(b, bytes);
}

static bool is_in_some_event(const evr_filter *filter, const evr_term *term)
{
    for (evr_type_id id = 1; id < term->bindings.count; id++)
        if (term->bindings.items[id].has_field && evr_filter_allowed_type(filter, id))
            return true;
    return false;
}

/* A field may be of events, of checks and reads, or of both. */
static bool check_field_term(evr_filter *filter, evr_term *term, evr_error *error)
{
    evr_error of_state = {0};
    term->on_events = evr_term_check_names(filter, term, error);
    term->on_state = evr_state_term_check(filter->recording, term, &of_state);
    if (of_state.status && !is_in_some_event(filter, term))
        *error = of_state;
    return term->on_events || term->on_state;
}

static bool check_term(const build *b, size_t index)
{
    evr_filter *filter = b->filter;
    evr_term *term = &filter->terms[index];
    if (term->key == EVR_KEY_FIELD ? check_field_term(filter, term, b->error)
                                   : evr_term_check_names(filter, term, b->error))
        return true;
    prefix_with_term(b, index, b->error);
    if (b->error->status != EVR_ERROR_NOT_FOUND || !evr_recording_run(filter->recording)->live)
        return false;
    if (term->key == EVR_KEY_FIELD)
        term->on_events = term->on_state = true;
    if (!filter->warning.status)
        filter->warning = *b->error;
    return true;
}

/* Fields come last, since a misspelt type would otherwise be reported as a missing field. */
static bool check_terms(const build *b)
{
    for (int fields = 0; fields <= 1; fields++)
        for (size_t i = 0; i < b->filter->term_count; i++)
            if ((b->filter->terms[i].key == EVR_KEY_FIELD) == fields && !check_term(b, i))
                return false;
    return true;
}

static bool fits_marks(const evr_term *term)
{
    return term->on_state || term->key == EVR_KEY_FRAME || term->key == EVR_KEY_TIME ||
           term->key == EVR_KEY_THREAD || term->key == EVR_KEY_SITE ||
           term->key == EVR_KEY_CAUSE_HANDLER;
}

/* Works out what the terms together ask for. One that can only be about the state has the others be
 * about it too, unless some can only be about events. */
static bool settle_subject(evr_filter *filter, evr_error *error)
{
    bool needs_state = false, has_subject = false;
    for (size_t i = 0; i < filter->term_count; i++) {
        const evr_term *term = &filter->terms[i];
        filter->needs_events |= !fits_marks(term);
        needs_state |= term->on_state && !term->on_events;
        has_subject |= term->key != EVR_KEY_FRAME && term->key != EVR_KEY_TIME;
    }
    filter->picks_events = filter->needs_events || (has_subject && !needs_state);
    for (size_t i = 0; i < filter->term_count; i++) {
        evr_term *term = &filter->terms[i];
        term->on_events &= filter->picks_events;
        filter->state_terms |= (uint64_t)term->on_state << i;
        filter->frame_terms |= (uint64_t)(term->on_state && !term->on_events) << i;
    }
    filter->state = filter->state_terms ? evr_state_terms_create(filter) : NULL;
    return !filter->state_terms || filter->state || EVR_FAIL_MEMORY(error);
}

static evr_filter *create(evr_recording *recording, const char *const *texts, size_t count,
                          bool are_words, evr_error *error)
{
    evr_error failure = {0};
    build b = {.filter = calloc(1, sizeof *b.filter), .error = &failure};
    if (!b.filter) {
        EVR_FAIL_MEMORY(error);
        return NULL;
    }
    b.filter->recording = recording;
    bool built = true;
    for (size_t i = 0; built && i < count; i++)
        built = add_text(&b, texts[i], are_words);
    if (built && check_terms(&b) && settle_subject(b.filter, &failure) &&
        !evr_recording_error(recording))
        return b.filter;
    if (error)
        *error = evr_recording_error(recording) ? *evr_recording_error(recording) : failure;
    evr_filter_destroy(b.filter);
    return NULL;
}

evr_filter *evr_filter_from_words(evr_recording *recording, const char *const *words, size_t count,
                                  evr_error *error)
{
    return create(recording, words, count, true, error);
}

evr_filter *evr_filter_from_line(evr_recording *recording, const char *line, evr_error *error)
{
    return create(recording, &line, 1, false, error);
}

void evr_filter_destroy(evr_filter *filter)
{
    for (size_t i = 0; filter && i < filter->term_count; i++) {
        evr_term *term = &filter->terms[i];
        for (size_t type = 0; type < term->bindings.count; type++)
            free(term->bindings.items[type].tests.items);
        free(term->bindings.items);
        for (size_t pair = 0; pair < term->sample_bindings.count; pair++)
            free(term->sample_bindings.items[pair].tests.items);
        free(term->sample_bindings.items);
        evr_map_free(&term->sample_places);
        free(term->matches.items);
        free(term->ranges.items);
        evr_term_free(&term->syntax);
    }
    if (filter)
        evr_state_terms_destroy(filter->state);
    free(filter);
}
