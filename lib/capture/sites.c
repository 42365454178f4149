#include "capture/sites.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "intercept/imports.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    evr_map by_caller;
    uint64_t modules_seen;
    EVR_ARRAY(char *) texts;
} sites;

/* The byte before a return address is part of the call, and so on its line. */
static char *describe(const void *caller)
{
    Dl_info info;
    void *found = NULL;
    char path[PATH_MAX], *text;
    if (!dladdr1(caller, &info, &found, RTLD_DL_LINKMAP) || !found)
        return NULL;
    const struct link_map *module = found;
    const char *name = realpath(*module->l_name ? module->l_name : "/proc/self/exe", path);
    return asprintf(&text, "%s+0x%" PRIxPTR, name ? name : info.dli_fname,
                    (uintptr_t)caller - 1 - module->l_addr) < 0
               ? NULL
               : text;
}

const char *evr_site_of_caller(const void *caller)
{
    /* A new module may lie where an old one did. */
    if (sites.modules_seen != evr_modules_seen())
        evr_map_clear(&sites.by_caller);
    sites.modules_seen = evr_modules_seen();
    const uint64_t known = evr_map_get(&sites.by_caller, (uintptr_t)caller);
    if (known)
        return sites.texts.items[known - 1];
    EVR_KEEP_ERRNO;
    char **text = EVR_ARRAY_PUSH(&sites.texts);
    if (!text)
        return NULL;
    *text = describe(caller);
    (void)evr_map_put(&sites.by_caller, (uintptr_t)caller, sites.texts.count);
    return *text;
}
