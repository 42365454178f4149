/* dlopen and dlsym look at who called them: for its RUNPATH, its $ORIGIN, and what RTLD_NEXT means.
 * A wrapper would be that caller. So their calls go to a stub.
 *
 * A module that is named by a plain path does not depend on the caller, and its calls are
 * redirected as soon as it is loaded. Any other's are at the next call of these functions, which is
 * normally the dlsym by which the program reaches its code. */
#include "intercept/modules.h"

#include "base/assertion.h"
#include "base/buffer.h"
#include "base/error.h"
#include "intercept/imports.h"
#include "intercept/stubs.h"

#include <string.h>

enum {
    FINDERS_MAX = 2
};

static _Atomic evr_module_finder finders[FINDERS_MAX];
static evr_function original_dlopen, original_dlsym, original_dlvsym;

static void catch_up(void)
{
    EVR_KEEP_ERRNO;
    evr_intercept_new_modules();
}

static void *open_by_path(const char *path, int flags)
{
    char rooms[FINDERS_MAX][PATH_MAX];
    for (size_t i = 0; i < FINDERS_MAX && finders[i]; i++)
        path = finders[i](path, rooms[i]);
    void *module = ((void *(*)(const char *, int))original_dlopen)(path, flags);
    catch_up();
    return module;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is an evr_chooser */
static evr_function choose(const void *original, uintptr_t *arguments, const void *caller)
{
    (void)caller;
    catch_up();
    const char *path = original == &original_dlopen ? (const char *)arguments[0] : NULL;
    const bool is_plain_path = path && strchr(path, '/') && !strchr(path, '$');
    return is_plain_path ? (evr_function)open_by_path : *(const evr_function *)original;
}

void evr_intercept_later_modules(evr_module_finder find)
{
    static evr_interception table[] = {{"dlopen", NULL, &original_dlopen},
                                       {"dlsym", NULL, &original_dlsym},
                                       {"dlvsym", NULL, &original_dlvsym}};
    for (size_t i = 0; i < EVR_COUNT_OF(table); i++)
        if (!table[i].replacement)
            table[i].replacement = evr_stub_create(choose, table[i].original);
    size_t place = 0;
    while (find && finders[place] && finders[place] != find) {
        place++;
        EVR_ASSERT(place < FINDERS_MAX);
    }
    if (find)
        finders[place] = find;
    evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
}
