#include "record/watch.h"

#include "platform/background.h"
#include "platform/process.h"
#include "platform/ticks.h"

/* Most of a lean recording's records show only in its digests. The logic thread writes those with
 * plain stores, which is harmless here: all that matters is whether they have changed. */
static uint64_t digests_of(const volatile evr_ring_header *header)
{
    return header->open_frame.digests.calls + header->open_frame.digests.events;
}

static uint64_t now_ticks(const evr_watch *watch)
{
    return evr_ticks() - *watch->waited_ticks;
}

static bool may_have_threads(const evr_watch *watch, pid_t program)
{
    const unsigned count = evr_process_thread_count(program);
    return count ? count > 1u + watch->has_own_thread : evr_process_is_alive(program);
}

uint64_t evr_watch_position(const evr_ring_header *header)
{
    const uint64_t head = header->heads[EVR_LANE_MAIN].position;
    return head <= header->annotations_to ? header->annotations_from : head;
}

void evr_watch_copy_flags(const evr_watch *watch, evr_ring_header *header)
{
    if (!header->end_kind)
        header->flags |= *watch->flags & EVR_RUN_FLAGS;
}

void evr_watch_look(evr_watch *watch, evr_ring_header *header, pid_t program)
{
    if (header->end_kind)
        return;
    const uint64_t now = now_ticks(watch), since = header->silent_since_ticks;
    const uint64_t activity = evr_watch_position(header) + digests_of(header);
    if (activity != watch->activity || !since) {
        /* The silence is known to have lasted only until the look before this one. */
        const int64_t lasted = (int64_t)(header->alive_ticks - since);
        if (lasted > (int64_t)header->longest_silence_ticks)
            header->longest_silence_ticks = (uint64_t)lasted;
        /* A loop that has gone to sleep since then says when. If it did not, the next look will. */
        const uint64_t idle = header->idle_ticks;
        header->silent_since_ticks = idle > header->alive_ticks && idle < now ? idle : now;
    }
    watch->activity = activity;
    header->alive_ticks = now;
    evr_watch_copy_flags(watch, header);
    if (!watch->saw_threads && may_have_threads(watch, program)) {
        watch->saw_threads = true;
        header->flags |= EVR_ENDED_WITH_THREADS;
    }
}

void evr_watch_end(const evr_watch *watch, evr_ring_header *header, evr_ending ending)
{
    if (evr_program_has_threads())
        ending.flags |= EVR_ENDED_WITH_THREADS;
    header->flags = (*watch->flags & EVR_RUN_FLAGS) | ending.flags;
    header->posts_left = ending.posts_left;
    header->end_ticks = now_ticks(watch);
    header->end_code = ending.code;
    header->end_kind = ending.kind;
}

void evr_watch_leave_stack(const evr_watch *watch, evr_ring_header *header,
                           const evr_taken_stack *taken)
{
    memcpy(&header->stack, taken, offsetof(evr_taken_stack, text) + strlen(taken->text) + 1);
    header->stack.ticks = now_ticks(watch);
    evr_taken_stack_seal(&header->stack);
}
