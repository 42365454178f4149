/* The program's own code is its executable, the plug-ins that it loads from outside the system's
 * folders, and all that those link with, such as libstdc++ or libuv. It stops at a *driver*: a
 * library for the screen, sound or memory, whose calls differ from one machine or run to the next
 * without the program's behaviour doing so. What only drivers link with is not reached either. */
#include "intercept/own_code.h"

#include "base/buffer.h"
#include "intercept/loaded.h"

#include <string.h>

enum {
    MODULES_MAX = 1024
};

static const char *const drivers[] = {
    "ld-linux",    "libc.so",     "libevr",     "libSDL",       "libncurses",    "libtinfo",
    "libpanel",    "libmenu",     "libform",    "libX",         "libxcb",        "libxkb",
    "libwayland",  "libGL.",      "libGLX",     "libGLES",      "libGLU",        "libOpenGL",
    "libEGL",      "libvulkan",   "libglfw",    "libglut",      "libasound",     "libpulse",
    "libpipewire", "libjack",     "libopenal",  "libportaudio", "libfluidsynth", "libfontconfig",
    "libasan",     "libtsan",     "libubsan",   "liblsan",      "libclang_rt",   "vgpreload",
    "libjemalloc", "libtcmalloc", "libmimalloc"};

/* These only compute, with calls that are captured. */
static const char *const not_drivers[] = {"libSDL2_net", "libSDL2_gfx"};

static const char *const system_folders[] = {"/usr/lib", "/lib", "/proc/", "linux-"};

typedef struct entry {
    const void *headers; /* tells it from the others */
    evr_loaded loaded;
    bool may_be_plugin, is_needed, is_own;
} entry;

static struct {
    entry modules[MODULES_MAX];
    size_t count;
    unsigned long long loads, unloads;
} list;

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    list.modules[list.count++] =
        (entry){.headers = info->dlpi_phdr,
                .loaded = evr_loaded_read(info),
                .may_be_plugin = !starts_with_any(info->dlpi_name, system_folders,
                                                  EVR_COUNT_OF(system_folders))};
    return list.count == MODULES_MAX;
}

static void visit_needed(const entry *module, void (*visit)(entry *needed))
{
    const evr_loaded *loaded = &module->loaded;
    for (const Elf64_Dyn *each = loaded->dynamic; each && each->d_tag != DT_NULL; each++) {
        if (each->d_tag != DT_NEEDED)
            continue;
        const char *name = basename(loaded->names + each->d_un.d_val);
        for (size_t i = 0; i < list.count; i++)
            if (strcmp(list.modules[i].loaded.soname, name) == 0)
                visit(&list.modules[i]);
    }
}

static void mark_needed(entry *module)
{
    module->is_needed = true;
}

static void mark_own(entry *module)
{
    const char *name = module->loaded.soname;
    if (module->is_own || (starts_with_any(name, drivers, EVR_COUNT_OF(drivers)) &&
                           !starts_with_any(name, not_drivers, EVR_COUNT_OF(not_drivers))))
        return;
    module->is_own = true;
    visit_needed(module, mark_own);
}

static void make_list(void)
{
    list.count = 0;
    dl_iterate_phdr(add_module, NULL);
    for (size_t i = 0; i < list.count; i++)
        if (list.modules[i].may_be_plugin)
            visit_needed(&list.modules[i], mark_needed);
    /* The executable has no name, so it counts as a plug-in. */
    for (size_t i = 0; i < list.count; i++)
        if (list.modules[i].may_be_plugin && !list.modules[i].is_needed)
            mark_own(&list.modules[i]);
}

bool evr_is_own_code(const struct dl_phdr_info *module)
{
    if (list.loads != module->dlpi_adds || list.unloads != module->dlpi_subs)
        make_list();
    list.loads = module->dlpi_adds;
    list.unloads = module->dlpi_subs;
    for (size_t i = 0; i < list.count; i++)
        if (list.modules[i].headers == module->dlpi_phdr)
            return list.modules[i].is_own;
    return false;
}

static int is_in_own_module(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return evr_is_own_code(module);
    }
    return 0;
}

bool evr_is_own_function(evr_function function)
{
    return function && dl_iterate_phdr(is_in_own_module, (void *)(uintptr_t)function);
}
