#include "types/convert.h"

#include "types/compose.h"
#include "types/print.h"

#include <ctype.h>
#include <errno.h>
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

static bool convert_leaf(const evr_plan *plan, const evr_pair *pair, evr_bytes recorded,
                         evr_buffer *live)
{
    const bool to_number = evr_kind_is_number(pair->live->kind);
    if (!pair->recorded->wire_size)
        return false;
    if (evr_kind_is_number(pair->recorded->kind))
        return to_number && convert_numbers(pair, recorded, live);
    const evr_bytes text = evr_wire_text(plan->recorded, pair->recorded, recorded);
    return to_number ? convert_enumerator(pair->live, text, live) ||
                           convert_number_text(pair->live, text, live)
                     : evr_compose_text(live, plan->live, pair->live, text, NULL);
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

bool evr_convert_payload(const evr_plan *plan, evr_bytes recorded, bool drops_gone,
                         evr_buffer *live, evr_error *error)
{
    evr_compose_begin(live, plan->live);
    for (uint32_t i = 0; i < plan->pair_count && !live->failed; i++) {
        const evr_pair *pair = &plan->pairs[i];
        if (!pair->live && !drops_gone)
            return refuse_field(plan->live, pair->name, error);
        if (pair->live && pair->recorded && !convert_leaf(plan, pair, recorded, live) &&
            !live->failed)
            return refuse_leaf(plan, pair, recorded, error);
    }
    return !live->failed || EVR_FAIL_MEMORY(error);
}
