#include "intercept/loaded.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

/* The loader adds the base to these in most modules, but not in one that it cannot write. */
static const void *address_in(const evr_loaded *self, Elf64_Addr address)
{
    return (const void *)(address < self->base ? self->base + address : address);
}

static void read_dynamic_section(evr_loaded *self)
{
    const Elf64_Dyn *soname = NULL;
    for (const Elf64_Dyn *entry = self->dynamic; entry->d_tag != DT_NULL; entry++) {
        const void *address = address_in(self, entry->d_un.d_ptr);
        if (entry->d_tag == DT_SYMTAB)
            self->symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            self->names = address;
        else if (entry->d_tag == DT_SONAME)
            soname = entry;
        else if (entry->d_tag == DT_RELA)
            self->data = address;
        else if (entry->d_tag == DT_JMPREL)
            self->calls = address;
        else if (entry->d_tag == DT_RELASZ)
            self->data_count = entry->d_un.d_val / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_PLTRELSZ)
            self->calls_count = entry->d_un.d_val / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_RELACOUNT)
            self->unnamed_count = entry->d_un.d_val;
    }
    if (soname && self->names)
        self->soname = self->names + soname->d_un.d_val;
}

evr_loaded evr_loaded_read(const struct dl_phdr_info *info)
{
    evr_loaded self = {.base = info->dlpi_addr,
                       .writable_start = UINTPTR_MAX,
                       .soname = basename(info->dlpi_name)};
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uintptr_t start = self.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            self.dynamic = (const Elf64_Dyn *)start;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && start < self.writable_start)
            self.writable_start = start;
        if (segment->p_type == PT_GNU_RELRO) {
            self.sealed_start = page_of(start);
            self.sealed_end = page_of(start + segment->p_memsz);
        }
    }
    if (self.dynamic)
        read_dynamic_section(&self);
    return self;
}

void evr_loaded_store(const evr_loaded *module, uintptr_t slot, void (*function)(void))
{
    void (**const pointer)(void) = (void (**)(void))slot;
    const bool is_sealed = slot >= module->sealed_start && slot < module->sealed_end;
    void *page = (void *)page_of(slot);
    if (*pointer == function || (is_sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n(pointer, function, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect(page, 1, PROT_READ);
}
