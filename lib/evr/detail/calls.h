/* The call loop that each described type gets, which calls a list of that type's handlers. Nothing
 * here is for programs to use.
 *
 * Because the loop is compiled for one type, it calls each handler directly, with no function
 * between them to cast it. It also gives each type a call instruction of its own, which the
 * processor predicts better than one that all types share. */
#ifndef EVR_DETAIL_CALLS_H
#define EVR_DETAIL_CALLS_H

/* Programs have this file compiled into them, so any change of meaning takes a new number. A
 * library uses no loop of another version, and calls those handlers through `invoke` instead. */
#define EVR_CALLS_VERSION_ 1u

typedef struct evr_callee_ {
    evr_function handler;
    void *user;
} evr_callee_;

/* The state of one event's way through a list of handlers. */
typedef struct evr_calls_ {
    const void *payload;
    evr_callee_ *running;
    ptrdiff_t left; /* counts the running one; the bus sets it to 0 to stop the loop */
    /* Tells the session of each call before it is made. NULL without a session. */
    void (*announce)(struct evr_calls_ *calls, evr_callee_ *next);
    /* Points to the bus's innermost open delivery. After a handler that is this one, unless the
     * handler caught a longjmp out of a nested delivery. */
    struct evr_calls_ *const *innermost;
} evr_calls_;

typedef void (*evr_call_loop_)(evr_calls_ *calls, evr_callee_ *const *next);

/* The loops are all the same instructions, which gcc would fold back into one. */
#ifdef __clang__
#define EVR_KEEP_APART_
#else
#define EVR_KEEP_APART_ __attribute__((no_icf))
#endif

/* Some processors predict a call through memory badly. */
#define EVR_IN_REGISTER_(function) __asm__("" : "+r"(function))

#define EVR_CALL_NEXT_(calls, next, invoke)                                                        \
    evr_callee_ *const evr_callee_now_ = *(next)++;                                                \
    evr_function evr_handler_now_ = evr_callee_now_->handler;                                      \
    EVR_IN_REGISTER_(evr_handler_now_);                                                            \
    (calls)->running = evr_callee_now_;                                                            \
    invoke(evr_handler_now_, (calls)->payload, evr_callee_now_->user)

#define EVR_CALLS_GO_ON_(calls)                                                                    \
    (--(calls)->left > 0 && __builtin_expect(*(calls)->innermost == (calls), 1))

/* A loop's body. The list is not empty. */
#define EVR_CALL_EACH_(calls, next, invoke)                                                        \
    if (__builtin_expect(!(calls)->announce, 1)) {                                                 \
        do {                                                                                       \
            EVR_CALL_NEXT_(calls, next, invoke);                                                   \
        } while (EVR_CALLS_GO_ON_(calls));                                                         \
        return;                                                                                    \
    }                                                                                              \
    do {                                                                                           \
        (calls)->announce(calls, *(next));                                                         \
        EVR_CALL_NEXT_(calls, next, invoke);                                                       \
    } while (EVR_CALLS_GO_ON_(calls))

#endif
