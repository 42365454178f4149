#define TRACE_PUBLISH(type, event) (void)0
#define TRACE_CALL(type, index) (void)0
#define TRACE_RETURN(type, index) (void)0
#include "tests/bench/pointers.h"

void contender_start(const char *output)
{
    (void)output;
    pointers_start();
}

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    pointers_frame(first, count, queued);
}

void contender_finish(void)
{
}
