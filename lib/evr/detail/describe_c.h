/* The describing macros in C. Nothing here is for programs to use.
 *
 * EVR_DESCRIBE_ goes over the listed fields three times. EVR_STUDY_FIELD_ works out each member's
 * kind and dimensions, and asserts that evr can handle it. EVR_REQUIRE_COMPLETE_ asserts that no
 * member is missing. EVR_FIELD_ENTRY_ writes the table of evr_field. All of it happens at compile
 * time. */
#ifndef EVR_DETAIL_DESCRIBE_C_H
#define EVR_DETAIL_DESCRIBE_C_H

#include "members_c.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names. */

#define EVR_TYPE_(T) (&evr_described_##T)
#define EVR_PAYLOAD_(T, ...)                                                                       \
    ((const void *)_Generic((__VA_ARGS__), T * : (__VA_ARGS__), const T * : (__VA_ARGS__)))
#define EVR_HANDLER_(T, ...)                                                                       \
    ((evr_function) _Generic((__VA_ARGS__), void (*)(const T *, void *) : (__VA_ARGS__)))

/* The kind of a number, or 0. Plain char counts as signed, so that a recording means the same on
 * every architecture. */
/* clang-format off */
#define EVR_NUMBER_KIND_(value)                                                                    \
    _Generic((value),                                                                              \
        _Bool: EVR_KIND_BOOL, char: EVR_KIND_I8,                                                   \
        signed char: EVR_KIND_I8, unsigned char: EVR_KIND_U8,                                      \
        short: EVR_KIND_I16, unsigned short: EVR_KIND_U16,                                         \
        int: EVR_KIND_I32, unsigned: EVR_KIND_U32,                                                 \
        long: sizeof(long) == 8 ? EVR_KIND_I64 : EVR_KIND_I32,                                     \
        unsigned long: sizeof(long) == 8 ? EVR_KIND_U64 : EVR_KIND_U32,                            \
        long long: EVR_KIND_I64, unsigned long long: EVR_KIND_U64,                                 \
        float: EVR_KIND_F32, double: EVR_KIND_F64,                                                 \
        default: 0)

/* The kind of a member's element E for each form of listing it, or 0 when they do not agree. */
#define EVR_KIND_OF_PLAIN_(E, Named, is_array)                                                     \
    _Generic(*(E *)0,                                                                              \
        char: is_array ? EVR_KIND_CHARS : EVR_KIND_I8,                                             \
        char *: EVR_KIND_STRING, const char *: EVR_KIND_STRING, evr_blob: EVR_KIND_BLOB,           \
        default: EVR_NUMBER_KIND_(*(E *)0) + EVR_KIND_OF_POINTER_(E, Named, is_array))
/* clang-format on */
#define EVR_KIND_OF_ENUM_(E, Named, is_array)                                                      \
    (EVR_NUMBER_KIND_(*(E *)0) <= EVR_KIND_U64 ? EVR_NUMBER_KIND_(*(E *)0) : 0)
#define EVR_KIND_OF_STRUCT_(E, Named, is_array)                                                    \
    (__builtin_types_compatible_p(E, Named) ? EVR_KIND_STRUCT : 0)
#define EVR_KIND_OF_POINTER_(E, Named, is_array)                                                   \
    (!EVR_IS_ARRAY_(E) && EVR_SAME_CLASS_(E, void *) ? EVR_KIND_POINTER : 0)
#define EVR_KIND_OF_BYTES_(E, Named, is_array)                                                     \
    (is_array && sizeof(E) == 1 && EVR_NUMBER_KIND_(*(E *)0) ? EVR_KIND_U8 : 0)

#define EVR_LINKS_OF_PLAIN_(Named) NULL, NULL
#define EVR_LINKS_OF_ENUM_(Named) NULL, &evr_enumerated_##Named
#define EVR_LINKS_OF_STRUCT_(Named) &evr_described_##Named, NULL
#define EVR_LINKS_OF_POINTER_(Named) NULL, NULL
#define EVR_LINKS_OF_BYTES_(Named) NULL, NULL

#define EVR_SAME_CLASS_(A, B) (__builtin_classify_type(*(A *)0) == __builtin_classify_type(*(B *)0))
#define EVR_IS_ARRAY_(A) (!__builtin_types_compatible_p(A, __typeof__((void)0, *(A *)0)))

/* An array's element type, and any other type itself. */
#define EVR_PEEL_(A) __typeof__(*__builtin_choose_expr(EVR_IS_ARRAY_(A), *(A *)0, (A *)0))

/* Each field declares typedefs and constants under these names, so that later macros need not
 * repeat the work. Types 0 to 4 are the member's type with that many array dimensions removed.
 * `depth` counts its dimensions, and `rank` leaves out the one that is a char array's capacity. */
#define EVR_OWN_(T, number, what) evr_field_##T##_##number##_##what
#define EVR_STUDY_FIELD_(T, n, member, form, Named, flags, tolerance, former, shape, argument)     \
    EVR_STUDY_##shape(T, n, member, form, Named, argument)
#define EVR_STUDY_DIRECT_(T, n, member, form, Named, _)                                            \
    EVR_STUDY_ELEMENT_(T, n, #member, ((T *)0)->member, offsetof(T, member), form, Named)
#define EVR_STUDY_TWICE_(T, n, member, form, Named, _)                                             \
    _Static_assert(0, #T "." #member " " EVR_NEEDS_ONE_SHAPE_);                                    \
    EVR_STUDY_ELEMENT_(T, n, #member, 0, 0, PLAIN_, void)
#define EVR_STUDY_ELEMENT_(T, n, name, value, offset, form, Named)                                 \
    typedef __typeof__(value) EVR_OWN_(T, n, 0);                                                   \
    typedef EVR_PEEL_(EVR_OWN_(T, n, 0)) EVR_OWN_(T, n, 1);                                        \
    typedef EVR_PEEL_(EVR_OWN_(T, n, 1)) EVR_OWN_(T, n, 2);                                        \
    typedef EVR_PEEL_(EVR_OWN_(T, n, 2)) EVR_OWN_(T, n, 3);                                        \
    typedef EVR_PEEL_(EVR_OWN_(T, n, 3)) EVR_OWN_(T, n, 4);                                        \
    __extension__ enum {                                                                           \
        EVR_OWN_(T, n, at) = offset,                                                               \
        EVR_OWN_(T, n, depth) =                                                                    \
            EVR_IS_ARRAY_(EVR_OWN_(T, n, 0)) + EVR_IS_ARRAY_(EVR_OWN_(T, n, 1)) +                  \
            EVR_IS_ARRAY_(EVR_OWN_(T, n, 2)) + EVR_IS_ARRAY_(EVR_OWN_(T, n, 3)),                   \
        EVR_OWN_(T, n, kind) =                                                                     \
            EVR_KIND_OF_##form(EVR_OWN_(T, n, 4), Named, EVR_OWN_(T, n, depth) > 0),               \
        EVR_OWN_(T, n, rank) =                                                                     \
            EVR_OWN_(T, n, depth) - ((int)EVR_OWN_(T, n, kind) == EVR_KIND_CHARS)                  \
    };                                                                                             \
    _Static_assert(EVR_OWN_(T, n, kind) != 0, #T "." name " " EVR_NEEDS_##form);

#define EVR_INTEGER_KIND_(value)                                                                   \
    (EVR_NUMBER_KIND_(value) <= EVR_KIND_U64 ? EVR_NUMBER_KIND_(value) : 0)

#define EVR_STUDY_LIST_(T, n, member, form, Named, count)                                          \
    EVR_STUDY_ELEMENT_(T, n, #member, ((T *)0)->member[0], offsetof(T, member), form, Named)       \
    _Static_assert(EVR_INTEGER_KIND_(((T *)0)->count), #T "." #member " " EVR_NEEDS_COUNT_);       \
    __extension__ static const evr_access_ EVR_OWN_(T, n, access) = {                              \
        .shape = EVR_SHAPE_LIST_,                                                                  \
        .selector_offset = offsetof(T, count),                                                     \
        .selector_kind = (evr_kind)EVR_NUMBER_KIND_(((T *)0)->count),                              \
        .capacity = EVR_IS_ARRAY_(__typeof__(((T *)0)->member)) *                                  \
                    sizeof(__typeof__(((T *)0)->member)) / sizeof(EVR_OWN_(T, n, 0))};

#define EVR_STUDY_WHEN_(T, n, member, form, Named, argument)                                       \
    EVR_STUDY_DIRECT_(T, n, member, form, Named, ~)                                                \
    EVR_STUDY_TAG_(T, n, #member, EVR_SPREAD_ argument)
#define EVR_STUDY_TAG_(...) EVR_STUDY_TAG_NOW_(__VA_ARGS__)
#define EVR_STUDY_TAG_NOW_(T, n, name, tag, ...)                                                   \
    _Static_assert(EVR_NUMBER_KIND_(((T *)0)->tag) == EVR_KIND_BOOL ||                             \
                       EVR_INTEGER_KIND_(((T *)0)->tag),                                           \
                   #T "." name " " EVR_NEEDS_TAG_);                                                \
    _Static_assert(EVR_COUNT_(__VA_ARGS__) <= EVR_CASE_VALUES_MAX_,                                \
                   #T "." name " " EVR_NEEDS_TAG_);                                                \
    static const evr_access_ EVR_OWN_(T, n, access) = {                                            \
        .shape = EVR_SHAPE_CASE_,                                                                  \
        .selector_offset = offsetof(T, tag),                                                       \
        .selector_kind = (evr_kind)EVR_NUMBER_KIND_(((T *)0)->tag),                                \
        .value_count = EVR_COUNT_(__VA_ARGS__),                                                    \
        .values = {__VA_ARGS__}};

/* Compilers disagree about a bit-field's type, so the library works out its kind from its bits. */
#define EVR_STUDY_BITS_(T, n, member, form, Named, _)                                              \
    EVR_STUDY_ELEMENT_(T, n, #member,                                                              \
                       _Generic(((T *)0)->member, _Bool                                            \
                                : (_Bool)0, default : 0),                                          \
                       0, form, Named)                                                             \
    EVR_WRAPPING_BEGIN_                                                                            \
    static bool EVR_OWN_(T, n, clear)(void *evr_owner_)                                            \
    {                                                                                              \
        ((T *)evr_owner_)->member = 0;                                                             \
        const int64_t evr_below_zero_ = (int64_t)(((T *)evr_owner_)->member -= 1);                 \
        ((T *)evr_owner_)->member = 0;                                                             \
        return evr_below_zero_ < 0;                                                                \
    }                                                                                              \
    EVR_WRAPPING_END_                                                                              \
    static const evr_access_ EVR_OWN_(T, n, access) = {.shape = EVR_SHAPE_BITS_,                   \
                                                       .clear_bits = EVR_OWN_(T, n, clear)};
#define EVR_WRAPPING_BEGIN_                                                                        \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wconversion\"")
#define EVR_WRAPPING_END_ _Pragma("GCC diagnostic pop")

#define EVR_ACCESS_OF_DIRECT_(T, n) NULL
#define EVR_ACCESS_OF_TWICE_(T, n) NULL
#define EVR_ACCESS_OF_LIST_(T, n) &EVR_OWN_(T, n, access)
#define EVR_ACCESS_OF_WHEN_(T, n) &EVR_OWN_(T, n, access)
#define EVR_ACCESS_OF_BITS_(T, n) &EVR_OWN_(T, n, access)

#define EVR_SIZE_IF_RANK_(T, n, k) ((EVR_OWN_(T, n, rank) == k) * sizeof(EVR_OWN_(T, n, k)))
#define EVR_FIELD_ENTRY_(T, n, member, form, Named, flags, tolerance, former, shape, _)            \
    {#member,                                                                                      \
     (evr_kind)EVR_OWN_(T, n, kind),                                                               \
     EVR_OWN_(T, n, at),                                                                           \
     sizeof(EVR_OWN_(T, n, 0)),                                                                    \
     (EVR_OWN_(T, n, rank) > 0) * sizeof(EVR_OWN_(T, n, 0)) /                                      \
         (EVR_SIZE_IF_RANK_(T, n, 0) + EVR_SIZE_IF_RANK_(T, n, 1) + EVR_SIZE_IF_RANK_(T, n, 2) +   \
          EVR_SIZE_IF_RANK_(T, n, 3) + EVR_SIZE_IF_RANK_(T, n, 4)),                                \
     flags,                                                                                        \
     tolerance,                                                                                    \
     EVR_LINKS_OF_##form(Named),                                                                   \
     former,                                                                                       \
     EVR_ACCESS_OF_##shape(T, n)},

#define EVR_DEFINE_TYPE_(T, name, former, fields, count, partial, mark)                            \
    static void evr_invoke_##T(evr_function evr_handler_, const void *evr_payload_,                \
                               void *evr_user_)                                                    \
    {                                                                                              \
        ((void (*)(const T *, void *))evr_handler_)((const T *)evr_payload_, evr_user_);           \
    }                                                                                              \
    EVR_KEEP_APART_ static void evr_call_each_##T(evr_calls_ *evr_these_,                          \
                                                  evr_callee_ *const *evr_next_)                   \
    {                                                                                              \
        EVR_CALL_EACH_(evr_these_, evr_next_, evr_invoke_##T);                                     \
    }                                                                                              \
    __attribute__((unused)) static const evr_type evr_described_##T = {                            \
        name,                                                                                      \
        sizeof(T),                                                                                 \
        _Alignof(T),                                                                               \
        fields,                                                                                    \
        count,                                                                                     \
        partial,                                                                                   \
        evr_invoke_##T,                                                                            \
        former,                                                                                    \
        EVR_CALLS_VERSION_,                                                                        \
        true,                                                                                      \
        evr_call_each_##T,                                                                         \
        mark,                                                                                      \
        EVR_MARKS_ROUGHLY_,                                                                        \
        NULL,                                                                                      \
        {NULL, NULL, NULL, false, false}}

#define EVR_DESCRIBE_(T, name, former, partial, require, ...)                                      \
    EVR_IF_BLANK_(EVR_DESCRIBE_NOTHING_, EVR_DESCRIBE_FIELDS_, __VA_ARGS__)                        \
    (T, name, former, partial, require, __VA_ARGS__)
#define EVR_DESCRIBE_NOTHING_(T, name, former, ...)                                                \
    _Static_assert(0, name ": list its members; for an event with none, use EVR_DEFINE_EMPTY");    \
    EVR_DESCRIBE_EMPTY_(T, name, former)
#define EVR_DESCRIBE_FIELDS_(T, name, former, partial, require, ...)                               \
    EVR_EACH_FIELD_(EVR_STUDY_FIELD_, T, __VA_ARGS__)                                              \
    require(T, __VA_ARGS__) static const evr_field evr_fields_of_##T[] = {                         \
        EVR_EACH_FIELD_(EVR_FIELD_ENTRY_, T, __VA_ARGS__)};                                        \
    EVR_DEFINE_TYPE_(T, name, former, evr_fields_of_##T, EVR_COUNT_(__VA_ARGS__), partial,         \
                     require##MARKER_(T))

/* A field that is a name, or nothing, is pasted to a name that is a macro only by itself. */
#define EVR_IF_BLANK_(yes, no, ...) EVR_IF_FIRST_BLANK_(yes, no, __VA_ARGS__, ~)
#define EVR_IF_FIRST_BLANK_(yes, no, first, ...)                                                   \
    EVR_IF_GROUP_(first, EVR_TAKE_NO_OF_3_, EVR_IF_NAME_BLANK_)(yes, no, first)
#define EVR_TAKE_NO_OF_3_(yes, no, first) no
#define EVR_IF_NAME_BLANK_(yes, no, first) EVR_SECOND_(EVR_BLANK_##first, EVR_TAKE_NO_, ~)(yes, no)
#define EVR_BLANK_ ~, EVR_TAKE_YES_

#define EVR_DESCRIBE_EMPTY_(T, name, former) EVR_DEFINE_TYPE_(T, name, former, NULL, 0, false, NULL)

#define EVR_ENUMERATOR_(E, number, enumerator) {#enumerator, (int64_t)(enumerator)},
#define EVR_DESCRIBE_ENUM_(E, name, ...)                                                           \
    static const evr_enum_value evr_enumerators_of_##E[] = {                                       \
        EVR_EACH_OF_256_(EVR_ENUMERATOR_, E, __VA_ARGS__)};                                        \
    __attribute__((unused)) static const evr_enum evr_enumerated_##E = {                           \
        name, evr_enumerators_of_##E, sizeof evr_enumerators_of_##E / sizeof(evr_enum_value)}

/* Comparing sizes would miss a member that fits in padding, and a warning can be turned off. So the
 * members are counted: an array of T is given one initialiser for each listed member and one more,
 * and grows a second element only if T has no further member to take it. */
#define EVR_REQUIRE_COMPLETE_(T, ...)                                                              \
    EVR_COUNT_MEMBERS_(T, __VA_ARGS__)                                                             \
    __extension__ _Static_assert(evr_is_complete_##T && !EVR_SAME_CLASS_(T, evr_any_union_),       \
                                 #T EVR_NEEDS_ALL_);                                               \
    EVR_MARK_UNLISTED_(T, __VA_ARGS__)
#define EVR_MARK_UNLISTED_(T, ...)                                                                 \
    static void evr_mark_members_of_##T(void *evr_bytes_)                                          \
    {                                                                                              \
        EVR_MARK_MEMBERS_(T, EVR_COUNT_(__VA_ARGS__), evr_bytes_);                                 \
    }
#define EVR_UNCHECKED_(...)

/* The function that each kind of `require` has defined, if any. */
#define EVR_REQUIRE_COMPLETE_MARKER_(T) evr_mark_members_of_##T
#define EVR_MARK_UNLISTED_MARKER_(T) evr_mark_members_of_##T
#define EVR_UNCHECKED_MARKER_(T) NULL

/* Members cannot be counted among cases and bit-fields, so there the library looks for the rest. */
#define EVR_CHECK_FOR_(...)                                                                        \
    EVR_SECOND_(~EVR_EACH_FIELD_(EVR_UNCOUNTED_, ~, __VA_ARGS__), EVR_REQUIRE_COMPLETE_, ~)
#define EVR_UNCOUNTED_(T, n, member, form, Named, flags, tolerance, former, shape, _)              \
    EVR_UNCOUNTED_##shape
#define EVR_UNCOUNTED_DIRECT_
#define EVR_UNCOUNTED_LIST_
#define EVR_UNCOUNTED_TWICE_ , EVR_MARK_UNLISTED_
#define EVR_UNCOUNTED_WHEN_ , EVR_MARK_UNLISTED_
#define EVR_UNCOUNTED_BITS_ , EVR_MARK_UNLISTED_

typedef union evr_any_union_ {
    char unused;
} evr_any_union_;

#ifdef __clang__

/* In clang, {0} initialises any one member. Starting at each listed member in turn shows how many
 * members follow it, and those counts must be exactly 0, 1, 2 and so on. */
#define EVR_FILLER_(T, number, field)                                                              \
    ,                                                                                              \
    {                                                                                              \
        0                                                                                          \
    }
#define EVR_FOLLOWER_BIT_(context, n, member, ...)                                                 \
    EVR_APPLY_(EVR_FOLLOWER_BIT_OF_, member, EVR_SPREAD_ context)
#define EVR_FOLLOWER_BIT_OF_(member, T, count, ...)                                                \
    | 1ull << ((count + 1 - sizeof((T[]){[0].member = {0} __VA_ARGS__}) / sizeof(T)) & 63)
#define EVR_OR_IS_FIRST_(T, n, ...) | (EVR_OWN_(T, n, at) == 0)
#define EVR_COUNT_MEMBERS_(T, ...)                                                                 \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") enum {   \
        evr_is_complete_##T =                                                                      \
            (0 EVR_EACH_FIELD_(EVR_OR_IS_FIRST_, T, __VA_ARGS__)) &&                               \
            (0 EVR_EACH_FIELD_(                                                                    \
                EVR_FOLLOWER_BIT_,                                                                 \
                (T, EVR_COUNT_(__VA_ARGS__), EVR_EACH_(EVR_FILLER_, T, __VA_ARGS__)),              \
                __VA_ARGS__)) == ~0ull >> (64 - EVR_COUNT_(__VA_ARGS__))                           \
    };                                                                                             \
    _Pragma("clang diagnostic pop")

#else

/* gcc always warns of {0} for a number, so each member is initialised with a literal of its own
 * type, in order of offset. A macro cannot expand inside itself, so the inner loops over the fields
 * are put off until EVR_RESCAN_. */
#define EVR_RESCAN_(...) __VA_ARGS__
#define EVR_PLUS_IF_LATER_(context, other, field)                                                  \
    EVR_APPLY_(EVR_PLUS_IF_LATER_OF_, other, EVR_SPREAD_ context)
#define EVR_PLUS_IF_LATER_OF_(other, T, n) +((int)EVR_OWN_(T, other, at) > (int)EVR_OWN_(T, n, at))
#define EVR_PLACE_(context, n, field) EVR_PLACE_LATER_ EVR_DISCARD_()(n, EVR_SPREAD_ context)
#define EVR_PLACE_LATER_(n, T, ...)                                                                \
    EVR_OWN_(T, n, place) = 1 EVR_EACH_(EVR_PLUS_IF_LATER_, (T, n), __VA_ARGS__),
#define EVR_TYPE_AT_PLACE_(T, n, member, ...)                                                      \
    , char(*)[EVR_OWN_(T, n, place)] : (__typeof__(((T *)0)->member) *)0
#define EVR_FILLER_(context, place, field) EVR_APPLY_(EVR_FILLER_OF_, place, EVR_SPREAD_ context)
#define EVR_FILLER_OF_(place, ...) (__typeof__(*_Generic((char(*)[place])0 __VA_ARGS__))){0},
#define EVR_COUNT_MEMBERS_(T, ...)                                                                 \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"")          \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") enum {                  \
        EVR_RESCAN_(EVR_EACH_(EVR_PLACE_, (T, __VA_ARGS__), __VA_ARGS__))                          \
    };                                                                                             \
    __extension__ __attribute__((unused)) static T evr_probe_of_##T[] = {EVR_EACH_(                \
        EVR_FILLER_, (EVR_EACH_FIELD_(EVR_TYPE_AT_PLACE_, T, __VA_ARGS__)), __VA_ARGS__) 0};       \
    enum {                                                                                         \
        evr_is_complete_##T = sizeof evr_probe_of_##T > sizeof(T)                                  \
    };                                                                                             \
    _Pragma("GCC diagnostic pop")

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
