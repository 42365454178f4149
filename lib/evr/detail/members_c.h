/* Telling a struct's members from its padding, in C. Nothing here is for programs to use.
 *
 * C counts an anonymous union as one member, so EVR_DESCRIBE accepts a list that has only a small
 * part of one, and no constant expression shows that. So each description has a function that is
 * given room for a T, and makes the bytes of members non-zero and the rest zero. The library looks
 * there for bytes that no listed field covers. */
#ifndef EVR_DETAIL_MEMBERS_C_H
#define EVR_DETAIL_MEMBERS_C_H

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define EVR_UNQUALIFIED_(T) __typeof__((void)0, *(T *)0)

#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
#define EVR_CAN_CLEAR_PADDING_
#endif
#endif

#if defined EVR_CAN_CLEAR_PADDING_

/* Before version 15, gcc loses its place after a loop over an array of padded structs. In a union
 * it makes no loop, so that is used for all but structs so large that the code would be too. */
#define EVR_MARKS_ROUGHLY_ false
#define EVR_MARK_MEMBERS_(T, count, bytes)                                                         \
    __builtin_memset(bytes, 0xff, sizeof(T));                                                      \
    union evr_alone_ {                                                                             \
        EVR_UNQUALIFIED_(T) value;                                                                 \
    };                                                                                             \
    __builtin_clear_padding(__builtin_choose_expr(sizeof(T) <= 32768, (union evr_alone_ *)bytes,   \
                                                  (EVR_UNQUALIFIED_(T) *)bytes))

#elif defined __clang__ && __clang_major__ < 20

/* These versions initialise a volatile struct member by member, and leave its padding alone. The
 * first initialiser fills the struct beforehand, so afterwards only the padding is not zero. */
#define EVR_MARKS_ROUGHLY_ true
#define EVR_MARK_MEMBERS_(T, count, bytes)                                                         \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") struct { \
        void *first;                                                                               \
        volatile EVR_UNQUALIFIED_(T) value;                                                        \
    } volatile evr_probe_ = {__builtin_memset((void *)&evr_probe_.value, 1, sizeof(T)), {}};       \
    evr_mark_zeroes_(bytes, &evr_probe_.value, sizeof(T));                                         \
    _Pragma("clang diagnostic pop")(void) 0

__attribute__((noinline, unused)) static void
evr_mark_zeroes_(void *marks, const volatile void *probe, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)marks)[i] = !((const volatile unsigned char *)probe)[i];
}

#elif defined __clang__

/* These versions can only list the members. If there are more than were described, there is a
 * union, and any byte may be its own. */
#define EVR_MARKS_ROUGHLY_ true
#define EVR_MARK_MEMBERS_(T, count, bytes)                                                         \
    int evr_members_ = 0;                                                                          \
    __builtin_memset(bytes, 0, sizeof(T));                                                         \
    __builtin_dump_struct((EVR_UNQUALIFIED_(T) *)bytes, evr_count_member_, &evr_members_);         \
    __builtin_memset(bytes, evr_members_ > count, sizeof(T))

/* A member's line starts with its indentation, type and name. */
static inline void evr_count_member_(int *count, const char *format, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, format);
    if (__builtin_strncmp(format, "%s%s %s", 7) == 0)
        *count += __builtin_strcmp(__builtin_va_arg(arguments, const char *), "  ") == 0;
    __builtin_va_end(arguments);
}

#else

#define EVR_MARKS_ROUGHLY_ false
#define EVR_MARK_MEMBERS_(T, count, bytes) __builtin_memset(bytes, 0, sizeof(T))

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
