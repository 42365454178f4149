#include "types/fingerprint.h"

#include "base/hash.h"
#include "types/members.h"

static uint64_t add_text(uint64_t hash, const char *text)
{
    return evr_hash_word(hash, evr_hash_text(text ? text : ""));
}

static uint64_t add_enum(uint64_t hash, const evr_enum *names)
{
    hash = add_text(hash, names->name);
    for (size_t i = 0; names->values && i < names->value_count; i++)
        hash =
            evr_hash_word(add_text(hash, names->values[i].name), (uint64_t)names->values[i].value);
    return hash;
}

static uint64_t add_access(uint64_t hash, const evr_access_ *access)
{
    const uint64_t numbers[] = {access->shape,         access->traits,   access->selector_offset,
                                access->selector_kind, access->capacity, access->value_count};
    return evr_hash_bytes(evr_hash_bytes(hash, numbers, sizeof numbers), access->values,
                          sizeof access->values);
}

static uint64_t add_field(uint64_t hash, const evr_field *field)
{
    const uint64_t numbers[] = {field->kind, field->offset, field->size, field->count,
                                field->flags};
    hash = evr_hash_bytes(hash, numbers, sizeof numbers);
    hash = evr_hash_bytes(hash, &field->tolerance, sizeof field->tolerance);
    hash = add_text(add_text(hash, field->name), field->former_names);
    if (field->access_)
        hash = add_access(hash, field->access_);
    return field->names ? add_enum(hash, field->names) : hash;
}

static bool add_type(uint64_t *hash, const evr_type *type, unsigned depth)
{
    if (!type || depth > EVR_DESCRIPTION_DEPTH_MAX || (type->field_count && !type->fields))
        return false;
    const uint64_t numbers[] = {type->size, type->alignment, type->field_count, type->partial};
    *hash = evr_hash_bytes(*hash, numbers, sizeof numbers);
    *hash = add_text(add_text(*hash, type->name), type->former_names);
    for (size_t i = 0; i < type->field_count; i++) {
        const evr_field *field = &type->fields[i];
        *hash = add_field(*hash, field);
        if (field->kind == EVR_KIND_STRUCT && !add_type(hash, field->nested, depth + 1))
            return false;
    }
    return true;
}

uint64_t evr_type_fingerprint(const evr_type *type)
{
    uint64_t hash = 0;
    return add_type(&hash, type, 0) ? hash : 0;
}
