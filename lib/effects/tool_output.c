#include "effects/tool_output.h"

#include "base/buffer.h"
#include "base/own_calls.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char gcov_suffix[] = ".gcda", llvm_default[] = "default.profraw";

typedef struct search {
    void (*found)(const char *path, void *context);
    void *context;
} search;

static bool ends_with(const char *path, const char *suffix)
{
    const size_t size = strlen(path), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(path + size - suffix_size, suffix) == 0;
}

bool evr_is_coverage_file(const char *path)
{
    const char *llvm = strchr(llvm_default, '.');
    return ends_with(path, gcov_suffix) || ends_with(path, llvm);
}

bool evr_is_own_ring(const char *path)
{
    return evr_makes_own_calls && ends_with(path, "-ring");
}

void evr_make_coverage_folder(const char *path)
{
    char folder[PATH_MAX];
    for (size_t size = 1; path[size] && size < sizeof folder; size++) {
        if (path[size] != '/')
            continue;
        *(char *)mempcpy(folder, path, size) = 0;
        syscall(SYS_mkdirat, AT_FDCWD, folder, 0777);
    }
}

/* An instrumented module has the absolute paths of its counts among its strings. A sanitizer must
 * not see this read across the gaps that it leaves between them. */
static __attribute__((no_sanitize("address", "thread"))) void
search_strings(const search *self, const volatile char *start, size_t size)
{
    char text[PATH_MAX];
    size_t used = 0;
    for (const volatile char *at = start; at < start + size; at++) {
        const char letter = *at;
        if ((unsigned char)letter >= ' ' && used < sizeof text - 1) {
            text[used++] = letter;
            continue;
        }
        if (!letter && used > strlen(gcov_suffix) && text[used - 1] == 'a') {
            text[used] = 0;
            const char *path = strchr(text, '/');
            if (path && ends_with(path, gcov_suffix))
                self->found(path, self->context);
        }
        if (!letter && used == strlen(llvm_default) && at - used != llvm_default &&
            memcmp(text, llvm_default, used) == 0)
            self->found(llvm_default, self->context);
        used = 0;
    }
}

static int search_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    if (strncmp(info->dlpi_name, "/lib", 4) == 0 || strncmp(info->dlpi_name, "/usr/lib", 8) == 0)
        return 0;
    /* Strings are in the code's segment only if no other one follows it to hold them. */
    const Elf64_Phdr *last = NULL;
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++)
        if (each->p_type == PT_LOAD && each->p_flags & PF_R && !(each->p_flags & PF_W))
            last = each;
    if (last)
        search_strings(context, (const char *)(info->dlpi_addr + last->p_vaddr), last->p_filesz);
    return 0;
}

static void search_options(const search *self, const char *options)
{
    static const char key[] = "log_path=";
    while (options && (options = strstr(options, key))) {
        options += strlen(key);
        const bool is_quoted = *options == '"' || *options == '\'';
        char path[PATH_MAX];
        options += is_quoted;
        snprintf(path, sizeof path, "%.*s", (int)strcspn(options, is_quoted ? "\"'" : ":, \t\n"),
                 options);
        if (strcmp(path, "stderr") != 0 && strcmp(path, "stdout") != 0)
            self->found(path, self->context);
    }
}

void evr_find_tool_output(void (*found)(const char *path, void *context), void *context)
{
    static const char *const sanitizers[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS",
                                             "MSAN_OPTIONS", "LSAN_OPTIONS"};
    search self = {found, context};
    for (size_t i = 0; i < EVR_COUNT_OF(sanitizers); i++)
        search_options(&self, getenv(sanitizers[i]));
    const char *llvm_path = getenv("LLVM_PROFILE_FILE"), *gcov_prefix = getenv("GCOV_PREFIX");
    char path[PATH_MAX];
    if (llvm_path)
        found(llvm_path, context);
    if (gcov_prefix && snprintf(path, sizeof path, "%s/", gcov_prefix) > 1)
        found(path, context);
    dl_iterate_phdr(search_module, &self);
}
