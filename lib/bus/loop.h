/* Keeping a bus's descriptor in step with its work. Only a bus that has a `wakeup` needs any of it.
 */
#ifndef EVR_BUS_LOOP_H
#define EVR_BUS_LOOP_H

#include "bus/bus_internal.h"

/* For the owner. Each tells the descriptor, if there is one, of what has just happened. */
void evr_loop_event_queued(evr_bus *bus);
void evr_loop_timer_set(evr_bus *bus, const evr_ticket_entry *timer);
void evr_loop_cancelled(evr_bus *bus);
void evr_loop_adopted(evr_bus *bus);

/* These two are only for a bus with `loop.is_used`. */
void evr_loop_swap_begins(evr_bus *bus, const char *site);
void evr_loop_swap_ended(evr_bus *bus);

void evr_loops_frame_ended(void);

#endif
