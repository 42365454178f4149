/* Durations and sizes. Integer arithmetic keeps them the same in every locale. */
#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

#define NS_PER_S INT64_C(1000000000)

/* Three significant digits of `amount`, in the largest of `units` (steps of 1,000) that fits. */
static void say_scaled(evr_buffer *out, uint64_t amount, const char *const *units, size_t count)
{
    if (amount < 1000) {
        evr_buffer_printf(out, "%" PRIu64 " %s", amount, units[0]);
        return;
    }
    unsigned dropped = 1;
    uint64_t step = 10, digits;
    for (;; step *= 10, dropped++) {
        digits = amount / step + (amount % step >= step / 2);
        if (digits < 1000 || dropped == 3 * (count - 1))
            break;
    }
    const char *unit = units[(dropped + 2) / 3];
    if (dropped % 3 == 1)
        evr_buffer_printf(out, "%" PRIu64 ".%02" PRIu64 " %s", digits / 100, digits % 100, unit);
    else if (dropped % 3 == 2)
        evr_buffer_printf(out, "%" PRIu64 ".%" PRIu64 " %s", digits / 10, digits % 10, unit);
    else
        evr_buffer_printf(out, "%" PRIu64 " %s", digits, unit);
}

static uint64_t say_sign(evr_buffer *out, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    evr_buffer_add_text(out, "-");
    return 0 - (uint64_t)value;
}

void evr_say_duration(evr_buffer *out, int64_t duration_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const uint64_t amount = say_sign(out, duration_ns);
    const uint64_t seconds = (amount + NS_PER_S / 2) / NS_PER_S;
    if (amount < 60 * NS_PER_S)
        say_scaled(out, amount, units, EVR_COUNT_OF(units));
    else if (seconds < 3600)
        evr_buffer_printf(out, "%" PRIu64 "m %02" PRIu64 "s", seconds / 60, seconds % 60);
    else
        evr_buffer_printf(out, "%" PRIu64 "h %02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
}

void evr_say_time(evr_buffer *out, int64_t time_ns)
{
    const uint64_t amount = say_sign(out, time_ns);
    evr_buffer_printf(out, "%" PRIu64 ".%06" PRIu64 " s", amount / NS_PER_S,
                      amount % NS_PER_S / 1000);
}

void evr_say_size(evr_buffer *out, uint64_t bytes)
{
    const char *const units[] = {bytes == 1 ? "byte" : "bytes", "kB", "MB", "GB", "TB"};
    say_scaled(out, bytes, units, EVR_COUNT_OF(units));
}
