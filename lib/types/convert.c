#include "types/convert.h"

#include "types/compose.h"
#include "types/elements.h"
#include "types/print.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_the_same(uint64_t double_bits, uint64_t float_bits)
{
    evr_buffer wide = {0}, narrow = {0};
    evr_print_number(&wide, EVR_KIND_F64, double_bits);
    evr_print_number(&narrow, EVR_KIND_F32, float_bits);
    const bool same = !strcmp(evr_buffer_text(&wide), evr_buffer_text(&narrow));
    const bool failed = wide.failed || narrow.failed;
    evr_buffer_free(&wide);
    evr_buffer_free(&narrow);
    return same && !failed;
}

static uint64_t narrowed(evr_kind kind, uint64_t bits)
{
    uint64_t room = 0;
    evr_bits_store(kind, bits, &room);
    return evr_bits_load(kind, &room);
}

bool evr_convert_number(evr_kind from, uint64_t bits, evr_kind to, uint64_t *converted)
{
    *converted = bits;
    if (from == to)
        return true;
    if (evr_kind_is_float(from) || evr_kind_is_float(to))
        *converted = evr_bits_from_double(to, evr_bits_to_double(from, bits));
    else
        *converted = narrowed(to, bits);
    if (evr_bits_are_nan(from, bits))
        return evr_kind_is_float(to);
    return evr_bits_to_exact(from, bits) == evr_bits_to_exact(to, *converted) ||
           (from == EVR_KIND_F64 && to == EVR_KIND_F32 && print_the_same(bits, *converted));
}

static bool convert_numbers(const evr_pair *pair, evr_bytes recorded, evr_buffer *live)
{
    for (uint32_t i = 0; i < evr_leaf_elements(pair->recorded); i++) {
        uint64_t bits = evr_wire_bits(pair->recorded, recorded, i);
        const uint64_t was = bits;
        if (!evr_pair_renumber(pair, &bits) ||
            !evr_convert_number(bits == was ? pair->recorded->kind : EVR_KIND_I64, bits,
                                pair->live->kind, &bits) ||
            !evr_compose_bits(live, pair->live, i, bits))
            return false;
    }
    return true;
}

static bool convert_enumerator(const evr_leaf *leaf, evr_bytes name, evr_buffer *live)
{
    for (size_t i = 0; name.data && leaf->names && i < leaf->names->value_count; i++) {
        const evr_enum_value *value = &leaf->names->values[i];
        if (strlen(value->name) == name.size && !memcmp(value->name, name.data, name.size))
            return evr_compose_bits(live, leaf, 0, narrowed(leaf->kind, (uint64_t)value->value));
    }
    return false;
}

/* A number given as text, which is JSON's only way to write a large integer, an infinity or a
 * NaN. */
static bool convert_number_text(const evr_leaf *leaf, evr_bytes text, evr_buffer *live)
{
    char word[24], *end;
    if (!text.size || text.size >= sizeof word)
        return false;
    memcpy(word, text.data, text.size);
    word[text.size] = '\0';
    EVR_KEEP_ERRNO;
    errno = 0;
    evr_kind kind;
    uint64_t bits;
    if (strchr(word, 'n')) { /* "inf" or "nan" */
        kind = EVR_KIND_F64;
        bits = evr_bits_from_double(kind, strtod(word, &end));
    } else if (*word == '-') {
        kind = EVR_KIND_I64;
        bits = (uint64_t)strtoll(word, &end, 10);
    } else {
        kind = EVR_KIND_U64;
        bits = strtoull(word, &end, 10);
    }
    const bool whole = !errno && end == word + text.size && !isspace((unsigned char)*word);
    return whole && evr_convert_number(kind, bits, leaf->kind, &bits) &&
           evr_compose_bits(live, leaf, 0, bits);
}

static bool convert_leaf(const evr_layout *from, const evr_layout *to, const evr_pair *pair,
                         evr_bytes recorded, evr_buffer *live)
{
    const bool to_number = evr_kind_is_number(pair->live->kind);
    if (!pair->recorded->wire_size || pair->recorded->element || pair->live->element)
        return false;
    if (evr_kind_is_number(pair->recorded->kind))
        return to_number && convert_numbers(pair, recorded, live);
    const evr_bytes text = evr_wire_text(from, pair->recorded, recorded);
    return to_number ? convert_enumerator(pair->live, text, live) ||
                           convert_number_text(pair->live, text, live)
                     : evr_compose_text(live, to, pair->live, text, NULL);
}

static bool refuse_leaf(const evr_plan *plan, const evr_pair *pair, evr_bytes recorded,
                        evr_error *error)
{
    evr_buffer words = {0};
    evr_print_leaf(&words, plan->recorded, pair->recorded, recorded, 100);
    evr_buffer_add_text(&words, ", which does not fit the program's ");
    evr_print_leaf_type(&words, pair->live);
    evr_error_set(error, EVR_ERROR_FORMAT, "field \"%s\" is %s", pair->name,
                  evr_buffer_text(&words));
    evr_buffer_free(&words);
    return false;
}

static bool refuse_field(const evr_layout *live, const char *name, evr_error *error)
{
    evr_buffer fields = {0};
    evr_print_leaf_names(&fields, live);
    evr_error_set(error, EVR_ERROR_FORMAT, "the program's type has no field \"%s\" (it has: %s)",
                  name, evr_buffer_text(&fields));
    evr_buffer_free(&fields);
    return false;
}

/* A scenario with no declarations has a leaf for each value that it gives, named by its path, such
 * as "monsters[1].hp". So does a fixed array that has since become a list. A container that the
 * recorded type lacks is gathered from those. */
typedef struct conversion {
    const evr_plan *plan;
    evr_bytes recorded;
    bool drops_gone;
    bool *is_gathered; /* for each recorded leaf */
    evr_error *error;
    char path[EVR_NAME_MAX + 1];
} conversion;

static bool convert_elements(const conversion *self, const evr_plan *plan, const evr_layout *layout,
                             const evr_pair *pair, evr_buffer *live)
{
    const evr_elements elements =
        evr_wire_elements(self->plan->recorded, pair->recorded, self->recorded);
    if (elements.count > 1 && pair->live->kind != EVR_KIND_LIST)
        return refuse_leaf(self->plan, pair, self->recorded, self->error);
    evr_element_list list = {0};
    evr_buffer element = {0};
    bool converted = true;
    for (uint32_t i = 0; i < elements.count && converted; i++) {
        converted = evr_convert_payload(plan, evr_element_at(&elements, i), self->drops_gone,
                                        &element, self->error);
        evr_element_list_add(&list, evr_buffer_bytes(&element));
    }
    converted = converted && evr_element_list_finish(&list, live, layout, pair->live, self->error);
    evr_element_list_free(&list);
    evr_buffer_free(&element);
    return converted;
}

static bool gather_leaf(conversion *self, const evr_layout *layout, const evr_leaf *leaf,
                        evr_buffer *live);

/* Adds to the path. One that is too long names nothing. */
static void extend_path(conversion *self, size_t length, const char *separator, const char *name)
{
    const size_t room = sizeof self->path - length;
    if ((size_t)snprintf(self->path + length, room, "%s%s", separator, name) >= room)
        self->path[0] = '\0';
}

static bool gather_element(conversion *self, const evr_layout *layout, evr_element_list *list)
{
    const size_t length = strlen(self->path);
    const evr_leaf *given = evr_layout_find(self->plan->recorded, self->path);
    if (given && given->element && !given->element->leaf_count)
        self->is_gathered[given - self->plan->recorded->leaves] = true;
    evr_buffer element = {0};
    evr_compose_begin(&element, layout);
    bool gathered = true;
    for (uint32_t i = 0; i < layout->leaf_count && gathered; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        extend_path(self, length, evr_path_separator(leaf->name), leaf->name);
        gathered = gather_leaf(self, layout, leaf, &element);
    }
    evr_element_list_add(list, evr_buffer_bytes(&element));
    list->elements.failed |= element.failed;
    evr_buffer_free(&element);
    return gathered;
}

/* Makes a list of a fixed array of numbers. */
static bool gather_numbers(conversion *self, const evr_leaf *given, const evr_leaf *container,
                           evr_element_list *list)
{
    const evr_leaf *number = container->element->leaves;
    evr_leaf one = *given;
    one.count = 0;
    one.wire_size = (uint32_t)evr_kind_size(given->kind);
    const evr_pair pair = {.recorded = &one, .live = number};
    evr_buffer element = {0};
    bool gathered = evr_kind_is_number(number->kind);
    for (uint32_t i = 0; i < given->count && gathered; i++) {
        one.wire_offset = given->wire_offset + i * evr_kind_size(given->kind);
        evr_compose_begin(&element, container->element);
        gathered = convert_numbers(&pair, self->recorded, &element);
        evr_element_list_add(list, evr_buffer_bytes(&element));
    }
    list->elements.failed |= element.failed;
    evr_buffer_free(&element);
    return gathered;
}

static bool is_null(const conversion *self, const evr_leaf *given)
{
    return given && given->kind == EVR_KIND_STRING &&
           !evr_wire_text(self->plan->recorded, given, self->recorded).data;
}

static bool gather_container(conversion *self, const evr_pair *pair, evr_element_list *list)
{
    const evr_leaf *given = pair->recorded, *container = pair->live;
    const evr_layout *recorded = self->plan->recorded;
    if (is_null(self, given) || !evr_layout_has_under(recorded, self->path))
        return true;
    if (container->kind != EVR_KIND_LIST)
        return (given && !given->element && !evr_layout_is_bare(container->element))
                   ? refuse_leaf(self->plan, pair, self->recorded, self->error)
                   : gather_element(self, container->element, list);
    if (given && given->kind == EVR_KIND_LIST && !given->element->leaf_count)
        return true;
    if (given)
        return (evr_kind_is_number(given->kind) && given->count && given->wire_size &&
                evr_layout_is_bare(container->element) &&
                gather_numbers(self, given, container, list)) ||
               refuse_leaf(self->plan, pair, self->recorded, self->error);
    const size_t length = strlen(self->path);
    for (uint32_t i = 0;; i++) {
        char index[16];
        snprintf(index, sizeof index, "[%" PRIu32 "]", i);
        extend_path(self, length, "", index);
        if (!evr_layout_has_under(recorded, self->path))
            return true;
        if (!gather_element(self, container->element, list))
            return false;
    }
}

static bool gather_leaf(conversion *self, const evr_layout *layout, const evr_leaf *leaf,
                        evr_buffer *live)
{
    const evr_layout *recorded = self->plan->recorded;
    const evr_leaf *given = evr_layout_find(recorded, self->path);
    const evr_pair pair = {.name = given ? given->name : "", .recorded = given, .live = leaf};
    if (given)
        self->is_gathered[given - recorded->leaves] = true;
    if (!leaf->element || !leaf->wire_size)
        return !given || convert_leaf(recorded, layout, &pair, self->recorded, live) ||
               refuse_leaf(self->plan, &pair, self->recorded, self->error);
    evr_element_list list = {0};
    const bool gathered = gather_container(self, &pair, &list) &&
                          evr_element_list_finish(&list, live, layout, leaf, self->error);
    evr_element_list_free(&list);
    return gathered;
}

static bool convert_pair(conversion *self, const evr_pair *pair, evr_buffer *live)
{
    const evr_plan *plan = self->plan;
    if (pair->recorded && pair->elements && pair->recorded->wire_size && pair->live->wire_size)
        return convert_elements(self, pair->elements, plan->live, pair, live);
    if (pair->live->element && !pair->elements) {
        extend_path(self, 0, "", pair->recorded ? pair->recorded->name : pair->live->name);
        return gather_leaf(self, plan->live, pair->live, live);
    }
    return !pair->recorded ||
           convert_leaf(plan->recorded, plan->live, pair, self->recorded, live) || live->failed ||
           refuse_leaf(plan, pair, self->recorded, self->error);
}

/* A scenario's {} or [] for a plain struct or array gives it no values. */
static bool is_empty_part(const evr_plan *plan, const evr_leaf *recorded)
{
    return recorded->element && !recorded->element->leaf_count &&
           evr_layout_has_under(plan->live, recorded->name);
}

static bool convert_pairs(conversion *self, evr_buffer *live)
{
    const evr_plan *plan = self->plan;
    for (const evr_pair *pair = plan->pairs; pair < plan->pairs + plan->own_count && !live->failed;
         pair++) {
        if (pair->recorded && is_empty_part(plan, pair->recorded) &&
            !(pair->live && pair->live->element))
            continue;
        if (pair->live && !convert_pair(self, pair, live))
            return false;
        if (!pair->live && !self->drops_gone &&
            !self->is_gathered[pair->recorded - plan->recorded->leaves])
            return refuse_field(plan->live, pair->name, self->error);
    }
    return !live->failed || EVR_FAIL_MEMORY(self->error);
}

bool evr_convert_payload(const evr_plan *plan, evr_bytes recorded, bool drops_gone,
                         evr_buffer *live, evr_error *error)
{
    conversion self = {
        .plan = plan, .recorded = recorded, .drops_gone = drops_gone, .error = error};
    self.is_gathered = calloc(plan->recorded->leaf_count + 1, sizeof *self.is_gathered);
    evr_compose_begin(live, plan->live);
    const bool converted = self.is_gathered ? convert_pairs(&self, live) : EVR_FAIL_MEMORY(error);
    free(self.is_gathered);
    return converted;
}
