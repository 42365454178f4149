/* The part of a report that says where each stream is, and who waits for what. */
#ifndef EVR_REPLAY_WAITS_REPORT_H
#define EVR_REPLAY_WAITS_REPORT_H

#include "replay/channel.h"
#include "store/recording.h"

/* "check score": the record that the stream is to make next. */
void evr_waits_describe_next(evr_buffer *out, const evr_progress *progress,
                             evr_recording *recording);

/* For a crash of another thread than the logic thread. Linux does not say which, so this names the
 * streams that were at work. */
void evr_waits_place_crash(evr_finding *finding, const evr_channel *channel);

/* Adds nothing if the logic's stream is the only one. */
void evr_waits_report(evr_buffer *out, const evr_finding *finding, const evr_channel *channel,
                      evr_recording *recording);

#endif
