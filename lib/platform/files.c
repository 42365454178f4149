#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static struct flock lock_of(int byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool evr_file_lock(int file, int byte, bool wait)
{
    struct flock lock = lock_of(byte);
    return TEMP_FAILURE_RETRY(fcntl(file, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0;
}

bool evr_file_is_locked(int file, int byte)
{
    struct flock lock = lock_of(byte);
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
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

void evr_mapping_keep_from_children(void *address, size_t size)
{
    madvise(address, size, MADV_DONTFORK);
}

void evr_mapping_prefault(void *address, size_t size)
{
    /* Older kernels refuse, and then the faults just come later. */
    madvise(address, size, MADV_POPULATE_WRITE);
}
