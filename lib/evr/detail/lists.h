/* How the describing macros loop over their arguments. Nothing here is for programs to use.
 *
 * The preprocessor has no loops, so EVR_EACH_ counts its arguments and picks the macro written for
 * that many. A listed field is a bare member name, or a group in parentheses that EVR_ENUM or the
 * like has made. */
#ifndef EVR_DETAIL_LISTS_H
#define EVR_DETAIL_LISTS_H

#define EVR_DISCARD_(...)
#define EVR_SPREAD_(...) __VA_ARGS__
#define EVR_APPLY_(macro, ...) macro(__VA_ARGS__)
#define EVR_JOIN_(a, b) EVR_JOIN_NOW_(a, b)
#define EVR_JOIN_NOW_(a, b) a##b
#define EVR_SECOND_(...) EVR_SECOND_NOW_(__VA_ARGS__)
#define EVR_SECOND_NOW_(first, second, ...) second

/* `yes` when `item` is in parentheses, and otherwise `no`. */
#define EVR_IF_GROUP_(item, yes, no) EVR_SECOND_(EVR_GROUP_PROBE_ item, EVR_TAKE_NO_, ~)(yes, no)
#define EVR_GROUP_PROBE_(...) ~, EVR_TAKE_YES_
#define EVR_TAKE_YES_(yes, no) yes
#define EVR_TAKE_NO_(yes, no) no

/* A listed field as: member, form, named type, flags, tolerance, former names, shape, and the
 * shape's argument. */
#define EVR_PARTS_(field) EVR_IF_GROUP_(field, EVR_GROUP_PARTS_, EVR_NAME_PARTS_)(field)
#define EVR_GROUP_PARTS_(field) EVR_SPREAD_ field
#define EVR_NAME_PARTS_(member) member, PLAIN_, void, 0u, 0.0, "", DIRECT_, ~

#define EVR_AMEND_(field, flag, slack, name)                                                       \
    EVR_APPLY_(EVR_AMEND_PARTS_, flag, slack, name, EVR_PARTS_(field))
#define EVR_AMEND_PARTS_(flag, slack, name, member, form, Named, flags, tolerance, former, ...)    \
    (member, form, Named, (flags) | (flag), (tolerance) + (slack), former name, __VA_ARGS__)

/* A field has one shape. A second gets the shape TWICE_, which is an error. */
#define EVR_RESHAPE_(field, shape, argument)                                                       \
    EVR_APPLY_(EVR_RESHAPE_PARTS_, shape, argument, EVR_PARTS_(field))
#define EVR_RESHAPE_PARTS_(shape, argument, member, form, Named, flags, tolerance, former, old, _) \
    (member, form, Named, flags, tolerance, former,                                                \
     EVR_SECOND_(EVR_IF_SHAPE_##old(shape), TWICE_, ~), argument)
#define EVR_IF_SHAPE_DIRECT_(shape) ~, shape

/* A type to describe as: type, name, former names. `text` is T as the program wrote it. */
#define EVR_TYPE_PARTS_(T, text) EVR_IF_GROUP_(T, EVR_RENAMED_TYPE_, EVR_PLAIN_TYPE_)(T, text)
#define EVR_PLAIN_TYPE_(T, text) T, text, ""
#define EVR_RENAMED_TYPE_(group, text) EVR_RENAMED_PARTS_ group
#define EVR_RENAMED_PARTS_(T, form, Named, flags, tolerance, former, ...) T, #T, former
#define EVR_DESCRIBE_LISTED_(...) EVR_DESCRIBE_(__VA_ARGS__)
#define EVR_DEFINE_EMPTY_LISTED_(...) EVR_DEFINE_EMPTY_(__VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a name to declare. */
#define EVR_DEFINE_EMPTY_(T, name, former)                                                         \
    typedef struct T {                                                                             \
        char unused_;                                                                              \
    } T;                                                                                           \
    EVR_DESCRIBE_EMPTY_(T, name, former)
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
#define EVR_NEEDS_NAME_ " " EVR_NEEDS_PLAIN_
#define EVR_NEEDS_PLAIN_                                                                           \
    "is of a type that evr cannot infer: describe each struct in it first, or give it an "         \
    "evr::adapter. So must a class that adds members to a standard one. A smart pointer must "     \
    "not be to a base class with virtual functions, or have its own deleter"
#else
#define EVR_NEEDS_PLAIN_                                                                           \
    "is of a type that evr cannot infer: a struct needs EVR_STRUCT, and the rest must be "         \
    "numbers, bool, strings, evr_blob, pointers, or arrays of those"
#endif
#define EVR_NEEDS_ONE_SHAPE_                                                                       \
    "can take only one of EVR_LIST, EVR_WHEN, EVR_BITS and EVR_GETTER; put the inner one in a "    \
    "struct of its own"
#define EVR_NEEDS_COUNT_ "needs a count that is an integer, for EVR_LIST"
#define EVR_NEEDS_TAG_ "needs a tag that is an integer or an enum, and 1 to 8 values, for EVR_WHEN"
#define EVR_NEEDS_ENUM_ "must be an enum or an integer, for EVR_ENUM"
#define EVR_NEEDS_STRUCT_ "is not of the type given to EVR_STRUCT"
#define EVR_NEEDS_POINTER_ "must be a pointer, for EVR_POINTER"
#define EVR_NEEDS_BYTES_ "must be an array of char, for EVR_BYTES"
#define EVR_NEEDS_ALL_                                                                             \
    ": list every member of the struct once, or use EVR_DESCRIBE_PARTIAL, as a union must"

/* Calls macro(context, number, item) for up to 64 items, numbered down to 1. */
#define EVR_EACH_(macro, context, ...)                                                             \
    EVR_JOIN_(EVR_EACH_, EVR_COUNT_(__VA_ARGS__))(macro, context, __VA_ARGS__)
#define EVR_COUNT_(...)                                                                            \
    EVR_65TH_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, \
              46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26,  \
              25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
              2, 1, 0)
#define EVR_65TH_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, \
                  _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34,  \
                  _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50,  \
                  _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, _63, _64, item, ...) \
    item

/* The same for up to 256 items, 64 at a time; the numbers repeat. */
#define EVR_IF_LONG_(yes, no, ...)                                                                 \
    EVR_IF_GROUP_(EVR_65TH_(__VA_ARGS__, (), (), (), (), (), (), (), (), (), (), (), (), (), (),   \
                            (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (),    \
                            (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (),    \
                            (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), (), ()),   \
                  no, yes)
#define EVR_FIRST_64_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17,  \
                      _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32,   \
                      _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47,   \
                      _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62,   \
                      _63, _64, ...)                                                               \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20,     \
        _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38,  \
        _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56,  \
        _57, _58, _59, _60, _61, _62, _63, _64
#define EVR_AFTER_64_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17,  \
                      _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32,   \
                      _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47,   \
                      _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62,   \
                      _63, _64, ...)                                                               \
    __VA_ARGS__
#define EVR_EACH_OF_256_(m, c, ...)                                                                \
    EVR_IF_LONG_(EVR_SPLIT_256_, EVR_EACH_, __VA_ARGS__)(m, c, __VA_ARGS__)
#define EVR_SPLIT_256_(m, c, ...)                                                                  \
    EVR_EACH_(m, c, EVR_FIRST_64_(__VA_ARGS__)) EVR_EACH_OF_192_(m, c, EVR_AFTER_64_(__VA_ARGS__))
#define EVR_EACH_OF_192_(m, c, ...)                                                                \
    EVR_IF_LONG_(EVR_SPLIT_192_, EVR_EACH_, __VA_ARGS__)(m, c, __VA_ARGS__)
#define EVR_SPLIT_192_(m, c, ...)                                                                  \
    EVR_EACH_(m, c, EVR_FIRST_64_(__VA_ARGS__)) EVR_EACH_OF_128_(m, c, EVR_AFTER_64_(__VA_ARGS__))
#define EVR_EACH_OF_128_(m, c, ...)                                                                \
    EVR_IF_LONG_(EVR_SPLIT_128_, EVR_EACH_, __VA_ARGS__)(m, c, __VA_ARGS__)
#define EVR_SPLIT_128_(m, c, ...)                                                                  \
    EVR_EACH_(m, c, EVR_FIRST_64_(__VA_ARGS__)) EVR_EACH_(m, c, EVR_AFTER_64_(__VA_ARGS__))

#define EVR_EACH_1(m, c, item) m(c, 1, item)
#define EVR_EACH_2(m, c, item, ...) m(c, 2, item) EVR_EACH_1(m, c, __VA_ARGS__)
#define EVR_EACH_3(m, c, item, ...) m(c, 3, item) EVR_EACH_2(m, c, __VA_ARGS__)
#define EVR_EACH_4(m, c, item, ...) m(c, 4, item) EVR_EACH_3(m, c, __VA_ARGS__)
#define EVR_EACH_5(m, c, item, ...) m(c, 5, item) EVR_EACH_4(m, c, __VA_ARGS__)
#define EVR_EACH_6(m, c, item, ...) m(c, 6, item) EVR_EACH_5(m, c, __VA_ARGS__)
#define EVR_EACH_7(m, c, item, ...) m(c, 7, item) EVR_EACH_6(m, c, __VA_ARGS__)
#define EVR_EACH_8(m, c, item, ...) m(c, 8, item) EVR_EACH_7(m, c, __VA_ARGS__)
#define EVR_EACH_9(m, c, item, ...) m(c, 9, item) EVR_EACH_8(m, c, __VA_ARGS__)
#define EVR_EACH_10(m, c, item, ...) m(c, 10, item) EVR_EACH_9(m, c, __VA_ARGS__)
#define EVR_EACH_11(m, c, item, ...) m(c, 11, item) EVR_EACH_10(m, c, __VA_ARGS__)
#define EVR_EACH_12(m, c, item, ...) m(c, 12, item) EVR_EACH_11(m, c, __VA_ARGS__)
#define EVR_EACH_13(m, c, item, ...) m(c, 13, item) EVR_EACH_12(m, c, __VA_ARGS__)
#define EVR_EACH_14(m, c, item, ...) m(c, 14, item) EVR_EACH_13(m, c, __VA_ARGS__)
#define EVR_EACH_15(m, c, item, ...) m(c, 15, item) EVR_EACH_14(m, c, __VA_ARGS__)
#define EVR_EACH_16(m, c, item, ...) m(c, 16, item) EVR_EACH_15(m, c, __VA_ARGS__)
#define EVR_EACH_17(m, c, item, ...) m(c, 17, item) EVR_EACH_16(m, c, __VA_ARGS__)
#define EVR_EACH_18(m, c, item, ...) m(c, 18, item) EVR_EACH_17(m, c, __VA_ARGS__)
#define EVR_EACH_19(m, c, item, ...) m(c, 19, item) EVR_EACH_18(m, c, __VA_ARGS__)
#define EVR_EACH_20(m, c, item, ...) m(c, 20, item) EVR_EACH_19(m, c, __VA_ARGS__)
#define EVR_EACH_21(m, c, item, ...) m(c, 21, item) EVR_EACH_20(m, c, __VA_ARGS__)
#define EVR_EACH_22(m, c, item, ...) m(c, 22, item) EVR_EACH_21(m, c, __VA_ARGS__)
#define EVR_EACH_23(m, c, item, ...) m(c, 23, item) EVR_EACH_22(m, c, __VA_ARGS__)
#define EVR_EACH_24(m, c, item, ...) m(c, 24, item) EVR_EACH_23(m, c, __VA_ARGS__)
#define EVR_EACH_25(m, c, item, ...) m(c, 25, item) EVR_EACH_24(m, c, __VA_ARGS__)
#define EVR_EACH_26(m, c, item, ...) m(c, 26, item) EVR_EACH_25(m, c, __VA_ARGS__)
#define EVR_EACH_27(m, c, item, ...) m(c, 27, item) EVR_EACH_26(m, c, __VA_ARGS__)
#define EVR_EACH_28(m, c, item, ...) m(c, 28, item) EVR_EACH_27(m, c, __VA_ARGS__)
#define EVR_EACH_29(m, c, item, ...) m(c, 29, item) EVR_EACH_28(m, c, __VA_ARGS__)
#define EVR_EACH_30(m, c, item, ...) m(c, 30, item) EVR_EACH_29(m, c, __VA_ARGS__)
#define EVR_EACH_31(m, c, item, ...) m(c, 31, item) EVR_EACH_30(m, c, __VA_ARGS__)
#define EVR_EACH_32(m, c, item, ...) m(c, 32, item) EVR_EACH_31(m, c, __VA_ARGS__)
#define EVR_EACH_33(m, c, item, ...) m(c, 33, item) EVR_EACH_32(m, c, __VA_ARGS__)
#define EVR_EACH_34(m, c, item, ...) m(c, 34, item) EVR_EACH_33(m, c, __VA_ARGS__)
#define EVR_EACH_35(m, c, item, ...) m(c, 35, item) EVR_EACH_34(m, c, __VA_ARGS__)
#define EVR_EACH_36(m, c, item, ...) m(c, 36, item) EVR_EACH_35(m, c, __VA_ARGS__)
#define EVR_EACH_37(m, c, item, ...) m(c, 37, item) EVR_EACH_36(m, c, __VA_ARGS__)
#define EVR_EACH_38(m, c, item, ...) m(c, 38, item) EVR_EACH_37(m, c, __VA_ARGS__)
#define EVR_EACH_39(m, c, item, ...) m(c, 39, item) EVR_EACH_38(m, c, __VA_ARGS__)
#define EVR_EACH_40(m, c, item, ...) m(c, 40, item) EVR_EACH_39(m, c, __VA_ARGS__)
#define EVR_EACH_41(m, c, item, ...) m(c, 41, item) EVR_EACH_40(m, c, __VA_ARGS__)
#define EVR_EACH_42(m, c, item, ...) m(c, 42, item) EVR_EACH_41(m, c, __VA_ARGS__)
#define EVR_EACH_43(m, c, item, ...) m(c, 43, item) EVR_EACH_42(m, c, __VA_ARGS__)
#define EVR_EACH_44(m, c, item, ...) m(c, 44, item) EVR_EACH_43(m, c, __VA_ARGS__)
#define EVR_EACH_45(m, c, item, ...) m(c, 45, item) EVR_EACH_44(m, c, __VA_ARGS__)
#define EVR_EACH_46(m, c, item, ...) m(c, 46, item) EVR_EACH_45(m, c, __VA_ARGS__)
#define EVR_EACH_47(m, c, item, ...) m(c, 47, item) EVR_EACH_46(m, c, __VA_ARGS__)
#define EVR_EACH_48(m, c, item, ...) m(c, 48, item) EVR_EACH_47(m, c, __VA_ARGS__)
#define EVR_EACH_49(m, c, item, ...) m(c, 49, item) EVR_EACH_48(m, c, __VA_ARGS__)
#define EVR_EACH_50(m, c, item, ...) m(c, 50, item) EVR_EACH_49(m, c, __VA_ARGS__)
#define EVR_EACH_51(m, c, item, ...) m(c, 51, item) EVR_EACH_50(m, c, __VA_ARGS__)
#define EVR_EACH_52(m, c, item, ...) m(c, 52, item) EVR_EACH_51(m, c, __VA_ARGS__)
#define EVR_EACH_53(m, c, item, ...) m(c, 53, item) EVR_EACH_52(m, c, __VA_ARGS__)
#define EVR_EACH_54(m, c, item, ...) m(c, 54, item) EVR_EACH_53(m, c, __VA_ARGS__)
#define EVR_EACH_55(m, c, item, ...) m(c, 55, item) EVR_EACH_54(m, c, __VA_ARGS__)
#define EVR_EACH_56(m, c, item, ...) m(c, 56, item) EVR_EACH_55(m, c, __VA_ARGS__)
#define EVR_EACH_57(m, c, item, ...) m(c, 57, item) EVR_EACH_56(m, c, __VA_ARGS__)
#define EVR_EACH_58(m, c, item, ...) m(c, 58, item) EVR_EACH_57(m, c, __VA_ARGS__)
#define EVR_EACH_59(m, c, item, ...) m(c, 59, item) EVR_EACH_58(m, c, __VA_ARGS__)
#define EVR_EACH_60(m, c, item, ...) m(c, 60, item) EVR_EACH_59(m, c, __VA_ARGS__)
#define EVR_EACH_61(m, c, item, ...) m(c, 61, item) EVR_EACH_60(m, c, __VA_ARGS__)
#define EVR_EACH_62(m, c, item, ...) m(c, 62, item) EVR_EACH_61(m, c, __VA_ARGS__)
#define EVR_EACH_63(m, c, item, ...) m(c, 63, item) EVR_EACH_62(m, c, __VA_ARGS__)
#define EVR_EACH_64(m, c, item, ...) m(c, 64, item) EVR_EACH_63(m, c, __VA_ARGS__)

#endif
