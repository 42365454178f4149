#include "tools/control/blame_values.h"

#include "base/escape.h"
#include "types/print.h"

#include <inttypes.h>

enum {
    VALUE_SHOWN = 200,
    BYTES_SHOWN_WHOLE = 32,
    TEXT_BEFORE_CHANGE = 40
};

/* A long text starts shortly before its first change. */
static void print_text(evr_buffer *out, const evr_blame_write *write, const uint8_t *value)
{
    const size_t size = strnlen((const char *)value, EVR_BLAME_VALUE_BYTES);
    size_t same = 0;
    while (same < size && write->old[same] == write->new[same])
        same++;
    const size_t start = same > VALUE_SHOWN - TEXT_BEFORE_CHANGE ? same - TEXT_BEFORE_CHANGE : 0;
    const bool is_cut = size - start > VALUE_SHOWN;
    evr_buffer_add_text(out, start ? "..." : "");
    evr_escape(out, (evr_bytes){value + start, is_cut ? VALUE_SHOWN : size - start});
    evr_buffer_add_text(out, is_cut ? "..." : "");
}

static bool is_changed(const evr_blame_write *write, uint32_t at, uint32_t size)
{
    return memcmp(write->old + at, write->new + at, size) != 0;
}

static void print_changed_parts(evr_buffer *out, const evr_layout *layout,
                                const evr_blame_write *write, evr_bytes wire)
{
    const size_t start = out->size;
    EVR_EACH_LEAF (leaf, layout) {
        const bool is_array = leaf->count && evr_kind_is_number(leaf->kind);
        const uint32_t count = is_array ? leaf->count : 1, size = leaf->wire_size / count;
        for (uint32_t i = 0, at = leaf->wire_offset; i < count; i++, at += size) {
            if (!is_changed(write, at, size))
                continue;
            evr_buffer_add_text(out, out->size > start ? " " : "");
            if (out->size - start > VALUE_SHOWN) {
                evr_buffer_add_text(out, "...");
                return;
            }
            evr_escape_text(out, layout->leaf_count > 1 ? leaf->name : "");
            if (is_array) {
                const uint32_t first = i;
                for (; i + 1 < count && is_changed(write, at + size, size) &&
                       memcmp(wire.data + at, wire.data + at + size, size) == 0;
                     at += size)
                    i++;
                evr_buffer_printf(out, "[%" PRIu32, first);
                if (i > first)
                    evr_buffer_printf(out, "..%" PRIu32, i);
                evr_buffer_add_text(out, "]=");
                evr_print_element(out, leaf, wire, i);
            } else {
                evr_buffer_add_text(out, layout->leaf_count > 1 ? "=" : "");
                evr_print_leaf(out, layout, leaf, wire, VALUE_SHOWN);
            }
        }
    }
}

void evr_blame_print_value(evr_buffer *out, const evr_layout *layout, const evr_blame_write *write,
                           const uint8_t *value)
{
    const evr_bytes wire = {value, layout ? layout->fixed_size : 0};
    if (!layout)
        print_text(out, write, value);
    else if (wire.size > BYTES_SHOWN_WHOLE && write->has_old &&
             memcmp(write->old, write->new, wire.size) != 0)
        print_changed_parts(out, layout, write, wire);
    else if (layout->leaf_count == 1)
        evr_print_leaf(out, layout, layout->leaves, wire, VALUE_SHOWN);
    else
        evr_print_whole_element(out, layout, wire, VALUE_SHOWN);
}
