#include "capture/io/io.h"

#include "capture/io/descriptors.h"
#include "capture/io/families.h"
#include "capture/io/undone.h"
#include "capture/output.h"
#include "capture/sparse.h"
#include "stream/hooks.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    INHERITED_END = 63 /* they are the bits of one number */
};

void evr_capture_io(void)
{
    evr_descriptors_restart();
    evr_undone_begin();
    evr_output_restart();
    evr_capture_printing();
    evr_capture_streams();
    evr_capture_lifetimes();
    evr_capture_devices();
    evr_capture_controls();
    evr_capture_receiving();
    evr_capture_sending();
    evr_capture_splicing();
    evr_capture_sockets();
    evr_capture_lookups();
    evr_capture_polls();
    evr_capture_epoll();
}

void evr_capture_inherited_descriptors(void)
{
    EVR_KEEP_ERRNO;
    static evr_sparse_poll poll = {.name = "inherited descriptors"};
    const evr_call call = {.is_captured = true, .is_replayed = evr_current_supplier()};
    uint64_t present = 0;
    /* One that an exec would close was opened since, by a library's constructor. */
    for (int file = STDERR_FILENO + 1; file < INHERITED_END; file++)
        present |= (uint64_t)(fcntl(file, F_GETFD) == 0) << file;
    const uint64_t recorded = (uint64_t)evr_sparse_read(&poll, &call, (int64_t)present);
    for (int file = STDERR_FILENO + 1; file < INHERITED_END; file++)
        if ((present & ~recorded) >> file & 1)
            close(file);
    for (int file = STDERR_FILENO + 1; file < INHERITED_END; file++) {
        if (!(recorded >> file & 1))
            continue;
        if (present >> file & 1 || evr_renumber(evr_open_stand_in(0), file) == file)
            evr_descriptor_begin(file, file, EVR_STREAM, "descriptor")->is_inherited = true;
    }
}
