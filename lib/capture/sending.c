/* The calls that write to a descriptor. */
#include "capture/families.h"
#include "capture/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/uio.h>

static ssize_t show(const evr_call *call, const struct iovec *parts, ssize_t written)
{
    for (size_t left = written < 0 ? 0 : (size_t)written; left; parts++) {
        const size_t size = parts->iov_len < left ? parts->iov_len : left;
        evr_output_add(call, parts->iov_base, size);
        left -= size;
    }
    evr_output_check_lines(call);
    return written;
}

EVR_WRAPPER(ssize_t, write, (int file, const void *data, size_t size))
{
    if (!evr_is_shown(file))
        return EVR_REAL(write)(file, data, size);
    EVR_CALL(write);
    return show(&call, &(struct iovec){(void *)(uintptr_t)data, size},
                EVR_REAL(write)(file, data, size));
}

EVR_WRAPPER(ssize_t, writev, (int file, const struct iovec *parts, int count))
{
    if (!evr_is_shown(file))
        return EVR_REAL(writev)(file, parts, count);
    EVR_CALL(writev);
    return show(&call, parts, EVR_REAL(writev)(file, parts, count));
}

void evr_capture_sending(void)
{
    static const evr_interception table[] = {EVR_WRAPS(write) EVR_WRAPS(writev)};
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
