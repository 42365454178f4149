/* A shared mapping is mapped again from its file's copy. Memory that no open file stands for gets a
 * file in memory, one for each object, so two views of it still show the same bytes.
 *
 * A private mapping shows later changes to its file too, in the pages that the program has not
 * changed itself. So it is also mapped again, and gets those pages from the old one. */
#include "effects/raw.h"
#include "effects/separation/separation_internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

typedef struct mapping {
    uintptr_t start;
    size_t size;
    int protection;
    bool is_shared;
    uint64_t offset;
    dev_t device;
    ino_t inode;
    const char *path;
} mapping;

/* "START-END rwxs OFFSET MAJOR:MINOR INODE PATH" */
static mapping parse(char *line)
{
    mapping found = {.start = strtoul(line, &line, 16)};
    found.size = strtoul(line + 1, &line, 16) - found.start;
    found.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                       (line[3] == 'x' ? PROT_EXEC : 0);
    found.is_shared = line[4] == 's';
    found.offset = strtoull(line + strlen(" rwxs"), &line, 16);
    const unsigned device_major = (unsigned)strtoul(line, &line, 16);
    found.device = makedev(device_major, (unsigned)strtoul(line + 1, &line, 16));
    found.inode = strtoull(line, &line, 10);
    found.path = line + strspn(line, " ");
    return found;
}

/* The kernel reads the bytes, since touching those past a file's end would raise a signal. */
static bool copy_bytes(evr_separation *self, const mapping *old, int file)
{
    const long end = (long)(old->offset + old->size);
    if (!evr_separation_charge(self, old->size) ||
        (syscall(SYS_lseek, file, 0, SEEK_END) < end && syscall(SYS_ftruncate, file, end)))
        return false;
    for (size_t done = 0; done < old->size;) {
        const long size =
            syscall(SYS_pwrite64, file, old->start + done, old->size - done, old->offset + done);
        if (size <= 0)
            return errno == EFAULT;
        done += (size_t)size;
    }
    return true;
}

static bool map_privately_from(const mapping *old, int file)
{
    const size_t page = (size_t)getpagesize();
    uint8_t *const before = (uint8_t *)old->start;
    uint8_t *const after = mmap(NULL, old->size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_NORESERVE, file, (off_t)old->offset);
    const long file_size = syscall(SYS_lseek, file, 0, SEEK_END);
    if (after == MAP_FAILED || file_size < 0 ||
        mprotect(before, old->size, old->protection | PROT_READ))
        return false;
    for (size_t at = 0; at < old->size && old->offset + at < (uint64_t)file_size; at += page)
        if (memcmp(after + at, before + at, page) != 0)
            memcpy(after + at, before + at, page);
    return !mprotect(after, old->size, old->protection) &&
           mremap(after, old->size, old->size, MREMAP_MAYMOVE | MREMAP_FIXED, before) != MAP_FAILED;
}

static bool map_from(const mapping *old, int file)
{
    if (file < 0)
        return false;
    if (!old->is_shared)
        return map_privately_from(old, file);
    return syscall(SYS_mmap, old->start, old->size, old->protection, MAP_SHARED | MAP_FIXED, file,
                   old->offset) != -1;
}

static bool separate(char *line, void *context)
{
    evr_separation *self = context;
    const mapping old = parse(line);
    if (!old.inode && !old.is_shared)
        return true;
    if (old.start == (uintptr_t)self->options.shared)
        return true;
    const char *copy = evr_separated_path(self, old.path);
    if (copy) {
        const int file = evr_open_raw(copy, old.is_shared ? O_RDWR : O_RDONLY, 0);
        const bool is_mapped = map_from(&old, file);
        evr_close_raw(file);
        return is_mapped;
    }
    const evr_twin *twin = evr_twin_find(self, old.device, old.inode);
    if (!old.is_shared)
        return !twin || twin->is_partial || map_from(&old, twin->file);
    if (!twin && !(old.protection & PROT_WRITE) && !strstr(old.path, " (deleted)"))
        return true;
    if (!twin)
        twin = evr_twin_add(self, (evr_twin){old.device, old.inode,
                                             (int)syscall(SYS_memfd_create, "evr", MFD_CLOEXEC),
                                             .is_partial = true});
    return twin && (!twin->is_partial || copy_bytes(self, &old, twin->file)) &&
           map_from(&old, twin->file);
}

bool evr_separate_mappings(evr_separation *self)
{
    return evr_visit_lines_raw("/proc/self/maps", self->lines, sizeof self->lines, separate,
                               self) ||
           evr_separation_fail(self, "mapped memory");
}
