/* Each is a perf event that all threads inherit. It is opened at the start, since a thread that
 * exists already inherits nothing, and is moved later. That takes Linux 5.13. */
#include "platform/watchpoints.h"

#include "base/own_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Elsewhere the trap comes before the write. */
#if defined __x86_64__ && defined PERF_ATTR_SIZE_VER7

enum {
    /* The program's own descriptors keep the numbers that they had. */
    FIRST_DESCRIPTOR = 900,
    /* The C library does not have these yet. */
    CODE_OF_PERF = 6,
    FLAGS_AFTER_ADDRESS = 20,
    FLAG_OF_LATENESS = 1
};

static int files[EVR_WATCHPOINTS];
static uintptr_t watched_start, watched_end;

static struct perf_event_attr describe(uintptr_t address, size_t size)
{
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof(struct perf_event_attr),
                                    .bp_type = HW_BREAKPOINT_W,
                                    .bp_addr = size ? address : (uintptr_t)files,
                                    .bp_len = size ? size : 1,
                                    .sample_period = 1,
                                    .disabled = !size,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .inherit = 1,
                                    .inherit_thread = 1,
                                    .remove_on_exec = 1,
                                    .sigtrap = 1};
}

int evr_watchpoints_open(void)
{
    EVR_OWN_CALLS;
    const struct perf_event_attr unused = describe(0, 0);
    for (size_t i = 0; i < EVR_WATCHPOINTS; i++) {
        const int file =
            (int)syscall(SYS_perf_event_open, &unused, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (file < 0)
            return errno;
        const int moved = fcntl(file, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
        files[i] = moved < 0 ? file : moved;
        if (moved >= 0)
            close(file);
    }
    return 0;
}

/* Each takes an aligned power of two. Returns how many bytes are left over. */
static size_t divide(uintptr_t start, size_t size, size_t sizes[EVR_WATCHPOINTS])
{
    for (size_t i = 0; i < EVR_WATCHPOINTS; i++) {
        size_t taken = EVR_WATCHPOINT_BYTES;
        while (taken > size || (taken && start % taken))
            taken /= 2;
        sizes[i] = taken;
        start += taken;
        size -= taken;
    }
    return size;
}

evr_watch_fit evr_watchpoints_set(uintptr_t start, size_t size, size_t focus)
{
    const uintptr_t word = EVR_WATCHPOINT_BYTES, reach = EVR_WATCHPOINTS * word;
    evr_watch_fit fit = size ? EVR_WATCHES_EXACTLY : EVR_WATCHES_NOTHING;
    size_t sizes[EVR_WATCHPOINTS];
    if (divide(start, size, sizes)) {
        const uintptr_t end = start + size, focus_end = (start + focus) / word * word + word;
        start -= start % word;
        fit = end - start <= reach ? EVR_WATCHES_MORE : EVR_WATCHES_PART;
        if (focus_end - start > reach)
            start = focus_end - reach;
        divide(start, reach, sizes);
    }
    watched_start = start;
    for (size_t i = 0; i < EVR_WATCHPOINTS; start += sizes[i++]) {
        const struct perf_event_attr wanted = describe(start, sizes[i]);
        if (syscall(SYS_ioctl, files[i], PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &wanted) != 0)
            fit = EVR_WATCHES_NOTHING;
    }
    watched_end = start;
    return fit;
}

bool evr_is_watched(uintptr_t address)
{
    return address >= watched_start && address < watched_end;
}

bool evr_is_watchpoint_trap(const siginfo_t *info)
{
    return info->si_code == CODE_OF_PERF;
}

bool evr_trap_is_late(const siginfo_t *info)
{
    uint32_t flags;
    memcpy(&flags, (const uint8_t *)info + offsetof(siginfo_t, si_addr) + FLAGS_AFTER_ADDRESS,
           sizeof flags);
    return flags & FLAG_OF_LATENESS;
}

#else

int evr_watchpoints_open(void)
{
    return ENOTSUP;
}

evr_watch_fit evr_watchpoints_set(uintptr_t start, size_t size, size_t focus)
{
    (void)start, (void)size, (void)focus;
    return EVR_WATCHES_NOTHING;
}

bool evr_is_watched(uintptr_t address)
{
    (void)address;
    return false;
}

bool evr_is_watchpoint_trap(const siginfo_t *info)
{
    (void)info;
    return false;
}

bool evr_trap_is_late(const siginfo_t *info)
{
    (void)info;
    return false;
}

#endif
