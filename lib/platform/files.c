#include "platform/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static struct flock lock_of(int byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool evr_file_lock(int file, int byte)
{
    struct flock lock = lock_of(byte);
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool evr_file_lock_shared(int file, int byte)
{
    struct flock lock = lock_of(byte);
    lock.l_type = F_RDLCK;
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool evr_file_is_locked(int file, int byte)
{
    struct flock lock = lock_of(byte);
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool evr_file_is_locked_by_other_process(int file, int byte)
{
    struct flock lock = lock_of(byte);
    return fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

const char *evr_temporary_folder(void)
{
    const char *chosen = secure_getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

bool evr_file_copy(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source < 0)
        return false;
    const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, 1 << 30);
    const int cause = errno;
    close(source);
    if (copy >= 0)
        close(copy);
    errno = cause;
    return sent == 0;
}

static void clear_folder_at(int parent, const char *name)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    struct stat found;
    if (fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(found.st_mode))
        return;
    if ((found.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    const int file = openat(parent, name, flags);
    DIR *folder = file < 0 ? NULL : fdopendir(file);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            unlinkat(file, entry->d_name, 0) == 0)
            continue;
        clear_folder_at(file, entry->d_name);
        unlinkat(file, entry->d_name, AT_REMOVEDIR);
    }
    if (folder)
        closedir(folder);
    else if (file >= 0)
        close(file);
}

void evr_folder_clear(const char *path)
{
    clear_folder_at(AT_FDCWD, path);
}

void evr_folder_remove(const char *path)
{
    evr_folder_clear(path);
    rmdir(path);
}

void evr_mapping_keep_from_children(void *address, size_t size)
{
    madvise(address, size, MADV_DONTFORK);
}

/* As many pages as one page of a page table maps. */
static size_t huge_page_bytes(void)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    return page_bytes / sizeof(uint64_t) * page_bytes;
}

/* The bytes before the first whole huge page, or all if there is none. */
static size_t bytes_before_huge_pages(const void *address, size_t size)
{
    const size_t huge = huge_page_bytes(), before = (0 - (uintptr_t)address) % huge;
    return size >= before + huge ? before : size;
}

/* The C library's headers have it from version 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* The start comes last, since reading ahead from there would put small pages in the place of huge
 * ones. Older kernels refuse, and then the faults just come later. */
void evr_mapping_prefault(void *address, size_t size)
{
    const size_t before = bytes_before_huge_pages(address, size);
    if (before < size)
        madvise((uint8_t *)address + before, size - before, MADV_POPULATE_WRITE);
    madvise(address, before, MADV_POPULATE_WRITE);
}

void *evr_mapping_reserve(size_t size, int protection, size_t offset)
{
    const size_t huge = huge_page_bytes(), slack = size > huge ? huge : 0;
    uint8_t *memory =
        mmap(NULL, size + slack, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    const size_t before = slack ? (offset - (uintptr_t)memory) % huge : 0;
    if (before)
        munmap(memory, before);
    if (slack)
        munmap(memory + before + size, slack - before);
    return memory + before;
}

/* A huge page that has to be mapped in small pieces costs more than small pages do. So the ends are
 * left out, and so is a process that has turned huge mappings off. */
void evr_mapping_prefer_huge_pages(void *address, size_t size)
{
    const size_t huge = huge_page_bytes(), before = bytes_before_huge_pages(address, size);
    if (before < size && prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 0)
        madvise((uint8_t *)address + before, (size - before) / huge * huge, MADV_HUGEPAGE);
}
