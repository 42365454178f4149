/* Sources of randomness. rand() and its kin need nothing, since they follow from their seeds. */
#include "capture/call.h"
#include "capture/families.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/types.h>

EVR_WRAPPER(ssize_t, getrandom, (void *buffer, size_t size, unsigned flags))
{
    EVR_CALL(getrandom);
    return EVR_CALL_BLOB(call.function, buffer, size, EVR_REAL(getrandom)(buffer, size, flags));
}

EVR_WRAPPER(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    if (number != SYS_getrandom)
        return EVR_REAL(syscall)(number, a, b, c, d, e, f);
    EVR_CALL(getrandom);
    return EVR_CALL_BLOB(call.function, (void *)a, (size_t)b,
                         EVR_REAL(syscall)(number, a, b, c, 0, 0, 0));
}

EVR_WRAPPER(int, getentropy, (void *buffer, size_t size))
{
    EVR_CALL(getentropy);
    return EVR_CALL_FILLS(call.function, buffer, size, EVR_REAL(getentropy)(buffer, size));
}

EVR_WRAPPER(uint32_t, arc4random, (void))
{
    EVR_CALL(arc4random);
    return (uint32_t)EVR_CALL_VALUE(call.function, EVR_REAL(arc4random)());
}

EVR_WRAPPER(uint32_t, arc4random_uniform, (uint32_t bound))
{
    EVR_CALL(arc4random_uniform);
    const uint32_t value =
        (uint32_t)EVR_CALL_VALUE(call.function, EVR_REAL(arc4random_uniform)(bound));
    /* A changed program may ask with a lower bound, and relies on it. */
    return bound ? value % bound : 0;
}

EVR_WRAPPER(void, arc4random_buf, (void *buffer, size_t size))
{
    EVR_CALL(arc4random_buf);
    (void)EVR_CALL_BLOB(call.function, buffer, size,
                        (EVR_REAL(arc4random_buf)(buffer, size), size));
}

/* libstdc++ takes this from the processor, with no call that could be seen. */
EVR_WRAPPER(unsigned, random_device, (void *device))
{
    EVR_CALL_NAMED("std::random_device");
    return (unsigned)EVR_CALL_VALUE(call.function, EVR_REAL(random_device)(device));
}

/* Drivers such as Mesa call rand() too, and a replay has other drivers. So they get a sequence of
 * their own, and only the program's own code gets the C library's. */
static atomic_uint drivers_seed = 1;

static int drivers_rand(void)
{
    unsigned seed = drivers_seed;
    const int result = rand_r(&seed);
    drivers_seed = seed;
    return result;
}

static long drivers_random(void)
{
    return drivers_rand();
}

static void drivers_srand(unsigned seed)
{
    drivers_seed = seed;
}

static void keep_drivers_apart(void)
{
    static evr_function originals[4];
    static const evr_interception for_drivers[] = {
        {"rand", (evr_function)drivers_rand, &originals[0]},
        {"random", (evr_function)drivers_random, &originals[1]},
        {"srand", (evr_function)drivers_srand, &originals[2]},
        {"srandom", (evr_function)drivers_srand, &originals[3]}};
    static evr_interception for_program[EVR_COUNT_OF(for_drivers)];
    if (for_program[0].name)
        return;
    evr_intercept(for_drivers, EVR_COUNT_OF(for_drivers), EVR_ALL_CODE);
    for (size_t i = 0; i < EVR_COUNT_OF(for_drivers); i++)
        for_program[i] = (evr_interception){for_drivers[i].name, originals[i], &originals[i]};
    evr_intercept(for_program, EVR_COUNT_OF(for_program), EVR_OWN_CODE);
}

void evr_capture_random(void)
{
    keep_drivers_apart();
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(getrandom) EVR_WRAPS(syscall) EVR_WRAPS(getentropy) EVR_WRAPS(arc4random)
        EVR_WRAPS(arc4random_uniform) EVR_WRAPS(arc4random_buf)
        EVR_WRAPS_AS(_ZNSt13random_device9_M_getvalEv, random_device)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
