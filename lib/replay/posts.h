/* Giving a bus the live posts that the recording has it receive.
 *
 * A sender with a stream has had its post compared there, and has left the recorded id in its slot.
 * So the receiver only waits for that id. An anonymous post is compared here, by looking for one
 * with the recorded type, target and fields.
 *
 * A rerun compares nothing, and the posts may have changed. It takes the nearest one of that sender
 * and type, waits only softly, and lets in whatever no RECEIVE is left for. Each sender's posts
 * still arrive in order. */
#ifndef EVR_REPLAY_POSTS_H
#define EVR_REPLAY_POSTS_H

#include "replay/replay_internal.h"

/* For each posted EVENT, from any thread, after the sender's stream has had it. */
void evr_posts_count(const evr_replay *replay, const evr_record *post);
/* For each live RECEIVE. */
void evr_posts_count_receipt(const evr_replay *replay, const evr_record *receipt);

/* Whether the post for a RECEIVE is there, or comes within that time. */
bool evr_posts_has(evr_replay *replay, evr_name *bus, const evr_record *receipt, uint64_t wait_ns);

/* Waits for it, and has the bus take it in. */
void evr_posts_receive(evr_replay *replay, evr_name *bus, const evr_record *receipt);

/* Posts that nothing in the recording is going to ask for, and that may be delivered all the same.
 */
bool evr_posts_has_free(evr_replay *replay, evr_name *bus);
void evr_posts_receive_free(evr_replay *replay, evr_name *bus);

/* Says in the channel what the stream lacks; NULL for nothing. */
void evr_posts_show_awaited(evr_replay *replay, const evr_record *receipt);

/* For a job that is posting. Nothing keeps a job near its recorded frame, so in a rerun this tells
 * the buses how far ahead to look for the post's RECEIVE. */
void evr_posts_place_job(evr_replay *job);

#endif
