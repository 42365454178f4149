/* libdw's own search for debug files may ask a server, so it is given one file and no way to
 * search. That file is the first of these to have the build id and debug information: the module,
 * the system's file for that build id, and the one that the module's debug link names. */
#include "tools/symbols/modules.h"

#include "base/escape.h"
#include "tools/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MODULES_KEPT = 16
};

typedef struct module {
    evr_code_address address; /* without an offset */
    Dwfl *session;
    Dwfl_Module *found; /* NULL if no file has that build */
} module;

static struct {
    module items[MODULES_KEPT];
    size_t loaded;
} modules;

typedef struct candidate {
    int file; /* -1 unless it is of the wanted build */
    bool has_lines;
    char link[NAME_MAX + 1];
} candidate;

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *id;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    evr_buffer digits = {0};
    if (size > 0)
        evr_escape_hex(&digits, (evr_bytes){id, (size_t)size});
    const bool is_same = size > 0 && strcmp(evr_buffer_text(&digits), wanted) == 0;
    evr_buffer_free(&digits);
    return is_same;
}

static bool has_line_table(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *each = NULL;
         !elf_getshdrstrndx(elf, &names) && (each = elf_nextscn(elf, each));) {
        const char *name = gelf_getshdr(each, &header) ? elf_strptr(elf, names, header.sh_name) : 0;
        if (name && strstr(name, "debug_line"))
            return true;
    }
    return false;
}

static candidate examine(const char *path, const char *build_id)
{
    candidate found = {.file = *path == '/' ? evr_elf_file_open(path) : -1};
    if (found.file < 0)
        return found;
    Elf *elf = elf_begin(found.file, ELF_C_READ, NULL);
    if (elf && has_build_id(elf, build_id)) {
        GElf_Word checksum;
        const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
        snprintf(found.link, sizeof found.link, "%s", link ? basename(link) : "");
        found.has_lines = has_line_table(elf);
    } else {
        close(found.file);
        found.file = -1;
    }
    elf_end(elf);
    return found;
}

EVR_PRINTF(3, 4)
static void try_debug_file(candidate *best, const char *build_id, const char *format, ...)
{
    if (best->has_lines)
        return;
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    const candidate other = examine(path, build_id);
    const int unused = other.has_lines ? best->file : other.file;
    if (unused >= 0)
        close(unused);
    if (other.has_lines)
        *best = other;
}

static int open_best_file(const evr_code_address *address)
{
    const char *path = address->module, *id = address->build_id;
    if (strlen(id) <= 2)
        return -1;
    const int folder = (int)(basename(path) - path);
    candidate best = examine(path, id);
    try_debug_file(&best, id, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    try_debug_file(&best, id, "%.*s%s", folder, path, best.link);
    try_debug_file(&best, id, "%.*s.debug/%s", folder, path, best.link);
    return best.file;
}

static int find_nothing(Dwfl_Module *found, void **data, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word checksum, char **found_path)
{
    (void)found, (void)data, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)found_path;
    return -1;
}

static void load(module *self, const evr_code_address *address)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing};
    dwfl_end(self->session);
    *self = (module){.address = *address};
    const int file = open_best_file(address);
    if (file < 0)
        return;
    self->session = dwfl_begin(&callbacks);
    self->found = self->session ? dwfl_report_elf(self->session, "", "", file, 0, true) : NULL;
    if (self->found)
        dwfl_report_end(self->session, NULL, NULL);
    else
        close(file);
}

Dwfl_Module *evr_debug_module_find(const evr_code_address *address)
{
    for (const module *each = modules.items; each < modules.items + MODULES_KEPT; each++)
        if (strcmp(each->address.build_id, address->build_id) == 0 &&
            strcmp(each->address.module, address->module) == 0)
            return each->found;
    module *oldest = &modules.items[modules.loaded++ % MODULES_KEPT];
    load(oldest, address);
    return oldest->found;
}
