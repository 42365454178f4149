/* LTTng includes this file several times, hence the unusual guard. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER evr_bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/peers/lttng_points.h"

#if !defined(EVR_BENCH_LTTNG_POINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define EVR_BENCH_LTTNG_POINTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(evr_bench, publish,
    LTTNG_UST_TP_ARGS(uint16_t, type, const uint8_t *, payload),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint16_t, type, type)
                        lttng_ust_field_array(uint8_t, payload, payload, 32)))

LTTNG_UST_TRACEPOINT_EVENT(evr_bench, call,
    LTTNG_UST_TP_ARGS(uint16_t, handler, uint32_t, duration_ns),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint16_t, handler, handler)
                        lttng_ust_field_integer(uint32_t, duration_ns, duration_ns)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
