#include "cli/running/replaying.h"

evr_launch_options evr_replay_launch_options(const evr_replayable *recording, char *const *program,
                                             bool loose, const evr_option_value *hang_timeout)
{
    const double timeout_s = hang_timeout->number ? (double)hang_timeout->number / 1e9 : -1;
    return (evr_launch_options){
        .program = program,
        .replay_path = recording->path,
        .shown_path = recording->name,
        .request = {.mode = EVR_MODE_REPLAY, .loose = loose, .hang_timeout_s = timeout_s}};
}
