/* What a loaded module's own headers say of it. */
#ifndef EVR_INTERCEPT_LOADED_H
#define EVR_INTERCEPT_LOADED_H

#include <link.h>
#include <stdint.h>

/* It points into the module. */
typedef struct evr_loaded {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* the pages that the loader has made read-only */
    uintptr_t writable_start;
    const Elf64_Dyn *dynamic; /* NULL if it has no dynamic section */
    const Elf64_Sym *symbols;
    const char *names;
    const char *soname; /* or else its file's name */
    const Elf64_Rela *data, *calls;
    size_t data_count, calls_count;
    size_t unnamed_count; /* of `data`, which come first */
} evr_loaded;

evr_loaded evr_loaded_read(const struct dl_phdr_info *info);

/* Stores a pointer in the module's data, even where the loader has made that read-only. */
void evr_loaded_store(const evr_loaded *module, uintptr_t slot, void (*function)(void));

#endif
