#include "tests/support/removal.h"

#include "store/paths.h"
#include "store/recovery.h"

#include <errno.h>

bool remove_recording(const char *path)
{
    if (evr_recording_is_live(path) || (unlink(path) != 0 && errno != ENOENT))
        return false;
    evr_side_remove_logs(path);
    evr_side_remove(path, EVR_RING_SUFFIX);
    return true;
}
