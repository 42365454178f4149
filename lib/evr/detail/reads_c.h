/* The read and check macros in C. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_READS_C_H
#define EVR_DETAIL_READS_C_H

/* gcc gives a bit-field a type of its own, which no list can name. */
#define EVR_IS_BIT_FIELD_(value)                                                                   \
    (!EVR_NUMBER_KIND_(value) && __builtin_classify_type(value) == __builtin_classify_type(0) &&   \
     sizeof(__typeof__((void)0, (value))) <= sizeof(int64_t))

/* Calling it is an error, which shows its name. */
extern const int EVR_CHECK_takes_a_number_or_a_string;

/* clang-format off */
#define EVR_CHECK_VALUE_(name, ...)                                                                \
    _Generic((__VA_ARGS__),                                                                        \
        char: evr_check_int, signed char: evr_check_int, short: evr_check_int,                     \
        int: evr_check_int, long: evr_check_int, long long: evr_check_int,                         \
        unsigned char: evr_check_uint, unsigned short: evr_check_uint, unsigned: evr_check_uint,   \
        unsigned long: evr_check_uint, unsigned long long: evr_check_uint,                         \
        float: evr_check_float, double: evr_check_double, _Bool: evr_check_bool,                   \
        char *: evr_check_string, const char *: evr_check_string, \
        default: __builtin_choose_expr(EVR_IS_BIT_FIELD_((__VA_ARGS__)), evr_check_int,            \
                                       EVR_CHECK_takes_a_number_or_a_string))(name, (__VA_ARGS__), EVR_SITE)
/* clang-format on */

#define EVR_ADDRESS_(T, ...) EVR_PAYLOAD(T, __VA_ARGS__)

#ifndef EVR_BARE

/* Closes a read whose expression left early, as by `return` or `goto`. */
static inline void evr_read_leave_(evr_read *read)
{
    if (read->state_.open)
        evr_read_abandon(read);
}

/* The counter keeps the locals of nested reads apart. */
#define EVR_READ_(form, name, idle, text, ...)                                                     \
    EVR_READ_NUMBERED_(EVR_COUNTER_, form, name, idle, NULL, 0, text, __VA_ARGS__)
#define EVR_READ_BYTES_(name, buffer, capacity, text, ...)                                         \
    EVR_READ_NUMBERED_(EVR_COUNTER_, EVR_FORM_BLOB, name, 0, buffer, capacity, text, __VA_ARGS__)
#define EVR_READ_NUMBERED_(n, ...)                                                                 \
    EVR_READ_WITH_(EVR_JOIN_(evr_read_, n), EVR_JOIN_(evr_result_, n), EVR_JOIN_(evr_idle_, n),    \
                   __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): the first three arguments are names to declare. */
#define EVR_READ_WITH_(read, result, resting, form, name, idle, buffer, capacity, text, ...)       \
    __extension__({                                                                                \
        typedef __typeof__((void)0, (__VA_ARGS__)) EVR_JOIN_(result, _type);                       \
        __typeof__(__builtin_choose_expr(                                                          \
            EVR_IS_BIT_FIELD_(*(EVR_JOIN_(result, _type) *)0), 0LL,                                \
            *(EVR_JOIN_(result, _type) *)0)) result = 0,                                           \
                                             resting = (__typeof__(result))(idle);                 \
        _Static_assert(EVR_NUMBER_KIND_(result) != 0,                                              \
                       "a read must give a number, an enum or bool");                              \
        _Static_assert(form != EVR_FORM_BLOB || EVR_NUMBER_KIND_(result) <= EVR_KIND_U64,          \
                       "EVR_BLOB's expression must give a count of bytes");                        \
        __attribute__((cleanup(evr_read_leave_))) evr_read read = {                                \
            form,     name,   EVR_SITE, (evr_kind)EVR_NUMBER_KIND_(result), &result,               \
            &resting, buffer, capacity, EVR_MENTIONS_ERRNO_(text),          {false, false, 0, 0}}; \
        if (evr_read_begin(&read)) {                                                               \
            result = (__VA_ARGS__);                                                                \
            evr_read_end(&read);                                                                   \
        }                                                                                          \
        result;                                                                                    \
    })

#define EVR_READ_STRUCT_(name, T, text, ...)                                                       \
    EVR_READ_STRUCT_NUMBERED_(EVR_COUNTER_, name, T, text, __VA_ARGS__)
#define EVR_READ_STRUCT_NUMBERED_(n, ...)                                                          \
    EVR_READ_STRUCT_WITH_(EVR_JOIN_(evr_read_, n), EVR_JOIN_(evr_result_, n), __VA_ARGS__)
#define EVR_READ_STRUCT_WITH_(reading, value, label, T, text, ...)                                 \
    __extension__({                                                                                \
        T value;                                                                                   \
        __attribute__((cleanup(evr_struct_read_abandon)))                                          \
        evr_struct_read reading = {.read = {.name = label,                                         \
                                            .site = EVR_SITE,                                      \
                                            .result = &value,                                      \
                                            .uses_errno = EVR_MENTIONS_ERRNO_(text)},              \
                                   .type = EVR_TYPE(T)};                                           \
        if (evr_struct_read_begin(&reading)) {                                                     \
            value = (__VA_ARGS__);                                                                 \
            evr_struct_read_end(&reading);                                                         \
        }                                                                                          \
        value;                                                                                     \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

#endif
