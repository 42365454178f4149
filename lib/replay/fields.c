#include "replay/fields.h"

#include "base/escape.h"
#include "replay/finding.h"
#include "types/print.h"
#include "types/wire.h"

static const char hint_address[] =
    "this looks like an address, which changes from run to run: use an id, or describe the field "
    "as a pointer or EVR_IGNORED";
static const char hint_rounding[] =
    "this looks like rounding: build with -ffp-contract=off, or describe the field with EVR_APPROX";

static bool looks_like_an_address(uint64_t bits)
{
    return bits >> 44 && !(bits >> 48) && bits % 8 == 0;
}

const char *evr_fields_hint(const evr_difference *difference)
{
    const evr_pair *pair = difference->pair;
    const evr_kind kind = pair->live->kind;
    if (!evr_kind_is_number(kind) || pair->widened)
        return NULL;
    const uint64_t was =
        evr_wire_bits(pair->recorded, difference->wires[EVR_RECORDED], difference->element);
    const uint64_t is = evr_wire_bits(pair->live, difference->wires[EVR_LIVE], difference->element);
    if (evr_kind_is_float(kind))
        return (was > is ? was - is : is - was) <= 16 ? hint_rounding : NULL;
    return looks_like_an_address(was) && looks_like_an_address(is) ? hint_address : NULL;
}

/* How many bytes two texts have in common at their start; 0 for any other values. */
static size_t common_bytes(const evr_difference *difference)
{
    const evr_pair *pair = difference->pair;
    if (difference->how != EVR_MISMATCH_VALUE || evr_kind_is_number(pair->live->kind))
        return 0;
    const evr_bytes was = evr_wire_text(difference->layouts[EVR_RECORDED], pair->recorded,
                                        difference->wires[EVR_RECORDED]);
    const evr_bytes is =
        evr_wire_text(difference->layouts[EVR_LIVE], pair->live, difference->wires[EVR_LIVE]);
    size_t same = 0;
    while (same < was.size && same < is.size && was.data[same] == is.data[same])
        same++;
    return same;
}

void evr_fields_print_value(evr_buffer *out, const evr_difference *difference,
                            evr_payload_side side, size_t limit)
{
    const size_t same = common_bytes(difference);
    if (same <= limit / 2) {
        evr_print_difference_value(out, difference, side, limit);
        return;
    }
    const evr_leaf *leaf = side == EVR_LIVE ? difference->pair->live : difference->pair->recorded;
    const evr_bytes text = evr_wire_text(difference->layouts[side], leaf, difference->wires[side]);
    const size_t skipped = same - limit / 8, left = text.size - skipped;
    const size_t size = left < limit / 2 ? left : limit / 2;
    evr_buffer_add_text(out, "...");
    evr_escape_quoted(out, (evr_bytes){text.data + skipped, size});
    evr_buffer_add_text(out, size < left ? "..." : "");
}

static void show_value(char text[EVR_FINDING_TEXT], const evr_difference *difference,
                       evr_payload_side side)
{
    const evr_leaf *leaf = side == EVR_LIVE ? difference->pair->live : difference->pair->recorded;
    evr_buffer out = {0};
    if (leaf)
        evr_fields_print_value(&out, difference, side, EVR_VALUE_SHOWN);
    else
        evr_buffer_add_text(&out, "no such field");
    if (leaf && !difference->element_count) {
        evr_buffer_add_text(&out, ", of type ");
        evr_print_leaf_type(&out, leaf);
    }
    evr_text_set(text, EVR_FINDING_TEXT, "%s", evr_buffer_text(&out));
    evr_buffer_free(&out);
}

void evr_fields_show(evr_finding *finding, const evr_difference *difference)
{
    const size_t same = common_bytes(difference);
    evr_buffer path = {0};
    evr_print_difference_path(&path, difference, true);
    if (same > EVR_VALUE_SHOWN / 8)
        evr_buffer_printf(&path, ", from byte %zu", same);
    EVR_SET_TEXT(finding->field, "%s", evr_buffer_text(&path));
    evr_buffer_free(&path);
    show_value(finding->expected, difference, EVR_RECORDED);
    show_value(finding->actual, difference, EVR_LIVE);
}

void evr_fields_list(evr_buffer *out, const evr_difference *differences, size_t count)
{
    if (!differences->element_count) {
        evr_buffer_add_text(out, ": ");
        evr_pair_explain(out, differences->pair);
        return;
    }
    evr_buffer path = {0};
    for (size_t i = 0; i < count && i < EVR_FIELDS_NAMED; i++) {
        evr_buffer_clear(&path);
        evr_print_difference_path(&path, &differences[i], false);
        evr_buffer_add_text(out, i ? ", " : " in ");
        evr_escape_text(out, evr_buffer_text(&path));
    }
    evr_buffer_free(&path);
    if (count > EVR_FIELDS_NAMED)
        evr_buffer_printf(out, " and %zu more", count - EVR_FIELDS_NAMED);
}

void evr_fields_hint_at_change(evr_finding *finding, const evr_plan *plan, const evr_pair *changed)
{
    const evr_pair *added = plan->pairs, *end = plan->pairs + plan->pair_count;
    while (added < end &&
           (added->pairing != EVR_PAIR_NEW || added->live->kind != changed->recorded->kind))
        added++;
    if (changed->pairing == EVR_PAIR_GONE && added < end) {
        /* The description of a nested struct names only its own members. */
        const char *name = strrchr(added->name, '.'), *former = strrchr(changed->name, '.');
        EVR_SET_TEXT(finding->hint,
                     "if it was only renamed, list it as EVR_FORMERLY(%s, %s); otherwise run evr "
                     "accept --force",
                     name ? name + 1 : added->name, former ? former + 1 : changed->name);
    } else {
        EVR_SET_TEXT(finding->hint, "if the type was changed on purpose, run evr accept --force");
    }
}
