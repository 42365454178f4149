/* Shapes that the latest release cannot run. */
#include "tests/bench/shapes/shape.h"

#ifdef FOR_RELEASE
const shape new_shapes[] = {{0}};
#else

typedef struct Path {
    uint32_t steps[64], length;
} Path;
EVR_DESCRIBE(Path, EVR_LIST(steps, length), length);

static void scopes(void)
{
    EACH_ITEM (i) {
        end_frame_after(i);
        const Plain event = {.serial = i};
        EVR_TRACE_EVENT("own", Plain, &event);
        EVR_TRACE_HANDLER("on_plain");
        on_plain(&event, NULL);
    }
}

static void zones(void)
{
    EACH_ITEM (i) {
        end_frame_after(i);
        EVR_ZONE("work");
        total += i;
    }
}

static void logs(void)
{
    EACH_ITEM (i) {
        EVR_LOG("item %" PRIu64, i);
        end_frame_after(i);
    }
}

static void jobs(void)
{
    EACH_ITEM (i) {
        end_frame_after(i);
        EVR_JOB("work", i);
        EVR_CHECK("item", i);
    }
}

static void lists(void)
{
    static Path path;
    evr_register(bus, Path);
    EACH_ITEM (i) {
        path.length = (uint32_t)(i % 64);
        path.steps[path.length] = (uint32_t)scattered(i);
        evr_enqueue(bus, Path, &path);
        end_frame_after(i);
    }
}

const shape new_shapes[] = {SHAPE(scopes), SHAPE(zones), SHAPE(logs),
                            SHAPE(jobs),   SHAPE(lists), {0}};
#endif
