#include "platform/file_stamp.h"

#include "base/hash.h"
#include "base/own_calls.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MISSING = 1,
    FOLDER,
    STAMP_BITS = 40, /* above them is the digest */
    SIZE_BITS = 16,
    DIGESTED_MAX = 4 << 20
};

uint64_t evr_file_stamp(int folder, const char *path)
{
    struct stat status = {0};
    if (strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0)
        return 0;
    if (syscall(SYS_newfstatat, folder, path, &status, 0) != 0)
        return MISSING;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? FOLDER : 0;
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return evr_hash_bytes(0, facts, sizeof facts) >> (64 - STAMP_BITS);
}

/* 0 if it has none. */
static uint64_t digest_of(int file)
{
    uint8_t block[4096];
    uint64_t hash = 0, total = 0;
    long size;
    while ((size = read(file, block, sizeof block)) > 0 && total < DIGESTED_MAX) {
        hash = evr_hash_bytes(hash, block, (size_t)size);
        total += (uint64_t)size;
    }
    return size ? 0 : (hash >> 56 << SIZE_BITS) + total % ((1u << SIZE_BITS) - 1) + 1;
}

uint64_t evr_file_stamp_add_digest(uint64_t stamp, int folder, const char *path)
{
    EVR_OWN_CALLS;
    if (stamp <= FOLDER || evr_file_stamp(folder, path) != stamp)
        return stamp;
    const int file = (int)syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return stamp;
    stamp |= digest_of(file) << STAMP_BITS;
    close(file);
    return stamp;
}

evr_file_likeness evr_file_stamps_compare(uint64_t recorded, uint64_t present, int folder,
                                          const char *path)
{
    if (recorded % (UINT64_C(1) << STAMP_BITS) == present)
        return EVR_FILE_UNTOUCHED;
    const uint64_t digest = recorded >> STAMP_BITS;
    return digest && evr_file_stamp_add_digest(present, folder, path) >> STAMP_BITS == digest
               ? EVR_FILE_COPIED
               : EVR_FILE_CHANGED;
}
