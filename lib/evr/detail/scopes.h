/* How a scope comes to end with its block, and how all of it goes away under EVR_BARE. Nothing here
 * is for programs to use. */
#ifndef EVR_DETAIL_SCOPES_H
#define EVR_DETAIL_SCOPES_H

#define EVR_SCOPE_NAME_(begin, line) EVR_SCOPE_NAMED_(begin, line)
#define EVR_SCOPE_NAMED_(begin, line) begin##_##line##_

#define EVR_JOB_(variable, name, key)                                                              \
    __attribute__((cleanup(evr_job_end))) evr_scope variable = {0, EVR_NULL_, 0, 0};               \
    evr_job_at(&(variable), name, EVR_KEY_(key), EVR_SITE)

#ifdef __cplusplus
#define EVR_NULL_ nullptr
#define EVR_KEY_(key) static_cast<uint64_t>(key)
#else
#define EVR_NULL_ NULL
#define EVR_KEY_(key) ((uint64_t)(key))
#endif

#ifdef EVR_BARE

#define EVR_SCOPE_(variable, begin, ...) EVR_MENTION_(begin(EVR_NULL_, __VA_ARGS__, EVR_SITE))
#define EVR_TOKEN_CALL_(...) (EVR_MENTION_(__VA_ARGS__), EVR_UNTRACED_TOKEN)

#define EVR_NO_NAMED_SCOPE_(function)                                                              \
    static inline void function(EVR_UNUSED_ evr_scope *scope, EVR_UNUSED_ const char *name,        \
                                EVR_UNUSED_ const char *site)                                      \
    {                                                                                              \
    }

EVR_NO_NAMED_SCOPE_(evr_trace_handler_at)
EVR_NO_NAMED_SCOPE_(evr_trace_swap_at)
EVR_NO_NAMED_SCOPE_(evr_zone_at)

static inline void evr_trace_event_at(EVR_UNUSED_ evr_scope *scope,
                                      EVR_UNUSED_ const char *dispatcher,
                                      EVR_UNUSED_ evr_token token, EVR_UNUSED_ const evr_type *type,
                                      EVR_UNUSED_ const void *payload, EVR_UNUSED_ const char *site)
{
}

static inline void evr_scope_end(EVR_UNUSED_ evr_scope *scope)
{
}

static inline void evr_scope_abort(EVR_UNUSED_ evr_scope *scope)
{
}

static inline void evr_trace_consume_at(EVR_UNUSED_ const char *site)
{
}

static inline evr_token evr_trace_enqueue_at(EVR_UNUSED_ const char *dispatcher,
                                             EVR_UNUSED_ const evr_type *type,
                                             EVR_UNUSED_ const void *payload,
                                             EVR_UNUSED_ const char *site)
{
    return EVR_UNTRACED_TOKEN;
}

static inline void evr_trace_drop_at(EVR_UNUSED_ evr_token token, EVR_UNUSED_ const char *site)
{
}

EVR_PRINTF_(2, 3)
static inline void evr_log_at(EVR_UNUSED_ const char *site, EVR_UNUSED_ const char *format, ...)
{
}

#elif defined __cplusplus

extern "C++" {

#include <exception>

namespace evr_detail
{

/* A scope may begin in a destructor that an exception runs, so only a newer exception aborts it. */
struct block_scope {
    evr_scope scope = {};
    const int exceptions = std::uncaught_exceptions();

    block_scope() = default;
    block_scope(const block_scope &) = delete;
    block_scope &operator=(const block_scope &) = delete;

    ~block_scope()
    {
        if (std::uncaught_exceptions() > exceptions)
            evr_scope_abort(&scope);
        else
            evr_scope_end(&scope);
    }
};

} // namespace evr_detail
}

#define EVR_SCOPE_(variable, begin, ...)                                                           \
    ::evr_detail::block_scope variable;                                                            \
    begin(&(variable).scope, __VA_ARGS__, EVR_SITE)
#define EVR_TOKEN_CALL_(...) __VA_ARGS__

#else

#define EVR_SCOPE_(variable, begin, ...)                                                           \
    __attribute__((cleanup(evr_scope_end))) evr_scope variable = {0, NULL, 0, 0};                  \
    begin(&(variable), __VA_ARGS__, EVR_SITE)
#define EVR_TOKEN_CALL_(...) __VA_ARGS__

#endif

#endif
