/* The floor for a tracer that times each handler: it reads the counter at the publish and as each
 * call ends, and stores nothing. */
#include "platform/ticks.h"

static volatile uint64_t latest_ticks;

#define TRACE_PUBLISH(type, event) (latest_ticks = evr_ticks())
#define TRACE_CALL(type, index) (void)0
#define TRACE_RETURN(type, index) (latest_ticks = evr_ticks())
#include "tests/bench/pointers.h"

void contender_start(const char *output)
{
    (void)output;
    evr_ticks_choose();
    pointers_start();
}

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    pointers_frame(first, count, queued);
}

void contender_finish(void)
{
}
