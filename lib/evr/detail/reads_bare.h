/* Reads and checks under EVR_BARE, where they need no library. */
#ifndef EVR_DETAIL_READS_BARE_H
#define EVR_DETAIL_READS_BARE_H

#define EVR_CHECK_CALL_(...) EVR_MENTION_(__VA_ARGS__)
#define EVR_TRACK_CALL_(...) (EVR_MENTION_(__VA_ARGS__), evr_track_nothing_())
#define EVR_TRACK_IN_BLOCK_(variable, name, T, ...) EVR_TRACK(name, T, __VA_ARGS__)
#define EVR_READ_(form, name, idle, text, ...)                                                     \
    (EVR_MENTION_(name), EVR_MENTION_(idle), (__VA_ARGS__))
#define EVR_READ_BYTES_(name, buffer, capacity, text, ...)                                         \
    (EVR_MENTION_(name), EVR_MENTION_(buffer), EVR_MENTION_(capacity), (__VA_ARGS__))

#define EVR_READ_STRUCT_(name, T, text, ...) (EVR_MENTION_(name), (__VA_ARGS__))

#define EVR_UNUSED_ __attribute__((unused))
#define EVR_NO_CHECK_(function, ...)                                                               \
    static inline void function(EVR_UNUSED_ const char *name, __VA_ARGS__,                         \
                                EVR_UNUSED_ const char *site)                                      \
    {                                                                                              \
    }

EVR_NO_CHECK_(evr_check_int, EVR_UNUSED_ int64_t value)
EVR_NO_CHECK_(evr_check_uint, EVR_UNUSED_ uint64_t value)
EVR_NO_CHECK_(evr_check_float, EVR_UNUSED_ float value)
EVR_NO_CHECK_(evr_check_double, EVR_UNUSED_ double value)
EVR_NO_CHECK_(evr_check_bool, EVR_UNUSED_ bool value)
EVR_NO_CHECK_(evr_check_string, EVR_UNUSED_ const char *value)
EVR_NO_CHECK_(evr_check_text, EVR_UNUSED_ const char *data, EVR_UNUSED_ size_t size)
EVR_NO_CHECK_(evr_check_bytes, EVR_UNUSED_ const void *data, EVR_UNUSED_ size_t size)
EVR_NO_CHECK_(evr_check_struct, EVR_UNUSED_ const evr_type *type, EVR_UNUSED_ const void *value)

static inline evr_status evr_track_nothing_(void)
{
    return EVR_OK;
}

static inline evr_status evr_track_struct(EVR_UNUSED_ const char *name,
                                          EVR_UNUSED_ const evr_type *type,
                                          EVR_UNUSED_ const void *object,
                                          EVR_UNUSED_ const char *site)
{
    return EVR_OK;
}

static inline void evr_untrack(EVR_UNUSED_ const void *object)
{
}

static inline bool evr_read_begin(EVR_UNUSED_ evr_read *read)
{
    return true;
}

static inline void evr_read_end(EVR_UNUSED_ evr_read *read)
{
}

static inline void evr_read_abandon(EVR_UNUSED_ evr_read *read)
{
}

static inline bool evr_struct_read_begin(EVR_UNUSED_ evr_struct_read *read)
{
    return true;
}

static inline void evr_struct_read_end(EVR_UNUSED_ evr_struct_read *read)
{
}

static inline void evr_struct_read_abandon(EVR_UNUSED_ evr_struct_read *read)
{
}

#endif
