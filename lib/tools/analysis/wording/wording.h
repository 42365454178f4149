/* The words in which every tool shows a recording. Each call appends to one line, and what it
 * appends is safe for a terminal. Timings are left out where they mean nothing. */
#ifndef EVR_ANALYSIS_WORDING_WORDING_H
#define EVR_ANALYSIS_WORDING_WORDING_H

#include "base/escape.h"
#include "base/quantity.h"
#include "store/threads.h"

/* "850 ns", "12.4 us", "1.25 ms", "16.0 s", "2m 05s", "1h 02m" */
void evr_say_duration(evr_buffer *out, int64_t duration_ns);
/* A moment since the session's start: "1.250300 s" */
void evr_say_time(evr_buffer *out, int64_t time_ns);
/* "512 bytes", "1.25 MB" */
void evr_say_size(evr_buffer *out, uint64_t bytes);

void evr_say_name(evr_buffer *out, evr_recording *recording, evr_name_id name);
/* The prefix and the name, or nothing for name 0. */
void evr_say_named(evr_buffer *out, const char *prefix, evr_recording *recording, evr_name_id name);
/* " on ui", or nothing when the recording has only that bus. */
void evr_say_bus(evr_buffer *out, evr_recording *recording, evr_name_id bus);

/* "thread ai", "thread 2", "the logic thread" */
void evr_say_thread(evr_buffer *out, evr_recording *recording, uint32_t thread, evr_name_id name);
/* The same, by the name that it had then. */
void evr_say_thread_at(evr_buffer *out, evr_recording *recording, uint32_t thread, int64_t time_ns);
/* "job route 17" */
void evr_say_job_label(evr_buffer *out, evr_recording *recording, evr_name_id name, uint64_t key);
/* "thread ai", "job route 17 on thread 2" */
void evr_say_actor(evr_buffer *out, evr_recording *recording, evr_actor actor);
/* The prefix, and where the event was published and delivered: "thread ai", or "from thread ai to
 * the logic thread". False, with nothing said, if it kept to the logic thread. */
bool evr_say_crossing(evr_buffer *out, const char *prefix, evr_recording *recording,
                      const evr_stored_event *event);
/* Whether other lines already say all that the mark does, so that the tools leave it out. */
bool evr_mark_is_plumbing(evr_recording *recording, const evr_record *mark);

/* "#12 Hit" */
void evr_say_event_label(evr_buffer *out, const evr_stored_event *event);
/* "#12 Hit damage=3", with the payload cut short past about `limit` bytes; 0 is no limit. */
void evr_say_event(evr_buffer *out, const evr_stored_event *event, size_t limit);
/* Only the " damage=3" of that. */
void evr_say_fields(evr_buffer *out, const evr_stored_event *event, size_t limit);
/* "queued on ui at button" */
void evr_say_posting(evr_buffer *out, evr_recording *recording, const evr_stored_event *event);
/* That, and then ", waited 16.0 ms, consumed by on_click"; the usual outcome goes unsaid. */
void evr_say_delivery(evr_buffer *out, evr_recording *recording, const evr_stored_event *event);
/* "on_click  1.20 us (self 300 ns), bubble at panel, consumed" */
void evr_say_call(evr_buffer *out, evr_recording *recording, const evr_stored_call *call);
/* "on_key handling #11 KeyPress". It reads that event, so the last one that was read is lost. */
void evr_say_cause(evr_buffer *out, evr_recording *recording, evr_cause cause);
/* "swap game  3 delivered, 2 left, 45.0 us" */
void evr_say_swap(evr_buffer *out, evr_recording *recording, const evr_stored_swap *swap);
/* "zone physics  1.20 ms (self 300 us)" */
void evr_say_zone(evr_buffer *out, evr_recording *recording, const evr_record *mark);
/* "frame 12  at 0.200113 s, 16.7 ms, 5 events" */
void evr_say_frame(evr_buffer *out, evr_recording *recording, const evr_stored_frame *frame);
/* "check score = 120", "value seed = 42", "subscribe on_hit to Hit"; `limit` is as for an event. */
void evr_say_mark(evr_buffer *out, evr_recording *recording, const evr_record *mark, size_t limit);
/* What a subscription listens to: "Hit", "categories 0x4 at panel", "everything" */
void evr_say_interest(evr_buffer *out, evr_recording *recording, const evr_record *mark);
/* " with its owner", or nothing for a plain removal. */
void evr_say_removal(evr_buffer *out, evr_removal removal);
/* "crashed with SIGSEGV in on_hit handling #12 Hit", "is still running". It may read an event. */
void evr_say_ending(evr_buffer *out, evr_recording *recording);

/* What a run's last stretch covers, and what there is before it. For one that has a stretch. */
void evr_say_stretch(evr_buffer *out, const evr_run *run);

#endif
