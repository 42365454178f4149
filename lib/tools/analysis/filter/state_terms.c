/* Terms about checks and reads.
 *
 * A recording does not list which type each name has, so a term is bound to a name and a type when
 * a sample of them is first met. A set of terms is a bit for each. What a frame meets is worked out
 * from its marks when it is first asked for. */
#include "tools/analysis/filter/filter_internal.h"

#include "base/escape.h"
#include "tools/analysis/state/field_names.h"

#include <stdlib.h>

enum {
    CACHED_FRAMES = 64,
    MARKS_SEARCHED = 1 << 16 /* for the type of a name, so that a wrong value can be refused */
};

_Static_assert(EVR_FILTER_TERMS_MAX <= 64, "a set of terms is one word");

typedef struct cached_frame {
    uint64_t number; /* plus 1 */
    uint64_t marks;  /* how many the recording had, for a frame that may still grow; or 0 */
    uint64_t met;
} cached_frame;

struct evr_state_terms {
    evr_filter *filter;
    evr_samples samples;       /* of the mark that is being tested */
    evr_samples frame_samples; /* and of its frame's */
    evr_mark_reader frame_marks;
    cached_frame frames[CACHED_FRAMES];
};

evr_state_terms *evr_state_terms_create(evr_filter *filter)
{
    evr_state_terms *terms = calloc(1, sizeof *terms);
    if (terms) {
        terms->filter = filter;
        terms->frame_marks.recording = filter->recording;
    }
    return terms;
}

void evr_state_terms_destroy(evr_state_terms *terms)
{
    if (!terms)
        return;
    evr_samples_free(&terms->samples);
    evr_samples_free(&terms->frame_samples);
    evr_mark_reader_free(&terms->frame_marks);
    free(terms);
}

static bool bind_sample(const evr_term *term, const char *name, const evr_samples *sample,
                        evr_field_binding *binding)
{
    const char *key = term->syntax.key, *rest = evr_path_after_name(key, name);
    const evr_layout *layout = sample->value.layout;
    if (sample->is_scalar)
        return !rest || evr_field_bind(&term->syntax, *rest ? rest : "*", layout, binding);
    return (!rest || !*rest || evr_field_bind(&term->syntax, rest, layout, binding)) &&
           (binding->has_field || evr_field_bind(&term->syntax, key, layout, binding));
}

/* NULL when memory runs out. */
static const evr_field_binding *binding_for(evr_filter *filter, evr_term *term,
                                            const evr_record *mark, const evr_samples *sample)
{
    const uint32_t type =
        mark->type ? mark->type->id : UINT32_MAX - (uint32_t)sample->value.layout->leaves->kind;
    const uint64_t pair = (uint64_t)mark->name << 32 | type;
    const uint64_t number = evr_map_get(&term->sample_places, pair);
    if (number)
        return &term->sample_bindings.items[number - 1];
    evr_field_binding *binding = EVR_ARRAY_PUSH(&term->sample_bindings);
    if (binding &&
        bind_sample(term, evr_recording_name(filter->recording, mark->name), sample, binding) &&
        evr_map_put(&term->sample_places, pair, term->sample_bindings.count))
        return binding;
    evr_recording_lacks_memory(filter->recording);
    return NULL;
}

typedef struct sample_test {
    uint64_t applies, passes;
} sample_test;

static sample_test test_sample(evr_filter *filter, const evr_record *mark,
                               const evr_samples *sample)
{
    sample_test result = {0};
    for (size_t i = 0; i < filter->term_count; i++) {
        evr_term *term = &filter->terms[i];
        bool applies = false, passes = false;
        if (term->on_state && term->key == EVR_KEY_FIELD) {
            const evr_field_binding *binding = binding_for(filter, term, mark, sample);
            applies = binding && binding->has_field;
            passes = applies && evr_field_passes(&term->syntax, binding, sample->value.layout,
                                                 sample->value.wire);
        } else if (term->on_state) {
            applies = (term->key == EVR_KEY_CHECK) == (mark->kind == EVR_RECORD_CHECK);
            passes = applies && evr_term_name_passes(filter, term, mark->name);
        }
        result.applies |= (uint64_t)applies << i;
        result.passes |= (uint64_t)passes << i;
    }
    return result;
}

static bool next_sample(evr_filter *filter, evr_samples *samples)
{
    return evr_samples_next(samples) ||
           (samples->text.failed && evr_recording_lacks_memory(filter->recording));
}

bool evr_state_terms_frame(evr_state_terms *terms, uint64_t frame, uint64_t wanted)
{
    evr_filter *filter = terms->filter;
    const evr_run *run = evr_recording_run(filter->recording);
    cached_frame *cached = &terms->frames[frame % CACHED_FRAMES];
    const uint64_t marks = frame >= run->frames ? run->marks : 0;
    if (cached->number != frame + 1 || cached->marks != marks) {
        *cached = (cached_frame){frame + 1, marks, 0};
        evr_mark_reader_choose_frames(&terms->frame_marks, frame, frame);
        for (const evr_record *mark; (mark = evr_mark_reader_next(&terms->frame_marks));) {
            evr_samples_begin(&terms->frame_samples, mark);
            while (evr_mark_is_state(mark) && next_sample(filter, &terms->frame_samples))
                cached->met |= test_sample(filter, mark, &terms->frame_samples).passes;
        }
    }
    return (cached->met & wanted) == wanted;
}

bool evr_state_terms_sample(evr_state_terms *terms, const evr_record *mark,
                            const evr_samples *sample)
{
    const sample_test result = test_sample(terms->filter, mark, sample);
    const uint64_t others = terms->filter->state_terms & ~result.applies;
    return result.applies && result.passes == result.applies &&
           (!others || evr_state_terms_frame(terms, mark->frame, others));
}

bool evr_state_terms_mark(evr_state_terms *terms, const evr_record *mark)
{
    for (evr_samples_begin(&terms->samples, mark); next_sample(terms->filter, &terms->samples);)
        if (evr_state_terms_sample(terms, mark, &terms->samples))
            return true;
    return false;
}

/* What is found out about a term before any sample is tested. */
typedef struct inquiry {
    evr_recording *recording;
    const evr_term *term;
    evr_field_binding tests; /* for all the types that have the field */
    const evr_leaf *closest;
    bool takes_anything; /* since the type of a name is not known */
} inquiry;

static void try_layout(inquiry *self, const char *key, const evr_layout *layout)
{
    const evr_leaf *leaf = evr_field_named(key, layout);
    if (leaf && (!self->closest || leaf->names))
        self->closest = leaf;
    if (leaf && !evr_field_bind(&self->term->syntax, key, layout, &self->tests))
        evr_recording_lacks_memory(self->recording);
}

static void try_structs(inquiry *self, const char *key)
{
    const uint32_t types = evr_recording_run(self->recording)->types;
    for (evr_type_id id = 1; id <= types && !evr_recording_error(self->recording); id++) {
        const evr_layout *layout = evr_checked_layout(self->recording, id);
        if (layout)
            try_layout(self, key, layout);
    }
}

static const evr_choice *choice_without_test(const inquiry *self)
{
    const evr_term_syntax *syntax = &self->term->syntax;
    for (size_t i = 0; i < syntax->choices.count; i++)
        if (!evr_field_has_test(&self->tests, &syntax->choices.items[i]))
            return &syntax->choices.items[i];
    return NULL;
}

/* Returns whether the name is that of a struct. It may have several types, so its marks are tried
 * until one suits the term. */
static bool try_scalar(inquiry *self, evr_name_id name)
{
    const uint64_t count = evr_recording_run(self->recording)->marks;
    evr_mark_reader marks = {.recording = self->recording,
                             .next = 1,
                             .last = count < MARKS_SEARCHED ? count : MARKS_SEARCHED};
    evr_samples samples = {0};
    const evr_layout *tried = NULL;
    bool is_struct = false;
    for (const evr_record *mark;
         choice_without_test(self) && (mark = evr_mark_reader_next(&marks));) {
        if (!evr_mark_is_state(mark) || mark->name != name)
            continue;
        /* A blob gives a text or a number, as it succeeds or fails. */
        if (!mark->type && mark->read_kind == EVR_READ_BLOB)
            break;
        evr_samples_begin(&samples, mark);
        if (!evr_samples_next(&samples) || samples.value.layout == tried)
            continue;
        tried = samples.value.layout;
        is_struct |= !samples.is_scalar;
        if (samples.is_scalar)
            try_layout(self, "*", tried);
    }
    self->takes_anything |= !tried;
    evr_samples_free(&samples);
    evr_mark_reader_free(&marks);
    return is_struct;
}

/* Returns whether the key is the name of a struct. */
static bool try_names(inquiry *self)
{
    const char *key = self->term->syntax.key, *tried = NULL;
    bool is_struct = false;
    for (evr_name_id id = 0;
         !self->takes_anything && (id = evr_recording_next_state_name(self->recording, id));) {
        const char *rest = evr_path_after_name(key, evr_recording_name(self->recording, id));
        if (rest && !*rest && strpbrk(key, "*?"))
            self->takes_anything = true;
        else if (rest && !*rest)
            is_struct |= try_scalar(self, id);
        else if (rest && rest != tried)
            try_structs(self, tried = rest);
    }
    return is_struct;
}

bool evr_state_term_check(evr_recording *recording, const evr_term *term, evr_error *error)
{
    inquiry self = {.recording = recording, .term = term};
    try_structs(&self, term->syntax.key);
    const bool is_struct = try_names(&self);
    const evr_choice *unusable = self.takes_anything ? NULL : choice_without_test(&self);
    free(self.tests.tests.items);
    if (unusable && self.closest)
        return evr_field_refuse(self.closest, unusable, error);
    if (unusable && is_struct)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the check is of a struct, so name a field");
    return !unusable;
}
