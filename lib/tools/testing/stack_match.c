/* A crash is known by its line and by that of its caller, since many failures may end in one
 * helper. The calls further out do not count, and neither do those before the program's handler.
 *
 * An overflow strikes at any line of its recursion, and is known by the calls that repeat. A hang
 * is seen at any line of its loop, so its stack counts only if it is waiting for a lock. */
#include "tools/testing/stack_match.h"

#include "base/hash.h"
#include "platform/backtrace.h"

enum {
    LINES_COMPARED = 2,
    OVERFLOW_DEPTH = EVR_BACKTRACE_COUNTED,
    CYCLE_REPEATS = 3
};

static uint64_t times_in(const char *stack, const char *site)
{
    uint64_t times = 0;
    for (evr_stack_frame frame; evr_stack_next(&stack, &frame);)
        times += strcmp(frame.site, site) == 0 ? 1 + (uint64_t)frame.repeats : 0;
    return times;
}

/* The same wherever in the cycle the stack begins. 0 unless it is that of a deep recursion. */
static uint64_t hash_of_recursion(const char *stack)
{
    uint64_t highest = 0;
    evr_stack_frame frame;
    for (const char *rest = stack; evr_stack_next(&rest, &frame);) {
        const uint64_t hash = evr_hash_text(frame.site);
        if (*frame.site && hash > highest && times_in(stack, frame.site) >= CYCLE_REPEATS)
            highest = hash;
    }
    return evr_stack_depth(stack) >= OVERFLOW_DEPTH ? highest : 0;
}

/* 0 if it has none of the program's. */
static uint64_t hash_of_lines(const char *stack)
{
    uint64_t hash = 0;
    evr_stack_frame frame;
    for (int count = 0; count < LINES_COMPARED && evr_stack_next(&stack, &frame);) {
        if (frame.kind == EVR_STACK_THREAD || (count && frame.kind == EVR_STACK_EVR))
            break;
        if (frame.kind != EVR_STACK_OWN)
            continue;
        hash = evr_hash_word(hash, evr_hash_text(frame.site));
        count++;
    }
    return hash;
}

static bool waits_for_lock(const char *stack)
{
    for (evr_stack_frame frame; evr_stack_next(&stack, &frame) && frame.kind == EVR_STACK_LIBRARY;)
        if (strstr(frame.function, "pthread_") && strstr(frame.function, "lock"))
            return true;
    return false;
}

/* 0 if the stack says nothing. */
static uint64_t hash_of(const evr_finding *finding)
{
    if (finding->kind == EVR_FOUND_HANG)
        return waits_for_lock(finding->stack) ? hash_of_lines(finding->stack) : 0;
    const uint64_t recursion = hash_of_recursion(finding->stack);
    return recursion ? recursion : hash_of_lines(finding->stack);
}

bool evr_stacks_match(const evr_finding *a, const evr_finding *b)
{
    const uint64_t first = hash_of(a), second = hash_of(b);
    /* A crash that is deep in a recursion may come at less depth too. */
    return !first || !second || first == second ||
           (a->kind != EVR_FOUND_HANG && hash_of_lines(a->stack) == hash_of_lines(b->stack));
}
