/* Kinds, and numbers of any kind held in 64 bits. Signed integers are sign-extended, unsigned ones
 * and bool are zero-extended, and a float keeps its own 32 or 64 bits. */
#ifndef EVR_TYPES_NUMBER_H
#define EVR_TYPES_NUMBER_H

#include "evr/types.h"

/* "i32", "string" and so on; the size is that of one number, or 0 for other kinds. */
const char *evr_kind_name(evr_kind kind);
uint32_t evr_kind_size(evr_kind kind);

/* Integers, floats and bool. */
static inline bool evr_kind_is_number(evr_kind kind)
{
    return kind >= EVR_KIND_I8 && kind <= EVR_KIND_BOOL;
}

static inline bool evr_kind_is_integer(evr_kind kind)
{
    return kind >= EVR_KIND_I8 && kind <= EVR_KIND_U64;
}

/* Signed integers only. */
static inline bool evr_kind_is_signed(evr_kind kind)
{
    return kind >= EVR_KIND_I8 && kind <= EVR_KIND_I64;
}

static inline bool evr_kind_is_float(evr_kind kind)
{
    return kind == EVR_KIND_F32 || kind == EVR_KIND_F64;
}

/* Those that hold elements of a layout of their own. */
static inline bool evr_kind_is_container(evr_kind kind)
{
    return kind >= EVR_KIND_LIST && kind <= EVR_KIND_CASE;
}

/* By the bits, since -ffast-math folds isnan away. */
static inline bool evr_bits_are_nan(evr_kind kind, uint64_t bits)
{
    if (kind == EVR_KIND_F32)
        return (bits & 0x7fffffffu) > 0x7f800000u;
    return kind == EVR_KIND_F64 && (bits & 0x7fffffffffffffffu) > 0x7ff0000000000000u;
}

/* The same bits, except that every NaN becomes one NaN. */
static inline uint64_t evr_bits_canonical(evr_kind kind, uint64_t bits)
{
    if (!evr_bits_are_nan(kind, bits))
        return bits;
    return kind == EVR_KIND_F32 ? 0x7fc00000u : 0x7ff8000000000000u;
}

/* Between bits and a number of that kind in memory, which need not be aligned. */
uint64_t evr_bits_load(evr_kind kind, const void *number);
void evr_bits_store(evr_kind kind, uint64_t bits, void *number);

/* The nearest double. */
double evr_bits_to_double(evr_kind kind, uint64_t bits);

/* A long double holds every 64-bit integer and every double exactly, on both architectures. */
static inline long double evr_bits_to_exact(evr_kind kind, uint64_t bits)
{
    if (evr_kind_is_float(kind))
        return evr_bits_to_double(kind, bits);
    return evr_kind_is_signed(kind) ? (long double)(int64_t)bits : (long double)bits;
}

/* The nearest float, or the integer towards zero, held within the kind's range; a NaN gives 0. */
uint64_t evr_bits_from_double(evr_kind kind, double value);

#endif
