/* The describing macros in C. Nothing here is for programs to use.
 *
 * EVR_DESCRIBE_ goes over the listed fields three times. EVR_STUDY_FIELD_ works out each member's
 * kind and dimensions, and asserts that evr can handle it. EVR_REQUIRE_COMPLETE_ asserts that no
 * member is missing. EVR_FIELD_ENTRY_ writes the table of evr_field. All of it happens at compile
 * time.
 *
 * Every file that includes a description pays for each token of it, and again for each macro that
 * the token passes through. So a bare name takes a short way, and the fields are counted once. */
#ifndef EVR_DETAIL_DESCRIBE_C_H
#define EVR_DETAIL_DESCRIBE_C_H

#include "members_c.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names. */

#define EVR_TYPE_(T) (&evr_described_##T)
#define EVR_PAYLOAD_(T, ...)                                                                       \
    ((const void *)_Generic((__VA_ARGS__), T * : (__VA_ARGS__), const T * : (__VA_ARGS__)))
#define EVR_HANDLER_(T, ...)                                                                       \
    ((evr_function) _Generic((__VA_ARGS__), void (*)(const T *, void *) : (__VA_ARGS__)))

#if __SIZEOF_LONG__ == 8
#define EVR_KIND_OF_LONG_ EVR_KIND_I64
#define EVR_KIND_OF_UNSIGNED_LONG_ EVR_KIND_U64
#else
#define EVR_KIND_OF_LONG_ EVR_KIND_I32
#define EVR_KIND_OF_UNSIGNED_LONG_ EVR_KIND_U32
#endif

/* The kind of a number, or 0. Plain char counts as signed, so that a recording means the same on
 * every architecture. */
/* clang-format off */
#define EVR_NUMBER_KIND_(value) _Generic((value), char: EVR_KIND_I8, EVR_KINDS_BUT_CHAR_, default: 0)
#define EVR_KINDS_BUT_CHAR_                                                                        \
    _Bool: EVR_KIND_BOOL, signed char: EVR_KIND_I8, unsigned char: EVR_KIND_U8,                    \
    short: EVR_KIND_I16, unsigned short: EVR_KIND_U16, int: EVR_KIND_I32, unsigned: EVR_KIND_U32,  \
    long: EVR_KIND_OF_LONG_, unsigned long: EVR_KIND_OF_UNSIGNED_LONG_,                            \
    long long: EVR_KIND_I64, unsigned long long: EVR_KIND_U64,                                     \
    float: EVR_KIND_F32, double: EVR_KIND_F64

/* The kind of a member's element for each form of listing it, or 0 when they do not agree. */
#define EVR_KIND_OF_PLAIN_(element, Named, is_array)                                               \
    _Generic(element,                                                                              \
        char: is_array ? EVR_KIND_CHARS : EVR_KIND_I8, EVR_KINDS_BUT_CHAR_,                        \
        char *: EVR_KIND_STRING, const char *: EVR_KIND_STRING, evr_blob: EVR_KIND_BLOB,           \
        default: EVR_KIND_OF_POINTER_(element, Named, is_array))
/* clang-format on */
#define EVR_KIND_OF_ENUM_(element, Named, is_array) EVR_INTEGER_KIND_(element)
#define EVR_KIND_OF_STRUCT_(element, Named, is_array)                                              \
    (__builtin_types_compatible_p(__typeof__(element), Named) ? EVR_KIND_STRUCT : 0)
#define EVR_KIND_OF_POINTER_(element, Named, is_array)                                             \
    (__builtin_classify_type(element) == evr_class_of_pointer_ && !EVR_IS_ARRAY_(element)) *       \
        EVR_KIND_POINTER
#define EVR_KIND_OF_BYTES_(element, Named, is_array)                                               \
    (is_array && sizeof element == 1 && EVR_NUMBER_KIND_(element) ? EVR_KIND_U8 : 0)

typedef union evr_any_union_ {
    char unused;
} evr_any_union_;

__extension__ enum {
    evr_class_of_pointer_ = __builtin_classify_type((void *)0),
    evr_class_of_union_ = __builtin_classify_type(*(evr_any_union_ *)0)
};

#define EVR_LINKS_OF_PLAIN_(Named) NULL, NULL
#define EVR_LINKS_OF_ENUM_(Named) NULL, &evr_enumerated_##Named
#define EVR_LINKS_OF_STRUCT_(Named) &evr_described_##Named, NULL
#define EVR_LINKS_OF_POINTER_(Named) NULL, NULL
#define EVR_LINKS_OF_BYTES_(Named) NULL, NULL

#define EVR_IS_ARRAY_(value)                                                                       \
    !__builtin_types_compatible_p(__typeof__(value), __typeof__((void)0, value))

/* Each field declares constants under these names, so that later macros need not repeat the work.
 * Its variables are never defined. v0 has the type of the member, or of a list's element, and v1 to
 * v4 have that many array dimensions removed. a0 to a3 say which of them are arrays. */
#define EVR_OWN_(T, number, what) evr_field_##T##_##number##_##what
#define EVR_STUDY_(T, n, field) EVR_SECOND_(EVR_STUDY_PROBE_ field, EVR_STUDY_NAME_, ~)(T, n, field)
#define EVR_STUDY_PROBE_(...) ~, EVR_STUDY_GROUP_
#define EVR_STUDY_GROUP_(T, n, field) EVR_APPLY_(EVR_STUDY_FIELD_, T, n, EVR_SPREAD_ field)
#define EVR_STUDY_NAME_(T, n, member) EVR_STUDY_DIRECT_(T, n, member, PLAIN_, void, ~)
#define EVR_STUDY_FIELD_(T, n, member, form, Named, flags, tolerance, former, shape, argument)     \
    EVR_STUDY_##shape(T, n, member, form, Named, argument)
#define EVR_STUDY_DIRECT_(T, n, member, form, Named, unused)                                       \
    EVR_STUDY_ELEMENT_(evr_field_##T##_##n##_, #T "." #member " ", ((T *)0)->member,               \
                       __builtin_offsetof(T, member), form, Named, whole)
#define EVR_STUDY_TWICE_(T, n, member, form, Named, unused)                                        \
    _Static_assert(0, #T "." #member " " EVR_NEEDS_ONE_SHAPE_);                                    \
    EVR_STUDY_ELEMENT_(evr_field_##T##_##n##_, "", 0, 0, PLAIN_, void, whole)
#define EVR_STUDY_ELEMENT_(own, name, value, offset, form, Named, first)                           \
    EVR_STUDY_AS_(own##first, own##v1, own##v2, own##v3, own##v4, own##a0, own##a1, own##a2,       \
                  own##a3, own##kind, own, name, value, offset, form, Named)
#define EVR_STUDY_AS_(v0, v1, v2, v3, v4, a0, a1, a2, a3, kind, own, name, value, offset, form,    \
                      Named)                                                                       \
    extern __typeof__(value) v0;                                                                   \
    enum {                                                                                         \
        a0 = EVR_IS_ARRAY_(v0)                                                                     \
    };                                                                                             \
    extern __typeof__(*__builtin_choose_expr(a0, v0, &v0)) v1;                                     \
    enum {                                                                                         \
        a1 = EVR_IS_ARRAY_(v1)                                                                     \
    };                                                                                             \
    extern __typeof__(*__builtin_choose_expr(a1, v1, &v1)) v2;                                     \
    enum {                                                                                         \
        a2 = EVR_IS_ARRAY_(v2)                                                                     \
    };                                                                                             \
    extern __typeof__(*__builtin_choose_expr(a2, v2, &v2)) v3;                                     \
    enum {                                                                                         \
        a3 = EVR_IS_ARRAY_(v3)                                                                     \
    };                                                                                             \
    extern __typeof__(*__builtin_choose_expr(a3, v3, &v3)) v4;                                     \
    __extension__ enum {                                                                           \
        own##at = offset,                                                                          \
        own##size = sizeof v0,                                                                     \
        kind = EVR_KIND_OF_##form(v4, Named, a0),                                                  \
        /* A char array's last dimension is its capacity. */                                       \
        own##count = +kind != EVR_KIND_CHARS ? a0 * sizeof v0 / sizeof v4                          \
                                             : a1 * sizeof v0 /                                    \
                                                   (a3   ? sizeof v3                               \
                                                    : a2 ? sizeof v2                               \
                                                         : sizeof v1)                              \
    };                                                                                             \
    _Static_assert(kind, name EVR_NEEDS_##form);

#define EVR_INTEGER_KIND_(value)                                                                   \
    (EVR_NUMBER_KIND_(value) <= EVR_KIND_U64 ? EVR_NUMBER_KIND_(value) : 0)

#define EVR_STUDY_LIST_(T, n, member, form, Named, count)                                          \
    extern __typeof__(((T *)0)->member) EVR_OWN_(T, n, whole);                                     \
    EVR_STUDY_ELEMENT_(evr_field_##T##_##n##_, #T "." #member " ", ((T *)0)->member[0],            \
                       offsetof(T, member), form, Named, element)                                  \
    _Static_assert(EVR_INTEGER_KIND_(((T *)0)->count), #T "." #member " " EVR_NEEDS_COUNT_);       \
    __extension__ static const evr_access_ EVR_OWN_(T, n, access) = {                              \
        .shape = EVR_SHAPE_LIST_,                                                                  \
        .selector_offset = offsetof(T, count),                                                     \
        .selector_kind = (evr_kind)EVR_NUMBER_KIND_(((T *)0)->count),                              \
        .capacity = (EVR_IS_ARRAY_(EVR_OWN_(T, n, whole))) *                                       \
                    sizeof(__typeof__(EVR_OWN_(T, n, whole))) / EVR_OWN_(T, n, size)};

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
#define EVR_STUDY_BITS_(T, n, member, form, Named, unused)                                         \
    EVR_STUDY_ELEMENT_(evr_field_##T##_##n##_, #T "." #member " ",                                 \
                       _Generic(((T *)0)->member, _Bool                                            \
                                : (_Bool)0, default : 0),                                          \
                       0, form, Named, whole)                                                      \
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

#define EVR_ENTRY_(T, n, field) EVR_SECOND_(EVR_ENTRY_PROBE_ field, EVR_ENTRY_NAME_, ~)(T, n, field)
#define EVR_ENTRY_PROBE_(...) ~, EVR_ENTRY_GROUP_
#define EVR_ENTRY_GROUP_(T, n, field) EVR_APPLY_(EVR_FIELD_ENTRY_, T, n, EVR_SPREAD_ field)
#define EVR_ENTRY_NAME_(T, n, member)                                                              \
    {#member, EVR_STUDIED_(evr_field_##T##_##n##_), 0, 0, 0, 0, "", 0},
#define EVR_STUDIED_(own) (evr_kind) own##kind, own##at, own##size, own##count
#define EVR_FIELD_ENTRY_(T, n, member, form, Named, flags, tolerance, former, shape, unused)       \
    {#member, EVR_STUDIED_(evr_field_##T##_##n##_), flags, tolerance, EVR_LINKS_OF_##form(Named),  \
     former,  EVR_ACCESS_OF_##shape(T, n)},

/* An optimised build gives each type its own copy, which calls the handlers directly. */
#ifdef __OPTIMIZE__
__attribute__((always_inline))
#endif
static inline void
evr_call_each_by_(evr_calls_ *evr_these_, evr_callee_ *const *evr_next_, evr_invoker evr_invoke_)
{
    EVR_CALL_EACH_(evr_these_, evr_next_, evr_invoke_);
}

#define EVR_DEFINE_TYPE_(T, name, former, fields, count, partial, mark)                            \
    static void evr_invoke_##T(evr_function evr_handler_, const void *evr_payload_,                \
                               void *evr_user_)                                                    \
    {                                                                                              \
        ((void (*)(const T *, void *))evr_handler_)((const T *)evr_payload_, evr_user_);           \
    }                                                                                              \
    EVR_KEEP_APART_ static void evr_call_each_##T(evr_calls_ *evr_these_,                          \
                                                  evr_callee_ *const *evr_next_)                   \
    {                                                                                              \
        evr_call_each_by_(evr_these_, evr_next_, evr_invoke_##T);                                  \
    }                                                                                              \
    __attribute__((unused)) static const evr_type evr_described_##T = {name,                       \
                                                                       sizeof(T),                  \
                                                                       _Alignof(T),                \
                                                                       fields,                     \
                                                                       count,                      \
                                                                       partial,                    \
                                                                       evr_invoke_##T,             \
                                                                       former,                     \
                                                                       EVR_CALLS_VERSION_,         \
                                                                       true,                       \
                                                                       evr_call_each_##T,          \
                                                                       mark,                       \
                                                                       EVR_MARKS_ROUGHLY_,         \
                                                                       0,                          \
                                                                       {0, 0, 0, 0, 0}}

#define EVR_DESCRIBE_(T, name, former, partial, ...)                                               \
    EVR_IF_BLANK_(EVR_DESCRIBE_NOTHING_, EVR_DESCRIBE_COUNTED_, __VA_ARGS__)                       \
    (T, name, former, partial, EVR_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define EVR_DESCRIBE_NOTHING_(T, name, former, ...)                                                \
    _Static_assert(0, name ": list its members; for an event with none, use EVR_DEFINE_EMPTY");    \
    EVR_DESCRIBE_EMPTY_(T, name, former)
#define EVR_DESCRIBE_COUNTED_(T, name, former, partial, count, ...)                                \
    EVR_DESCRIBE_EACH_(T, name, former, partial, count, EVR_JOIN_(EVR_EACH_, count), __VA_ARGS__)
#define EVR_DESCRIBE_EACH_(T, name, former, partial, count, each, ...)                             \
    EVR_DESCRIBE_FIELDS_(T, name, former, partial, count, each,                                    \
                         EVR_CHECK_IF_PARTIAL_##partial(each, __VA_ARGS__), __VA_ARGS__)
#define EVR_DESCRIBE_FIELDS_(T, name, former, partial, count, each, require, ...)                  \
    each(EVR_STUDY_, T, __VA_ARGS__)                                                               \
        require(T, count, each, __VA_ARGS__) static const evr_field evr_fields_of_##T[] = {        \
            each(EVR_ENTRY_, T, __VA_ARGS__)};                                                     \
    EVR_DEFINE_TYPE_(T, name, former, evr_fields_of_##T, count, partial,                           \
                     EVR_MARKER_IF_PARTIAL_##partial(T))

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
#define EVR_REQUIRE_COMPLETE_(T, count, each, ...)                                                 \
    EVR_COUNT_MEMBERS_(T, count, each, __VA_ARGS__)                                                \
    __extension__ _Static_assert(evr_is_complete_##T &&                                            \
                                     __builtin_classify_type(*(T *)0) != evr_class_of_union_,      \
                                 #T EVR_NEEDS_ALL_);                                               \
    EVR_MARK_UNLISTED_(T, count, ~)
#define EVR_MARK_UNLISTED_(T, count, ...)                                                          \
    static void evr_mark_members_of_##T(void *evr_bytes_)                                          \
    {                                                                                              \
        EVR_MARK_MEMBERS_(T, count, evr_bytes_);                                                   \
    }
#define EVR_MARKER_IF_PARTIAL_0(T) evr_mark_members_of_##T
#define EVR_MARKER_IF_PARTIAL_1(T) NULL

/* Members cannot be counted among cases and bit-fields, so there the library looks for the rest. */
#define EVR_CHECK_IF_PARTIAL_0(each, ...)                                                          \
    EVR_SECOND_(~each(EVR_UNCOUNTED_, ~, __VA_ARGS__), EVR_REQUIRE_COMPLETE_, ~)
#define EVR_CHECK_IF_PARTIAL_1(...) EVR_DISCARD_
#define EVR_UNCOUNTED_(_, n, field) EVR_SECOND_(EVR_UNCOUNTED_PROBE_ field, EVR_DISCARD_, ~)(field)
#define EVR_UNCOUNTED_PROBE_(...) ~, EVR_UNCOUNTED_GROUP_
#define EVR_UNCOUNTED_GROUP_(field) EVR_UNCOUNTED_FIELD_ field
#define EVR_UNCOUNTED_FIELD_(member, form, Named, flags, tolerance, former, shape, _)              \
    EVR_UNCOUNTED_##shape
#define EVR_UNCOUNTED_DIRECT_
#define EVR_UNCOUNTED_LIST_
#define EVR_UNCOUNTED_TWICE_ , EVR_MARK_UNLISTED_
#define EVR_UNCOUNTED_WHEN_ , EVR_MARK_UNLISTED_
#define EVR_UNCOUNTED_BITS_ , EVR_MARK_UNLISTED_

#ifdef __clang__

/* In clang, {0} initialises any one member. Starting at each listed member in turn shows how many
 * members follow it, and those counts must be exactly 0, 1, 2 and so on. */
#define EVR_FILLER_(T, number, field)                                                              \
    ,                                                                                              \
    {                                                                                              \
        0                                                                                          \
    }
#define EVR_FOLLOWER_BIT_(context, n, field)                                                       \
    EVR_FOLLOWER_BIT_FOR_(EVR_IF_GROUP_(field, EVR_MEMBER_OF_, EVR_SPREAD_)(field),                \
                          EVR_SPREAD_ context)
#define EVR_MEMBER_OF_(field) EVR_FIRST_ field
#define EVR_FIRST_(first, ...) first
#define EVR_FOLLOWER_BIT_FOR_(...) EVR_FOLLOWER_BIT_OF_(__VA_ARGS__)
#define EVR_FOLLOWER_BIT_OF_(member, T, count, ...)                                                \
    | 1ull << ((count + 1 - sizeof((T[]){[0].member = {0} __VA_ARGS__}) / sizeof(T)) & 63)
#define EVR_OR_IS_FIRST_(T, n, field) | !EVR_OWN_(T, n, at)
#define EVR_COUNT_MEMBERS_(T, count, each, ...)                                                    \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") enum {   \
        evr_is_complete_##T =                                                                      \
            (0 each(EVR_OR_IS_FIRST_, T, __VA_ARGS__)) &&                                          \
            (0 each(EVR_FOLLOWER_BIT_, (T, count, each(EVR_FILLER_, T, __VA_ARGS__)),              \
                    __VA_ARGS__)) == ~0ull >> (64 - count)                                         \
    };                                                                                             \
    _Pragma("clang diagnostic pop")

#else

/* gcc always warns of {0} for a number, so each member is initialised with a literal of its own
 * type, in order of offset. A macro cannot expand inside itself, so the inner loops over the fields
 * are put off until EVR_RESCAN_. */
#define EVR_RESCAN_(...) __VA_ARGS__
#define EVR_OFFSET_OF_(T, n, field) , evr_field_##T##_##n##_at
#define EVR_PLUS_IF_LATER_(own, n, other) +(+other > own)
#define EVR_PLACE_(context, n, field) EVR_PLACE_LATER_ EVR_DISCARD_()(n, EVR_SPREAD_ context)
#define EVR_PLACE_LATER_(n, T, count, ...)                                                         \
    evr_field_##T##_##n##_place =                                                                  \
        1 EVR_EACH_##count(EVR_PLUS_IF_LATER_, evr_field_##T##_##n##_at, __VA_ARGS__),
#define EVR_TYPE_AT_PLACE_(T, n, field)                                                            \
    , char(*)[evr_field_##T##_##n##_place] : &evr_field_##T##_##n##_whole
#define EVR_FILLER_(context, place, field)                                                         \
    (__typeof__(*_Generic((char(*)[place])0 EVR_SPREAD_ context))){0},
#define EVR_COUNT_MEMBERS_(T, count, each, ...)                                                    \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"")          \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") enum {                  \
        EVR_RESCAN_(                                                                               \
            each(EVR_PLACE_, (T, count each(EVR_OFFSET_OF_, T, __VA_ARGS__)), __VA_ARGS__))        \
    };                                                                                             \
    __extension__ __attribute__((unused)) static T evr_probe_of_##T[] = {                          \
        each(EVR_FILLER_, (each(EVR_TYPE_AT_PLACE_, T, __VA_ARGS__)), __VA_ARGS__) 0};             \
    enum {                                                                                         \
        evr_is_complete_##T = sizeof evr_probe_of_##T > sizeof(T)                                  \
    };                                                                                             \
    _Pragma("GCC diagnostic pop")

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
