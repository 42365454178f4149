/* Which side stream a thread is in: see stream/sides.h.
 *
 * A thread joins its stream at its first record that a replay would compare or serve, so one that
 * was there before the session needs no special case. It leaves when it ends, or when it has no
 * name but its buses' and gives those up. The stream never changes inside a handler. */
#ifndef EVR_BUS_SIDES_H
#define EVR_BUS_SIDES_H

#include "bus/thread.h"
#include "stream/hooks.h"

#ifdef EVR_BARE

static inline void evr_side_meet_bus(void)
{
}

static inline void evr_side_lose_bus(const struct evr_bus *bus)
{
    (void)bus;
}

#else

void evr_side_meet_bus(void);
void evr_side_lose_bus(const struct evr_bus *bus);

void evr_side_find(void);

/* For any thread but the logic thread, in a session. It may report a THREAD. */
static inline void evr_side_join(void)
{
    if (EVR_UNLIKELY(evr_this_thread.joined != evr_session_number) && !evr_this_thread.jobs)
        evr_side_find();
}

/* For an observer, before it takes a record from such a thread. */
static inline void evr_side_join_for(const evr_record *record)
{
    if (evr_traits[record->kind].compared || record->kind == EVR_RECORD_RECEIVE)
        evr_side_join();
}

/* Reports a THREAD, if the thread has a stream. */
void evr_side_leave(evr_edge edge);

/* The name that its stream has or would have now, or NULL. */
const char *evr_side_name(void);

/* Who is posting, in a session. */
evr_sender evr_side_sender(void);

#endif

#endif
