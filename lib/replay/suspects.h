/* The unrecorded calls that may explain a replay's failure. */
#ifndef EVR_REPLAY_SUSPECTS_H
#define EVR_REPLAY_SUSPECTS_H

#include "replay/channel.h"
#include "store/recording.h"

/* Fills an empty list with the replay's own unrecorded calls, likeliest first. A file that is known
 * to be as it was in the recording is left out. `recording` may be NULL. */
void evr_suspects_list(evr_unrecorded_list *list, const evr_channel *channel,
                       evr_recording *recording);

/* Keeps the first few of those in a finding. */
void evr_finding_add_suspects(evr_finding *finding, const evr_channel *channel,
                              evr_recording *recording);

/* Replaces each address in a finding and its report with what users see. */
void evr_finding_name_sites(evr_finding *finding);

#endif
