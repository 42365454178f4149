/* Resolves a filter's terms against a recording's names and types. */
#include "tools/analysis/filter/filter_internal.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "base/quantity.h"
#include "tools/analysis/state/field_names.h"

const char *evr_key_name(evr_key key)
{
    static const char *const names[EVR_KEY_FIELD + 1] = {
        "type",  "handler", "cause_handler", "bus",      "source", "check",
        "read",  "site",    "kind",          "outcome",  "id",     "cause_event",
        "frame", "thread",  "time",          "duration", "wait"};
    return names[key];
}

static evr_name_role role_of(evr_key key)
{
    EVR_ASSERT(key >= EVR_KEY_HANDLER && key <= EVR_KEY_SITE);
    if (key == EVR_KEY_BUS)
        return EVR_ROLE_BUS;
    if (key == EVR_KEY_SOURCE)
        return EVR_ROLE_SOURCE;
    if (key == EVR_KEY_CHECK)
        return EVR_ROLE_CHECK;
    if (key == EVR_KEY_READ)
        return EVR_ROLE_READ;
    return key == EVR_KEY_SITE ? EVR_ROLE_SITE : EVR_ROLE_HANDLER;
}

/* A site may be given without its leading folders, and without its line. */
static bool site_matches(const char *glob, const char *site)
{
    for (;;) {
        const evr_bytes whole = evr_text_bytes(site);
        const char *line = strrchr(site, ':');
        if (evr_glob_matches(glob, whole) ||
            (line && evr_glob_matches(glob, (evr_bytes){whole.data, (size_t)(line - site)})))
            return true;
        const char *slash = strchr(site, '/');
        if (!slash)
            return false;
        site = slash + 1;
    }
}

bool evr_choice_names_thread(evr_key key, const evr_choice *choice)
{
    uint64_t number;
    return key == EVR_KEY_THREAD && !choice->is_range &&
           !evr_parse_count(choice->low + (*choice->low == '#'), &number);
}

static bool choice_matches(const evr_choice *choice, evr_key key, const char *name)
{
    if (key == EVR_KEY_THREAD && !evr_choice_names_thread(key, choice))
        return false;
    return key == EVR_KEY_SITE ? site_matches(choice->low, name)
                               : evr_glob_matches(choice->low, evr_text_bytes(name));
}

static const evr_layout *event_layout(evr_recording *recording, evr_type_id id)
{
    const evr_type_info *type = evr_recording_type(recording, id);
    return type && evr_use_is_event(type->use) ? type->layout : NULL;
}

const char *evr_key_name_of_id(evr_recording *recording, evr_key key, uint32_t id)
{
    if (key == EVR_KEY_TYPE) {
        const evr_layout *layout = event_layout(recording, id);
        return layout ? layout->name : NULL;
    }
    if (!id)
        return NULL;
    const evr_name_role role = evr_recording_name_role(recording, id);
    const bool fits = key == EVR_KEY_THREAD ? role == EVR_ROLE_THREAD || role == EVR_ROLE_JOB
                                            : role == role_of(key);
    return fits ? evr_recording_name(recording, id) : NULL;
}

bool evr_key_has_id(evr_recording *recording, evr_key key, size_t id)
{
    const evr_run *run = evr_recording_run(recording);
    return id <= (key == EVR_KEY_TYPE || key == EVR_KEY_FIELD ? run->types : run->names) &&
           !evr_recording_error(recording);
}

static bool resolve_new_names(evr_term *term, evr_recording *recording)
{
    while (evr_key_has_id(recording, term->key, term->matches.count)) {
        const char *name = evr_key_name_of_id(recording, term->key, (uint32_t)term->matches.count);
        bool *matches = EVR_ARRAY_PUSH(&term->matches);
        if (!matches)
            return false;
        for (size_t i = 0; name && !*matches && i < term->syntax.choices.count; i++)
            *matches = choice_matches(&term->syntax.choices.items[i], term->key, name);
    }
    return true;
}

static bool resolve_new_types(evr_term *term, evr_recording *recording)
{
    while (evr_key_has_id(recording, term->key, term->bindings.count)) {
        const evr_layout *layout = event_layout(recording, (evr_type_id)term->bindings.count);
        evr_field_binding *binding = EVR_ARRAY_PUSH(&term->bindings);
        if (!binding ||
            (layout && !evr_field_bind(&term->syntax, term->syntax.key, layout, binding)))
            return false;
    }
    return true;
}

bool evr_term_resolve_new(evr_term *term, evr_recording *recording)
{
    if (term->key == EVR_KEY_FIELD)
        return resolve_new_types(term, recording);
    return (term->key > EVR_KEY_SITE && term->key != EVR_KEY_THREAD) ||
           resolve_new_names(term, recording);
}

const evr_layout *evr_filter_allowed_type(const evr_filter *filter, evr_type_id id)
{
    for (size_t i = 0; i < filter->term_count; i++) {
        const evr_term *term = &filter->terms[i];
        if (term->key == EVR_KEY_TYPE && id < term->matches.count &&
            term->matches.items[id] == term->syntax.negated)
            return NULL;
    }
    return event_layout(filter->recording, id);
}

static bool check_name(evr_recording *recording, evr_key key, const evr_choice *choice,
                       evr_error *error)
{
    for (uint32_t id = 1; evr_key_has_id(recording, key, id); id++) {
        const char *name = evr_key_name_of_id(recording, key, id);
        if (name && choice_matches(choice, key, name))
            return true;
    }
    evr_suggestion suggestion = {.nearest.wanted = choice->low};
    for (uint32_t id = 1; evr_key_has_id(recording, key, id); id++) {
        const char *name = evr_key_name_of_id(recording, key, id);
        if (name)
            evr_suggestion_offer(&suggestion, name);
    }
    return evr_suggestion_fail(
        &suggestion, evr_key_name(key == EVR_KEY_CAUSE_HANDLER ? EVR_KEY_HANDLER : key), error);
}

static bool refuse_key(const evr_filter *filter, const evr_term *term, evr_error *error)
{
    evr_suggestion suggestion = {.nearest.wanted = term->syntax.key};
    bool is_elsewhere = false;
    for (evr_type_id id = 1; id < term->bindings.count; id++) {
        const evr_layout *layout = evr_filter_allowed_type(filter, id);
        is_elsewhere |= term->bindings.items[id].has_field;
        if (layout)
            EVR_EACH_LEAF (leaf, layout)
                evr_suggestion_offer(&suggestion, leaf->path);
    }
    if (is_elsewhere)
        return evr_suggestion_fail(&suggestion, "type that was asked for has the field", error);
    evr_offer_field_names(filter->recording, &suggestion);
    for (evr_key key = 0; !term->syntax.is_field && key < EVR_KEY_FIELD; key++)
        evr_suggestion_offer(&suggestion, evr_key_name(key));
    return evr_suggestion_fail(&suggestion, term->syntax.is_field ? "field" : "key or field",
                               error);
}

/* A choice need only make sense for one of the types that have the field. */
static bool check_field(const evr_filter *filter, const evr_term *term, const evr_choice *choice,
                        evr_error *error)
{
    const evr_leaf *closest = NULL;
    for (evr_type_id id = 1; id < term->bindings.count; id++) {
        const evr_layout *layout = evr_filter_allowed_type(filter, id);
        if (layout && evr_field_has_test(&term->bindings.items[id], choice))
            return true;
        const evr_leaf *leaf = layout ? evr_field_named(term->syntax.key, layout) : NULL;
        if (leaf && (!closest || leaf->names))
            closest = leaf;
    }
    return closest ? evr_field_refuse(closest, choice, error) : refuse_key(filter, term, error);
}

bool evr_term_check_names(const evr_filter *filter, const evr_term *term, evr_error *error)
{
    for (size_t i = 0; i < term->syntax.choices.count; i++) {
        const evr_choice *choice = &term->syntax.choices.items[i];
        if (term->key == EVR_KEY_FIELD && !check_field(filter, term, choice, error))
            return false;
        if ((term->key <= EVR_KEY_SITE || evr_choice_names_thread(term->key, choice)) &&
            !check_name(filter->recording, term->key, choice, error))
            return false;
    }
    return true;
}
