/* A module calls another module's function through a slot that the loader fills in, and lists those
 * slots by name in its relocations. Writing another address into one redirects that module's calls.
 * Unlike a preloaded library, that costs nothing until a session asks for it. */
#include "intercept/imports.h"

#include "base/assertion.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#define IS_IMPORT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#define IS_POINTER(type) ((type) == R_X86_64_64)
#else
#define IS_IMPORT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#define IS_POINTER(type) ((type) == R_AARCH64_ABS64)
#endif

enum {
    TABLES_MAX = 16,
    ROWS_MAX = 512
};

/* What is in force, for the modules that are loaded later. */
static struct {
    const evr_interception *table;
    const evr_function *addresses;
    size_t count;
    _Atomic unsigned long long loads; /* as of its last search */
} tables[TABLES_MAX];
static atomic_size_t table_count;
static evr_function addresses[ROWS_MAX];
static size_t address_count;

typedef struct search {
    const evr_interception *table;
    const evr_function *addresses; /* what each row's own name stands for */
    size_t count;
    unsigned long long loads; /* how many modules had ever been loaded when it began */
} search;

typedef struct module {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* the pages that the loader has made read-only */
    uintptr_t writable_start;
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Rela *data, *calls;
    size_t data_count, calls_count;
    size_t unnamed_count; /* of `data`, which come first */
} module;

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

/* The loader adds the base to these in most modules, but not in one that it cannot write. */
static const void *address_in(const module *self, Elf64_Addr address)
{
    return (const void *)(address < self->base ? self->base + address : address);
}

static void read_dynamic_section(module *self, const Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        const void *address = address_in(self, entry->d_un.d_ptr);
        if (entry->d_tag == DT_SYMTAB)
            self->symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            self->names = address;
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
}

static void write_slot(const module *self, uintptr_t slot, evr_function function)
{
    const bool is_sealed = slot >= self->sealed_start && slot < self->sealed_end;
    void *page = (void *)page_of(slot);
    if (*(evr_function *)slot == function)
        return;
    if (is_sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n((evr_function *)slot, function, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect(page, 1, PROT_READ);
}

/* A table of functions, such as SQLite's of its system calls, has slots among its data. The program
 * may have put something else in one since it was loaded. */
static bool holds_function(const module *self, uintptr_t slot, evr_function function)
{
    return slot >= self->writable_start && slot % sizeof function == 0 &&
           *(evr_function *)slot == function;
}

static void redirect_slots(const search *wanted, const module *self, const Elf64_Rela *slots,
                           size_t first, size_t count)
{
    for (size_t i = first; slots && self->symbols && self->names && i < count; i++) {
        const bool is_import = IS_IMPORT(ELF64_R_TYPE(slots[i].r_info));
        if (!is_import && !IS_POINTER(ELF64_R_TYPE(slots[i].r_info)))
            continue;
        const uintptr_t slot = self->base + slots[i].r_offset;
        const char *name = self->names + self->symbols[ELF64_R_SYM(slots[i].r_info)].st_name;
        for (const evr_interception *each = wanted->table; each < wanted->table + wanted->count;
             each++)
            if (*name == *each->name && *each->original && strcmp(name, each->name) == 0 &&
                (is_import || holds_function(self, slot, wanted->addresses[each - wanted->table])))
                write_slot(self, slot, each->replacement);
    }
}

static int redirect_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const search *wanted = context;
    if (info->dlpi_adds != wanted->loads)
        return 1;
    module self = {.base = info->dlpi_addr, .writable_start = UINTPTR_MAX};
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uintptr_t start = self.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic_section(&self, (const Elf64_Dyn *)start);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && start < self.writable_start)
            self.writable_start = start;
        if (segment->p_type == PT_GNU_RELRO) {
            self.sealed_start = page_of(start);
            self.sealed_end = page_of(start + segment->p_memsz);
        }
    }
    redirect_slots(wanted, &self, self.data, self.unnamed_count, self.data_count);
    redirect_slots(wanted, &self, self.calls, 0, self.calls_count);
    return 0;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    ((search *)context)->loads = info->dlpi_adds;
    return 1;
}

/* An executable that takes a function's address may stand in for it, by way of its own slot. */
static evr_function find_original(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    Dl_info info;
    void *symbol = NULL;
    if (address && dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) && symbol &&
        ((const Elf64_Sym *)symbol)->st_shndx == SHN_UNDEF)
        address = dlsym(RTLD_NEXT, name);
    /* The program may ask for an error of its own later. */
    if (!address)
        dlerror();
    evr_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void redirect_modules(size_t index)
{
    search wanted = {tables[index].table, tables[index].addresses, tables[index].count, 0};
    /* Another thread's dlopen lists a module before it has filled in the slots. dladdr waits for
     * that to finish, and if a new one begins, the search starts again. */
    do {
        dl_iterate_phdr(count_loads, &wanted);
        dladdr(wanted.table, &(Dl_info){0});
    } while (dl_iterate_phdr(redirect_module, &wanted));
    tables[index].loads = wanted.loads;
}

static void add_table(const evr_interception *table, size_t count)
{
    EVR_ASSERT(table_count < TABLES_MAX && address_count + count <= ROWS_MAX);
    evr_function *found = addresses + address_count;
    address_count += count;
    for (size_t i = 0; i < count; i++) {
        found[i] = find_original(table[i].name);
        if (!*table[i].original)
            *table[i].original = found[i];
    }
    tables[table_count].table = table;
    tables[table_count].addresses = found;
    tables[table_count].count = count;
    table_count++;
}

void evr_intercept(const evr_interception *table, size_t count)
{
    size_t index = 0;
    while (index < table_count && tables[index].table != table)
        index++;
    if (index == table_count)
        add_table(table, count);
    redirect_modules(index);
}

void evr_intercept_new_modules(void)
{
    search now = {0};
    dl_iterate_phdr(count_loads, &now);
    for (size_t i = 0; i < table_count; i++)
        if (tables[i].loads != now.loads)
            redirect_modules(i);
}
