/* Part of evr.h: reads of the outside, and checks of the program's state.
 *
 * All of this works on any thread, with or without a bus or a session. A name is borrowed for the
 * call, so it may be built at run time. Under EVR_BARE a read is just its expression, and a check
 * evaluates nothing. */
#ifndef EVR_READS_H
#define EVR_READS_H

#include "detail/counter.h"
#include "types.h"

/* A read gives its expression's value, in the expression's own number or enum type. A replay gives
 * the recorded value and errno instead, and does not evaluate the expression. Inside one, other
 * reads are live and unrecorded, checks do nothing, and publishing fails. */

/* A seed or the result of a call. A replay must make the same reads. */
#define EVR_VALUE(name, ...) EVR_READ_(EVR_FORM_VALUE, name, 0, #__VA_ARGS__, __VA_ARGS__)

/* The same for a described struct that points to nothing. In C++ EVR_VALUE does this too. */
#define EVR_VALUE_STRUCT(name, T, ...) EVR_READ_STRUCT_(name, T, #__VA_ARGS__, __VA_ARGS__)

/* A time that only grows. A replay may read it more or less often. */
#define EVR_CLOCK(name, ...) EVR_READ_(EVR_FORM_CLOCK, name, 0, #__VA_ARGS__, __VA_ARGS__)

/* A state that is `idle` when nothing is happening. While it is, a replay may read it more or less
 * often. */
#define EVR_POLL(name, idle, ...) EVR_READ_(EVR_FORM_POLL, name, idle, #__VA_ARGS__, __VA_ARGS__)

/* Bytes. The expression fills `buffer` and gives their count or a negative error, like read(2). */
#define EVR_BLOB(name, buffer, capacity, ...)                                                      \
    EVR_READ_BYTES_(name, buffer, capacity, #__VA_ARGS__, __VA_ARGS__)

/* A number or a string, which a replay compares with the recorded one. */
#define EVR_CHECK(name, ...) EVR_CHECK_CALL_(EVR_CHECK_VALUE_(name, __VA_ARGS__))

/* A described struct, given as for EVR_PAYLOAD and compared field by field. */
#define EVR_CHECK_STRUCT(name, T, ...)                                                             \
    EVR_CHECK_CALL_(evr_check_struct(name, EVR_TYPE(T), EVR_PAYLOAD(T, __VA_ARGS__), EVR_SITE))

/* A hash of any number of bytes, so they must not include padding or addresses. */
#define EVR_CHECK_BYTES(name, data, size)                                                          \
    EVR_CHECK_CALL_(evr_check_bytes(name, data, size, EVR_SITE))

/* Checks the described struct at `pointer` at the end of each of this thread's frames, in this and
 * any later session, and gives an evr_status. Tracking a name again moves it to the new struct. It
 * stops with evr_untrack, with the thread, or with the plug-in that has the call or the struct. */
#define EVR_TRACK(name, T, ...)                                                                    \
    EVR_TRACK_CALL_(evr_track_struct(name, EVR_TYPE(T), EVR_ADDRESS_(T, __VA_ARGS__), EVR_SITE))

/* The same as a declaration, for a struct that dies with the block. */
#define EVR_TRACK_IN_BLOCK(name, T, ...)                                                           \
    EVR_TRACK_IN_BLOCK_(EVR_JOIN_(evr_tracked_, EVR_COUNTER_), name, T, __VA_ARGS__)

/* Uses an expression, for the sake of warnings and type errors, and never evaluates it. */
#define EVR_MENTION_(...) ((void)(false && ((void)(__VA_ARGS__), true)))
#define EVR_MENTIONS_ERRNO_(text) (__builtin_strstr(text, "errno") != NULL)

typedef enum evr_read_form {
    EVR_FORM_VALUE,
    EVR_FORM_BLOB,
    EVR_FORM_POLL,
    EVR_FORM_CLOCK
} evr_read_form;

/* The explicit form of a read, for wrappers and bindings:
 *
 *     evr_read read = {.name = "seed", .kind = EVR_KIND_U64, .result = &seed};
 *     if (evr_read_begin(&read)) {
 *         seed = fresh_seed();
 *         evr_read_end(&read);
 *     }
 */
typedef struct evr_read {
    evr_read_form form;
    const char *name;
    const char *site;
    evr_kind kind;    /* a number; for a blob, the integer type of its count */
    void *result;     /* of that kind */
    const void *idle; /* a poll's, of that kind; NULL means zero */
    void *buffer;     /* a blob's */
    size_t capacity;
    bool uses_errno; /* the expression reads or clears errno itself */
    struct {
        bool open, observed;
        int outer_errno;
        uint32_t outer_reads;
    } state_;
} evr_read;

/* The same for a struct. `read` needs its name, site and result, and the rest starts as zero. */
typedef struct evr_struct_read {
    evr_read read;
    const evr_type *type;
    void *state_;
} evr_struct_read;

#ifndef EVR_BARE

/* False: the result has been supplied. True: work it out, store it, and call evr_read_end. */
EVR_API bool evr_read_begin(evr_read *read);
EVR_API void evr_read_end(evr_read *read);
/* Ends a read that has no result, because of an exception. Does nothing for one that has ended. */
EVR_API void evr_read_abandon(evr_read *read);
EVR_API bool evr_struct_read_begin(evr_struct_read *read);
EVR_API void evr_struct_read_end(evr_struct_read *read);
EVR_API void evr_struct_read_abandon(evr_struct_read *read);

/* The explicit forms of checks. `type` must stay as it is until its plug-in is unloaded. */
EVR_API void evr_check_int(const char *name, int64_t value, const char *site);
EVR_API void evr_check_uint(const char *name, uint64_t value, const char *site);
EVR_API void evr_check_float(const char *name, float value, const char *site);
EVR_API void evr_check_double(const char *name, double value, const char *site);
EVR_API void evr_check_bool(const char *name, bool value, const char *site);
EVR_API void evr_check_string(const char *name, const char *value, const char *site);
/* A string that may hold zero bytes, and needs no terminator. */
EVR_API void evr_check_text(const char *name, const char *data, size_t size, const char *site);
EVR_API void evr_check_bytes(const char *name, const void *data, size_t size, const char *site);
EVR_API void evr_check_struct(const char *name, const evr_type *type, const void *value,
                              const char *site);

/* The name is copied. It fails inside a read's expression or a job. */
EVR_API evr_status evr_track_struct(const char *name, const evr_type *type, const void *object,
                                    const char *site);
/* Stops tracking all that is at this address. Call it, on any thread, before the struct dies. */
EVR_API void evr_untrack(const void *object);

static inline void evr_untrack_variable_(const void *const *object)
{
    evr_untrack(*object);
}

#define EVR_CHECK_CALL_(...) __VA_ARGS__
#define EVR_TRACK_CALL_(...) __VA_ARGS__
#define EVR_TRACK_IN_BLOCK_(variable, name, T, ...)                                                \
    __attribute__((cleanup(evr_untrack_variable_))) const void *const variable =                   \
        EVR_ADDRESS_(T, __VA_ARGS__);                                                              \
    evr_track_struct(name, EVR_TYPE(T), variable, EVR_SITE)

#else
#include "detail/reads_bare.h"
#endif

#ifdef __cplusplus
#include "detail/reads_cxx.h"
#else
#include "detail/reads_c.h"
#endif

#endif
