#include "cli/feeding/reduce.h"

enum {
    MISSES_BEFORE_SAMPLING = 8
};

static void set_piece(const evr_reduction *reduction, size_t first, size_t size, bool value)
{
    for (size_t i = first; i < first + size && i < reduction->count; i++)
        *reduction->flags[i] = value;
}

static void forget_cleared(evr_reduction *reduction)
{
    size_t kept = 0;
    for (size_t i = 0; i < reduction->count; i++)
        if (*reduction->flags[i])
            reduction->flags[kept++] = reduction->flags[i];
    reduction->count = kept;
}

/* False to give up. */
static bool sweep(evr_reduction *reduction, size_t size)
{
    size_t misses = 0;
    for (size_t first = 0; first < reduction->count;) {
        set_piece(reduction, first, size, false);
        const evr_attempt result = reduction->attempt(reduction->context);
        if (result == EVR_STILL_FAILS) {
            forget_cleared(reduction);
            misses = 0;
            continue;
        }
        set_piece(reduction, first, size, true);
        if (result == EVR_GIVE_UP)
            return false;
        const size_t skipped = reduction->thorough ? 0 : ++misses / MISSES_BEFORE_SAMPLING;
        first += size * (1 + skipped * skipped * skipped);
    }
    return true;
}

bool evr_reduce(evr_reduction *reduction)
{
    forget_cleared(reduction);
    const size_t before = reduction->count;
    const size_t piece = reduction->piece;
    const bool goes_on = piece && sweep(reduction, piece) && piece > 1;
    reduction->piece =
        goes_on ? ((piece < reduction->count ? piece : reduction->count) + 1) / 2 : 0;
    return reduction->count < before;
}
