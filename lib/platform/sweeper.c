#include "platform/sweeper.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/service.h"
#include "platform/ticks.h"

#include <limits.h>
#include <unistd.h>

enum {
    LOOK_INTERVAL_NS = 20000000
};

typedef struct duty {
    pid_t owner;
    const char *folders;
    size_t count;
} duty;

static void sweep(void *context)
{
    const duty *wanted = context;
    while (evr_process_is_alive(wanted->owner))
        evr_sleep_ns(LOOK_INTERVAL_NS);
    for (size_t i = 0; i < wanted->count; i++)
        evr_folder_remove(wanted->folders + i * PATH_MAX);
}

bool evr_sweeper_start(const char *folders, size_t count, evr_error *error)
{
    duty wanted = {getpid(), folders, count};
    return evr_service_start(
        &(evr_service){.name = "evr-sweeper", .run = sweep, .context = &wanted}, error);
}
