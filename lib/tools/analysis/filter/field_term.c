#include "tools/analysis/filter/field_term.h"

#include "base/escape.h"
#include "types/number.h"
#include "types/wire.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOB_BYTES_MATCHED = 256
};

static bool is_number(const evr_leaf *leaf)
{
    return evr_kind_is_number(leaf->kind);
}

/* Whether `key` is the leaf's name, or that with an index; sets the elements that it means. */
static bool names_leaf(const char *key, const evr_leaf *leaf, evr_probe *probe)
{
    const bool is_array = is_number(leaf) && leaf->count;
    *probe = (evr_probe){.leaf = leaf, .end_element = is_array ? leaf->count : 1};
    if (evr_glob_matches(key, evr_text_bytes(leaf->name)))
        return true;
    const char *index = strrchr(key, '[');
    char array[EVR_NAME_MAX + 1];
    if (!is_array || !index || (size_t)(index - key) >= sizeof array)
        return false;
    snprintf(array, sizeof array, "%.*s", (int)(index - key), key);
    if (!evr_glob_matches(array, evr_text_bytes(leaf->name)))
        return false;
    if (strcmp(index, "[*]") == 0)
        return true;
    char *end;
    const unsigned long element = strtoul(index + 1, &end, 10);
    probe->first_element = (uint32_t)element;
    probe->end_element = probe->first_element + 1;
    return end > index + 1 && strcmp(end, "]") == 0 && element < leaf->count;
}

const evr_leaf *evr_field_named(const char *key, const evr_layout *layout)
{
    evr_probe unused;
    for (uint32_t i = 0; i < layout->leaf_count; i++)
        if (names_leaf(key, &layout->leaves[i], &unused))
            return &layout->leaves[i];
    return NULL;
}

/* A float is read at the field's own precision, so that x=0.1 finds what is printed as 0.1. */
static bool parse_number(const char *text, evr_kind kind, long double *value)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end;
    *value = kind == EVR_KIND_F32   ? strtof_l(text, &end, plain)
             : kind == EVR_KIND_F64 ? strtod_l(text, &end, plain)
                                    : strtold_l(text, &end, plain);
    freelocale(plain);
    return end > text && !*end;
}

static long double enumerator_value(const evr_leaf *leaf, size_t index)
{
    return evr_bits_to_exact(leaf->kind, (uint64_t)leaf->names->values[index].value);
}

static bool parse_bound(const char *text, const evr_leaf *leaf, long double *value)
{
    for (size_t i = 0; leaf->names && i < leaf->names->value_count; i++) {
        if (strcmp(leaf->names->values[i].name, text) == 0) {
            *value = enumerator_value(leaf, i);
            return true;
        }
    }
    if (leaf->kind != EVR_KIND_BOOL)
        return parse_number(text, leaf->kind, value);
    *value = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *value > 0 || strcmp(text, "false") == 0 || strcmp(text, "0") == 0;
}

static bool add_probe(evr_field_binding *binding, evr_probe probe)
{
    evr_probe *added = EVR_ARRAY_PUSH(&binding->probes);
    if (added)
        *added = probe;
    return added;
}

static bool bind_enumerators(evr_field_binding *binding, evr_probe probe)
{
    const evr_enum *names = probe.leaf->names;
    for (size_t i = 0; names && i < names->value_count; i++) {
        probe.low = probe.high = enumerator_value(probe.leaf, i);
        if (evr_glob_matches(probe.choice->low, evr_text_bytes(names->values[i].name)) &&
            !add_probe(binding, probe))
            return false;
    }
    return true;
}

static bool bind_range(evr_field_binding *binding, evr_probe probe)
{
    const evr_choice *choice = probe.choice;
    probe.low = -INFINITY;
    probe.high = INFINITY;
    if ((choice->low && !parse_bound(choice->low, probe.leaf, &probe.low)) ||
        (choice->high && !parse_bound(choice->high, probe.leaf, &probe.high)) ||
        !(probe.low <= probe.high))
        return true;
    return add_probe(binding, probe);
}

static bool bind_choice(evr_field_binding *binding, evr_probe probe)
{
    if (!is_number(probe.leaf))
        return probe.choice->is_range || add_probe(binding, probe);
    if (probe.choice->is_range)
        return bind_range(binding, probe);
    if (!parse_bound(probe.choice->low, probe.leaf, &probe.low))
        return bind_enumerators(binding, probe);
    probe.high = probe.low;
    return add_probe(binding, probe);
}

bool evr_field_bind(const evr_term_syntax *term, const evr_layout *layout,
                    evr_field_binding *binding)
{
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        evr_probe probe;
        if (!layout->leaves[i].wire_size || !names_leaf(term->key, &layout->leaves[i], &probe))
            continue;
        binding->has_field = true;
        for (size_t choice = 0; choice < term->choices.count; choice++) {
            probe.choice = &term->choices.items[choice];
            if (!bind_choice(binding, probe))
                return false;
        }
    }
    return true;
}

static bool number_matches(const evr_probe *probe, long double value)
{
    if (isnan(probe->low))
        return isnan(value);
    if (probe->choice->excludes_ends)
        return probe->choice->low ? value > probe->low : value < probe->high;
    return value >= probe->low && value <= probe->high;
}

/* A long blob's digits end in a mark that only a glob's star can match. */
static bool blob_matches(const char *glob, evr_bytes blob)
{
    uint8_t digits[2 * BLOB_BYTES_MATCHED + 1];
    size_t size = 0;
    for (size_t i = 0; i < blob.size && i < BLOB_BYTES_MATCHED; i++) {
        digits[size++] = (uint8_t) "0123456789abcdef"[blob.data[i] >> 4];
        digits[size++] = (uint8_t) "0123456789abcdef"[blob.data[i] & 15];
    }
    if (blob.size > BLOB_BYTES_MATCHED)
        digits[size++] = '\0';
    return evr_glob_matches(glob, (evr_bytes){digits, size});
}

static bool probe_matches(const evr_probe *probe, const evr_layout *layout, evr_bytes wire)
{
    const evr_leaf *leaf = probe->leaf;
    if (!is_number(leaf)) {
        const evr_bytes text = evr_wire_text(layout, leaf, wire);
        return leaf->kind == EVR_KIND_BLOB
                   ? blob_matches(probe->choice->low, text)
                   : text.data && evr_glob_matches(probe->choice->low, text);
    }
    for (uint32_t i = probe->first_element; i < probe->end_element; i++)
        if (number_matches(probe, evr_bits_to_exact(leaf->kind, evr_wire_bits(leaf, wire, i))))
            return true;
    return false;
}

bool evr_field_matches(const evr_field_binding *binding, const evr_layout *layout, evr_bytes wire)
{
    for (size_t i = 0; i < binding->probes.count; i++)
        if (probe_matches(&binding->probes.items[i], layout, wire))
            return true;
    return false;
}

bool evr_field_refuse(const evr_leaf *leaf, const evr_choice *choice, evr_error *error)
{
    if (!leaf->wire_size)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the field is %s, so it is never stored",
                        leaf->kind == EVR_KIND_POINTER ? "a pointer" : "secret");
    if (!is_number(leaf))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "the field is not a number, so it takes = or != and no range; quote a "
                        "value that holds \"..\"");
    long double unused;
    const bool low_is_bad = choice->low && !parse_bound(choice->low, leaf, &unused);
    if (!low_is_bad && (!choice->high || parse_bound(choice->high, leaf, &unused)))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the range is empty");
    if (!leaf->names)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "the field is %s",
                        leaf->kind == EVR_KIND_BOOL ? "true or false" : "a number");
    evr_suggestion suggestion = {.nearest.wanted = low_is_bad ? choice->low : choice->high};
    for (size_t i = 0; i < leaf->names->value_count; i++)
        evr_suggestion_offer(&suggestion, leaf->names->values[i].name);
    return evr_suggestion_fail(&suggestion, "enumerator", error);
}
