/* What every wrapper of an outside call shares. A wrapper opens its call, and takes each result
 * from the outside through a read:
 *
 *     EVR_WRAPPER(time_t, time, (time_t *out))
 *     {
 *         EVR_CALL(time);
 *         const time_t now = EVR_CALL_CLOCK("time", EVR_REAL(time)(NULL));
 *         ...
 *
 * A call is *captured* if the session captures, and the logic thread's own code made it outside any
 * read. Its reads are then recorded, or served without evaluating their expressions. In any other
 * call they are just their expressions. Whatever the wrapper itself calls is live.
 *
 * The program's signal handlers may run inside a read, and as the call ends. They may make calls of
 * their own, or leave by longjmp. A wrapper that blocks must do so in a read's expression.
 *
 * Wrappers are installed only under capture, and need do nothing about a call that is not captured.
 * Naming such calls is separate: outside_functions.c lists the functions that are worth it. */
#ifndef EVR_CAPTURE_CALL_H
#define EVR_CAPTURE_CALL_H

#include "base/error.h"
#include "evr/reads.h"
#include "intercept/wrappers.h"

typedef struct evr_call {
    const char *function;
    const void *caller;
    const char *site; /* if the caller has named its own */
    bool is_captured;
    bool is_replayed;  /* it is captured, and its reads are served */
    bool is_elsewhere; /* it would be captured, but is on another thread or in a child */
    bool was_nested;
    evr_read read; /* the one that is open */
    int64_t result, idle;
} evr_call;

/* Declares `call`, which ends with the block. It must be in the function that the program called.
 */
#define EVR_CALL(name) EVR_CALL_NAMED(#name)
#define EVR_CALL_NAMED(text) EVR_CALL_FROM(text, __builtin_return_address(0))
#define EVR_CALL_FROM(text, caller)                                                                \
    evr_call call __attribute__((cleanup(evr_call_end)));                                          \
    evr_call_begin(&call, text, caller)

void evr_call_begin(evr_call *call, const char *function, const void *caller);
void evr_call_begin_at(evr_call *call, const char *function, const void *caller, const char *site);
void evr_call_end(evr_call *call);

/* If the replay has been taken over during this call, the call is live from here. Its reads and its
 * end see to that, so a wrapper needs it only where it goes by `is_replayed` after a frame's end.
 */
void evr_call_follow_take_over(evr_call *call);

/* For a captured call. */
const char *evr_call_site(const evr_call *call);

/* What a call that began now would be. It is only to be looked at, and needs no end. */
evr_call evr_call_here(void);

/* As the reads of evr/reads.h, for the `call` in scope. Each gives an int64_t, and keeps errno. */
#define EVR_CALL_VALUE(name, ...) EVR_READ_IN(&call, EVR_FORM_VALUE, name, 0, NULL, 0, __VA_ARGS__)
#define EVR_CALL_CLOCK(name, ...) EVR_READ_IN(&call, EVR_FORM_CLOCK, name, 0, NULL, 0, __VA_ARGS__)
#define EVR_CALL_POLL(name, idle, ...)                                                             \
    EVR_READ_IN(&call, EVR_FORM_POLL, name, idle, NULL, 0, __VA_ARGS__)
#define EVR_CALL_BLOB(name, buffer, capacity, ...)                                                 \
    EVR_READ_IN(&call, EVR_FORM_BLOB, name, 0, buffer, capacity, __VA_ARGS__)

/* The expression fills in `size` bytes and gives 0, or -1 for a failure. So does this. */
#define EVR_CALL_FILLS(name, out, size, ...)                                                       \
    (EVR_CALL_BLOB(name, out, size, (__VA_ARGS__) < 0 ? -1 : (int64_t)(size)) < 0 ? -1 : 0)

/* A read for a function that was passed the call. */
#define EVR_READ_IN(call, form, name, idle, buffer, capacity, ...)                                 \
    (evr_call_read_begin(call, form, name, idle, buffer, capacity)                                 \
         ? evr_call_read_end(call, (int64_t)(__VA_ARGS__))                                         \
         : (call)->result)

bool evr_call_read_begin(evr_call *call, evr_read_form form, const char *name, int64_t idle,
                         void *buffer, size_t capacity);
int64_t evr_call_read_end(evr_call *call, int64_t result);

/* Calls are captured on the thread whose logic_of is this number. 0 captures none. */
void evr_calls_capture_for(uint32_t session);

/* Whether this is that thread, whatever it is doing now. */
bool evr_calls_are_captured_here(void);

typedef enum evr_call_stage {
    EVR_CALL_BEGINS,
    EVR_READ_BEGINS,
    EVR_EVALUATION_BEGINS, /* of a read's expression */
    EVR_EVALUATION_ENDS,
    EVR_READ_ENDS, /* one that was evaluated */
    EVR_CALL_ENDS
} evr_call_stage;

/* It is told of every captured call, and must keep errno. NULL is none. */
typedef void (*evr_call_watcher)(evr_call *call, evr_call_stage stage);
void evr_calls_watch(evr_call_watcher watcher);
bool evr_calls_are_watched(void);

#endif
