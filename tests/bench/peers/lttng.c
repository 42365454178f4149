/* Three tracepoints an event: the publish, and each call as it ends, with its duration. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/peers/lttng_points.h"

#include "platform/ticks.h"

static uint64_t tick_ns;

#define TRACE_PUBLISH(type, event) lttng_ust_tracepoint(evr_bench, publish, (uint16_t)(type), event)
#define TRACE_CALL(type, index) const uint64_t began = evr_ticks()
#define TRACE_RETURN(type, index)                                                                  \
    lttng_ust_tracepoint(evr_bench, call, (uint16_t)((size_t)(type)*2 + (index)),                  \
                         (uint32_t)((evr_ticks() - began) * tick_ns >> 32))
#include "tests/bench/pointers.h"

void contender_start(const char *output)
{
    (void)output;
    if (!lttng_ust_tracepoint_enabled(evr_bench, publish))
        exit(3);
    tick_ns = evr_ticks_choose();
    pointers_start();
}

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    pointers_frame(first, count, queued);
}

void contender_finish(void)
{
}
