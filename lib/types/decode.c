#include "types/decode.h"

#include "types/convert.h"
#include "types/layout_internal.h"
#include "types/print.h"

static bool check_decodable(const evr_plan *plan, evr_bytes recorded, evr_error *error)
{
    const char *name = plan->live->name;
    if (!plan->live->native_size)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "%.200s is not one of the program's types",
                        name);
    if (!plan->can_decode) {
        evr_buffer why = {0};
        evr_pair_explain(&why, evr_plan_first_undecodable(plan));
        evr_error_set(error, EVR_ERROR_DESCRIPTION, "%.200s cannot be rebuilt: %s", name,
                      evr_buffer_text(&why));
        evr_buffer_free(&why);
        return false;
    }
    return evr_wire_is_valid(plan->recorded, recorded) ||
           EVR_FAIL(error, EVR_ERROR_FORMAT, "a recorded %.200s is damaged", name);
}

static bool decode_enum(const evr_pair *pair, evr_bytes recorded, uint8_t *member, evr_error *error)
{
    const evr_kind kind = pair->live->kind;
    for (uint32_t i = 0; i < evr_leaf_elements(pair->live); i++) {
        uint64_t bits = evr_wire_bits(pair->recorded, recorded, i);
        if (!evr_pair_renumber(pair, &bits))
            return EVR_FAIL(error, EVR_ERROR_DESCRIPTION,
                            "field \"%.200s\" is %.200s, which the program's enum no longer has",
                            pair->name, evr_enum_name(pair->recorded, bits));
        evr_bits_store(kind, bits, member + (size_t)i * evr_kind_size(kind));
    }
    return true;
}

static bool decode_indirect(const evr_plan *plan, evr_bytes recorded, void *native,
                            evr_error *error)
{
    evr_buffer converted = {0};
    const bool is_made =
        (plan->same_wire || evr_convert_payload(plan, recorded, true, &converted, error)) &&
        evr_members_rebuild(plan->live, plan->same_wire ? recorded : evr_buffer_bytes(&converted),
                            native, error);
    evr_buffer_free(&converted);
    return is_made;
}

void *evr_plan_decode(const evr_plan *plan, evr_bytes recorded, evr_buffer *room, evr_error *error)
{
    if (!check_decodable(plan, recorded, error))
        return NULL;
    const evr_layout *live = plan->live;
    const size_t tail_size =
        live->is_indirect ? EVR_MEMBERS_TRAILER
                          : recorded.size - plan->recorded->fixed_size +
                                evr_layout_private_of(live)->variable.count * EVR_PLACE_SLACK;
    evr_buffer_clear(room);
    uint8_t *native =
        evr_buffer_extend(room, tail_size + live->native_alignment + live->native_size);
    if (!native) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    native += (0 - (uintptr_t)native) & (live->native_alignment - 1);
    if (live->is_indirect)
        return decode_indirect(plan, recorded, native, error) ? native : NULL;
    memset(native, 0, live->native_size);

    uint8_t *tail = native + live->native_size;
    for (uint32_t i = 0; i < live->leaf_count; i++) {
        const evr_pair *pair = &plan->pairs[i];
        EVR_ASSERT(pair->live && pair->recorded);
        uint8_t *member = native + pair->live->native_offset;
        if (evr_leaf_is_variable(pair->live))
            tail = evr_native_place(pair->live->kind, member,
                                    evr_wire_text(plan->recorded, pair->recorded, recorded), tail);
        else if (!pair->renumbered)
            evr_native_set_fixed(pair->recorded, recorded, member);
        else if (!decode_enum(pair, recorded, member, error))
            return NULL;
    }
    return native;
}
