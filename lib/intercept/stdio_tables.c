/* There is a table for each kind of stream: narrow, wide, popen's and more. Only some have names,
 * so they are found by searching the library's constant pointers for the function's address. */
#include "intercept/stdio_tables.h"

#include "intercept/loaded.h"

#include <dlfcn.h>
#include <string.h>

typedef struct search {
    const evr_interception *table;
    size_t count;
} search;

static __attribute__((no_sanitize("address"))) int replace_in_libc(struct dl_phdr_info *info,
                                                                   size_t size, void *context)
{
    (void)size;
    const search *wanted = context;
    const evr_loaded module = evr_loaded_read(info);
    if (strcmp(module.soname, "libc.so.6") != 0)
        return 0;
    for (uintptr_t slot = module.sealed_start; slot < module.sealed_end; slot += sizeof slot)
        for (const evr_interception *row = wanted->table; row < wanted->table + wanted->count;
             row++)
            if (*row->original && *(evr_function *)slot == *row->original)
                evr_loaded_store(&module, slot, row->replacement);
    return 1;
}

void evr_intercept_stdio(const evr_interception *table, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(RTLD_DEFAULT, table[i].name);
        if (!*table[i].original)
            memcpy(table[i].original, &address, sizeof address);
    }
    dl_iterate_phdr(replace_in_libc, &(search){table, count});
}
