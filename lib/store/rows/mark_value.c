#include "store/rows/mark_value.h"

#include "stream/runs.h"
#include "types/wire.h"

#include <string.h>

static evr_cell number_cell(evr_kind kind, uint64_t bits)
{
    float single;
    double real;
    const uint32_t low_bits = (uint32_t)bits;
    memcpy(&single, &low_bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    if (kind == EVR_KIND_F32)
        return EVR_REAL(single);
    return kind == EVR_KIND_F64 ? EVR_REAL(real) : EVR_INT(bits);
}

static evr_cell check_cell(const evr_type_info *type, evr_bytes wire)
{
    if (type->use != EVR_TYPE_OF_SCALAR || type->layout->leaf_count != 1 ||
        !type->layout->leaves[0].wire_size)
        return EVR_NULL;
    const evr_leaf *leaf = &type->layout->leaves[0];
    if (evr_kind_size(leaf->kind))
        return number_cell(leaf->kind, evr_wire_bits(leaf, wire, 0));
    const evr_bytes text = evr_wire_text(type->layout, leaf, wire);
    /* SQLite's functions and clients stop at a zero byte in a text value. */
    if (leaf->kind == EVR_KIND_BLOB && evr_layout_is_checked_text(type->layout))
        return EVR_BLOB_CELL(text);
    return text.data ? EVR_TEXT_CELL(text) : EVR_NULL;
}

evr_cell evr_mark_value(const evr_record *mark)
{
    if (mark->kind == EVR_RECORD_CHECK)
        return check_cell(mark->type, mark->data);
    if (mark->kind == EVR_RECORD_FAILURE)
        return EVR_TEXT_CELL(evr_text_bytes(evr_status_name(mark->failure)));
    evr_read_runs runs = {.scanner = {.rest = mark->data}};
    if (mark->kind == EVR_RECORD_READ && mark->read_kind != EVR_READ_BLOB &&
        evr_read_runs_next(&runs))
        return number_cell(mark->read.number, runs.run.bits);
    return EVR_NULL;
}
