#include "blame/frees.h"

#include "base/own_calls.h"
#include "intercept/wrappers.h"

#include <dlfcn.h>
#include <malloc.h>

static const uint64_t *watched;
static void (*listener)(void);

EVR_WRAPPER(void, free, (void *block))
{
    const uintptr_t start = (uintptr_t)block, place = *watched;
    if (block && !evr_makes_own_calls && place >= start &&
        place - start < malloc_usable_size(block))
        listener();
    EVR_REAL(free)(block);
}

static const void *module_of(const char *function)
{
    Dl_info found;
    return dladdr(dlsym(RTLD_DEFAULT, function), &found) ? found.dli_fbase : NULL;
}

void evr_frees_watch(const uint64_t *place, void (*hears)(void))
{
    static const evr_interception table[] = {EVR_WRAPS(free)};
    watched = place;
    listener = hears;
    if (module_of("free") == module_of("malloc_usable_size"))
        evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
}
