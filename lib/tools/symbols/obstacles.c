#include "tools/symbols/obstacles.h"

#include "base/escape.h"
#include "base/quote.h"
#include "tools/symbols/elf_file.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct executable {
    char path[PATH_MAX];
    const char *privilege; /* "is setgid", or NULL */
    bool is_static;
    bool has_evr;
    bool has_sanitizer;     /* its run-time library, which then defines the C library's functions */
    bool has_random_device; /* libstdc++'s code for it */
} executable;

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool find_in_path(const char *word, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", word);
    if (strchr(word, '/'))
        return is_executable(path);
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        const int size = (int)strcspn(at, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", size, at, size ? "/" : "", word);
        if (is_executable(path))
            return true;
        at += size;
    }
    return false;
}

static const char *privilege_of(const char *path)
{
    struct stat status;
    struct statvfs system;
    if (stat(path, &status) != 0 || (statvfs(path, &system) == 0 && system.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is setgid";
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? "has capabilities"
                                                                          : NULL;
}

static bool names_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static bool holds_text(Elf_Scn *section, const char *text)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

/* These go by messages and not by symbols, so that a stripped executable shows them too. */
static void read_sections(Elf *elf, executable *self)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *each = NULL;
         !elf_getshdrstrndx(elf, &names) && (each = elf_nextscn(elf, each));) {
        const char *name = gelf_getshdr(each, &header) ? elf_strptr(elf, names, header.sh_name) : 0;
        self->has_evr |= name && strcmp(name, ".note.evr") == 0;
        if (name && strcmp(name, ".rodata") == 0) {
            self->has_sanitizer =
                holds_text(each, "failed to intercept") || holds_text(each, "ThreadSanitizer: ");
            self->has_random_device = holds_text(each, "random_device::random_device(");
        }
    }
}

static bool examine(const char *word, executable *self)
{
    *self = (executable){0};
    if (!find_in_path(word, self->path))
        return false;
    const int file = evr_elf_file_open(self->path);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    const bool is_elf = elf_kind(elf) == ELF_K_ELF;
    if (is_elf) {
        self->is_static = !names_loader(elf);
        read_sections(elf, self);
    }
    /* The system ignores these on a script. */
    if (is_elf || file < 0)
        self->privilege = privilege_of(self->path);
    elf_end(elf);
    if (file >= 0)
        close(file);
    return true;
}

static bool say_of(evr_buffer *out, const executable *program, const char *text)
{
    evr_escape_text(out, program->path);
    evr_buffer_printf(out, " %s", text);
    return true;
}

static bool say_static(evr_buffer *out, const executable *program)
{
    return say_of(out, program,
                  "is linked statically, so evr cannot see its calls. Link it without -static, or "
                  "link it with evr and mark its reads");
}

static bool say_privileged(evr_buffer *out, const executable *program)
{
    say_of(out, program, program->privilege);
    evr_buffer_add_text(out, ", so the system does not let evr into it. A plain copy works: cp ");
    evr_quote_word(out, evr_text_bytes(program->path));
    evr_buffer_add_text(out, " .");
    return true;
}

bool evr_say_why_not_attached(evr_buffer *out, char *const *command, bool captures)
{
    executable program;
    for (char *const *word = command; *word; word++) {
        if (!examine(*word, &program))
            continue;
        if (program.is_static && !program.has_evr && (captures || word == command))
            return say_static(out, &program);
        if (program.privilege)
            return say_privileged(out, &program);
    }
    return false;
}

bool evr_say_hidden_calls(evr_buffer *out, char *const *command)
{
    executable program;
    for (char *const *word = command; *word; word++) {
        if (!examine(*word, &program) || (program.is_static && !program.has_evr))
            continue;
        if (program.is_static)
            return say_static(out, &program);
        if (program.has_sanitizer)
            return say_of(out, &program,
                          "has a sanitizer's library linked in, which hides its calls of time, "
                          "read and many more from capture. Link it with -shared-libsan (clang), "
                          "or without -static-libasan and its like (gcc)");
        if (program.has_random_device)
            return say_of(out, &program,
                          "has libstdc++ linked in, which hides std::random_device from capture. "
                          "If it uses that, link it without -static-libstdc++");
    }
    return false;
}
