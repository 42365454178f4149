#include "bus/modules.h"

#include "bus/tracking.h"

#include <link.h>

const evr_tracking_hooks *_Atomic evr_tracking;
_Atomic uint64_t evr_unloads;
void (*_Atomic evr_unload_hook)(evr_module module);

/* Before relocation. */
static evr_module extent_of(const ElfW(Phdr) * segments, size_t count)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < start)
            start = segment->p_vaddr;
        end = segment->p_vaddr + segment->p_memsz;
    }
    return (evr_module){start, end - start};
}

evr_module evr_module_of_header(const void *elf_header)
{
    const ElfW(Ehdr) *header = elf_header;
    const void *segments = (const char *)elf_header + header->e_phoff;
    return (evr_module){(uintptr_t)elf_header, extent_of(segments, header->e_phnum).size};
}

static evr_module module_of(const struct dl_phdr_info *loaded)
{
    evr_module module = extent_of(loaded->dlpi_phdr, loaded->dlpi_phnum);
    module.start += loaded->dlpi_addr;
    return module;
}

static int take_first(struct dl_phdr_info *loaded, size_t size, void *module)
{
    (void)size;
    *(evr_module *)module = module_of(loaded);
    return 1;
}

bool evr_is_in_executable(uintptr_t address)
{
    static _Atomic uintptr_t start, size;
    if (!size) {
        evr_module first = {0};
        dl_iterate_phdr(take_first, &first);
        start = first.start;
        size = first.size;
    }
    return evr_module_holds((evr_module){start, size}, address);
}

static int holds_both(struct dl_phdr_info *loaded, size_t size, void *pair)
{
    (void)size;
    const uintptr_t *addresses = pair;
    const evr_module module = module_of(loaded);
    return evr_module_holds(module, addresses[0]) && evr_module_holds(module, addresses[1]);
}

bool evr_stays_loaded_with(uintptr_t address, uintptr_t other)
{
    return address == other || evr_is_in_executable(address) ||
           dl_iterate_phdr(holds_both, (uintptr_t[]){address, other});
}
