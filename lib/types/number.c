#include "types/number.h"

#include "base/buffer.h"

#include <string.h>

static const struct {
    const char *name;
    uint32_t size;
} KINDS[] = {
    {"unknown", 0}, {"i8", 1},       {"i16", 2},  {"i32", 4},     {"i64", 8},    {"u8", 1},
    {"u16", 2},     {"u32", 4},      {"u64", 8},  {"f32", 4},     {"f64", 8},    {"bool", 1},
    {"chars", 0},   {"string", 0},   {"blob", 0}, {"pointer", 0}, {"struct", 0}, {"text", 0},
    {"list", 0},    {"optional", 0}, {"case", 0},
};

const char *evr_kind_name(evr_kind kind)
{
    return KINDS[kind < EVR_COUNT_OF(KINDS) ? kind : 0].name;
}

uint32_t evr_kind_size(evr_kind kind)
{
    return KINDS[kind < EVR_COUNT_OF(KINDS) ? kind : 0].size;
}

uint64_t evr_bits_load(evr_kind kind, const void *number)
{
    const uint32_t size = evr_kind_size(kind);
    uint64_t bits = 0;
    /* Constant sizes compile to single loads. */
    if (size == 8)
        memcpy(&bits, number, 8);
    else if (size == 4)
        memcpy(&bits, number, 4);
    else if (size == 2)
        memcpy(&bits, number, 2);
    else if (size == 1)
        memcpy(&bits, number, 1);

    if (kind == EVR_KIND_BOOL)
        return bits != 0;
    const uint64_t sign = evr_kind_is_signed(kind) ? (uint64_t)1 << (8 * size - 1) : 0;
    return (bits ^ sign) - sign;
}

void evr_bits_store(evr_kind kind, uint64_t bits, void *number)
{
    const uint64_t stored = kind == EVR_KIND_BOOL ? bits != 0 : bits;
    memcpy(number, &stored, evr_kind_size(kind));
}

double evr_bits_to_double(evr_kind kind, uint64_t bits)
{
    if (kind == EVR_KIND_F32) {
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (kind == EVR_KIND_F64) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    return evr_kind_is_signed(kind) ? (double)(int64_t)bits : (double)bits;
}

static uint64_t clamp_to_integer(evr_kind kind, double value)
{
    const bool is_signed = evr_kind_is_signed(kind);
    const uint64_t highest = UINT64_MAX >> (64 - 8 * evr_kind_size(kind) + is_signed);
    const int64_t lowest = is_signed ? (int64_t)~highest : 0;
    if (value >= (double)highest)
        return highest;
    if (value <= (double)lowest)
        return (uint64_t)lowest;
    return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

uint64_t evr_bits_from_double(evr_kind kind, double value)
{
    const uint64_t bits = evr_bits_load(EVR_KIND_F64, &value);
    if (kind == EVR_KIND_F64)
        return bits;
    if (kind == EVR_KIND_F32)
        return evr_bits_load(kind, &(float){(float)value});
    if (evr_bits_are_nan(EVR_KIND_F64, bits))
        return 0;
    return evr_kind_is_integer(kind) ? clamp_to_integer(kind, value) : value != 0;
}
