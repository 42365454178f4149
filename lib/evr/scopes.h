/* Part of evr.h: tracing a dispatcher that is not evr's bus, and zones, logs and jobs.
 * docs/tracing.md has the rules.
 *
 * All of this works on any thread, and does nothing without a session. Names and payloads are
 * borrowed for the call. A mistake is recorded as a failure, and the program goes on unchanged.
 * Under EVR_BARE the macros evaluate nothing and need no library. */
#ifndef EVR_SCOPES_H
#define EVR_SCOPES_H

#include "reads.h"

/* Each scope lasts from its macro to the end of the enclosing block. `dispatcher` is a name, which
 * recordings show as the event's bus. The payload is given as for evr_publish. */

/* Around the calls of one event's handlers. */
#define EVR_TRACE_EVENT(dispatcher, T, ...)                                                        \
    EVR_TRACE_DELIVERY(dispatcher, EVR_NO_TOKEN, T, __VA_ARGS__)

/* Around one of those calls. */
#define EVR_TRACE_HANDLER(name) EVR_SCOPE(evr_trace_handler_at, name)

/* In a handler's scope: it has consumed the event. */
#define EVR_TRACE_CONSUME() EVR_CHECK_CALL_(evr_trace_consume_at(EVR_SITE))

/* Stands for an event from when it is queued until it is delivered or dropped, on any thread. It is
 * a plain number, to keep in the queue beside the event. */
typedef struct evr_token {
    uint64_t id;
} evr_token;

static inline evr_token evr_token_(uint64_t id)
{
    const evr_token token = {id};
    return token;
}

/* An event that was never queued; and one whose queueing was not traced. */
#define EVR_NO_TOKEN evr_token_(0)
#define EVR_UNTRACED_TOKEN evr_token_(1)

/* Gives the token for an event that is being queued. */
#define EVR_TRACE_ENQUEUE(dispatcher, T, ...)                                                      \
    EVR_TOKEN_CALL_(                                                                               \
        evr_trace_enqueue_at(dispatcher, EVR_TYPE(T), EVR_PAYLOAD(T, __VA_ARGS__), EVR_SITE))

/* EVR_TRACE_EVENT for an event that comes out of the queue. It uses the token up. */
#define EVR_TRACE_DELIVERY(dispatcher, token, T, ...)                                              \
    EVR_SCOPE(evr_trace_event_at, dispatcher, token, EVR_TYPE(T), EVR_PAYLOAD(T, __VA_ARGS__))

/* The event will never be delivered. It uses the token up. */
#define EVR_TRACE_DROP(token) EVR_CHECK_CALL_(evr_trace_drop_at(token, EVR_SITE))

/* Around a loop that empties the queue. Without it, each delivery is a swap of its own. */
#define EVR_TRACE_SWAP(dispatcher) EVR_SCOPE(evr_trace_swap_at, dispatcher)

/* Times the rest of the block. A replay does not compare it. */
#define EVR_ZONE(name) EVR_SCOPE(evr_zone_at, name)

/* Makes the rest of the block a job: a piece of work that any thread may run, in any order. A
 * replay compares its reads, checks and posts with those of the recorded job of that name and key,
 * which is an integer. Jobs that may run at one time need different keys. Whatever a job enqueues
 * is posted, as from another thread, so this is the one scope that needs the library under
 * EVR_BARE. */
#define EVR_JOB(name, key) EVR_JOB_(EVR_SCOPE_NAME_(evr_job, __LINE__), name, key)

/* Records a message, formatted as by printf and cut at EVR_LOG_MAX bytes. A replay does not compare
 * it. */
#define EVR_LOG(...) EVR_CHECK_CALL_(evr_log_at(EVR_SITE, __VA_ARGS__))
#define EVR_LOG_MAX 4096u

/* Begins a scope by its explicit form, with all arguments but the first and the last:
 *
 *     EVR_SCOPE(evr_trace_event_at, "game", EVR_NO_TOKEN, types[kind], payload); */
#define EVR_SCOPE(begin, ...) EVR_SCOPE_(EVR_SCOPE_NAME_(begin, __LINE__), begin, __VA_ARGS__)

/* The explicit forms, for wrappers and bindings, and for a beginning and an end that are in two
 * functions. The scope needs no initialising. It must stay where it is until it is ended, once, on
 * the same thread, and after the scopes that began inside it. */
typedef struct evr_scope {
    uint64_t id_;
    const void *thread_;
    uint32_t session_, state_;
} evr_scope;

EVR_API void evr_job_at(evr_scope *scope, const char *name, uint64_t key, const char *site);
EVR_API void evr_job_end(evr_scope *scope);

#ifndef EVR_BARE

/* `type` must stay as it is until its plug-in is unloaded. */
EVR_API void evr_trace_event_at(evr_scope *scope, const char *dispatcher, evr_token token,
                                const evr_type *type, const void *payload, const char *site);
EVR_API void evr_trace_handler_at(evr_scope *scope, const char *name, const char *site);
EVR_API void evr_trace_swap_at(evr_scope *scope, const char *dispatcher, const char *site);
EVR_API void evr_zone_at(evr_scope *scope, const char *name, const char *site);

EVR_API void evr_scope_end(evr_scope *scope);
/* The same, for a scope that an exception or another error has left. */
EVR_API void evr_scope_abort(evr_scope *scope);

EVR_API void evr_trace_consume_at(const char *site);
EVR_API evr_token evr_trace_enqueue_at(const char *dispatcher, const evr_type *type,
                                       const void *payload, const char *site);
EVR_API void evr_trace_drop_at(evr_token token, const char *site);
EVR_API void evr_log_at(const char *site, const char *format, ...) EVR_PRINTF_(2, 3);

#endif

#include "detail/scopes.h"

#endif
