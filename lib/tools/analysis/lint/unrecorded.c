/* The calls that nothing recorded, and which of the files that they read have changed since. */
#include "platform/file_stamp.h"
#include "tools/analysis/lint/lint_internal.h"

#include <fcntl.h>
#include <unistd.h>

bool evr_lint_list_unrecorded(evr_linter *linter)
{
    evr_unrecorded_list *list = &linter->findings->unrecorded;
    if (!evr_recording_unrecorded(linter->recording, list))
        return false;
    /* Without the run's folder, this is likely to be another machine. */
    const int folder = open(linter->run->setup.directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < list->calls.count; i++) {
        evr_unrecorded_call *call = &list->calls.items[i];
        call->has_changed =
            folder >= 0 && call->stamp &&
            evr_file_stamps_compare(call->stamp, evr_file_stamp(folder, call->subject), folder,
                                    call->subject) == EVR_FILE_CHANGED;
        evr_unrecorded_name_site(call);
    }
    if (folder >= 0)
        close(folder);
    evr_unrecorded_sort(list);
    return true;
}
