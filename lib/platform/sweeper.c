#include "platform/sweeper.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/service.h"
#include "platform/ticks.h"

#include <unistd.h>

enum {
    LOOK_INTERVAL_NS = 20000000
};

typedef struct duty {
    pid_t owner;
    const char *folder;
} duty;

static void sweep(void *context)
{
    const duty *wanted = context;
    while (evr_process_is_alive(wanted->owner))
        evr_sleep_ns(LOOK_INTERVAL_NS);
    evr_folder_remove(wanted->folder);
}

bool evr_sweeper_start(const char *folder, evr_error *error)
{
    duty wanted = {getpid(), folder};
    return evr_service_start(
        &(evr_service){.name = "evr-sweeper", .run = sweep, .context = &wanted}, error);
}
