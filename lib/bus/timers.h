/* Timers, and tickets for them and for queued events. */
#ifndef EVR_BUS_TIMERS_H
#define EVR_BUS_TIMERS_H

#include "bus/bus_internal.h"

/* Puts the timers whose time has come in the `due` queue. One that cannot fire stays set. */
evr_status evr_timers_fire(evr_bus *bus, const char *site);

/* The ticket's event has left its queue to be delivered. Unless it repeats, the ticket ends. */
void evr_ticket_deliver(evr_bus *bus, evr_ticket_entry *ticket);

/* Tells the session, and frees the entry. */
void evr_ticket_cancel(evr_bus *bus, evr_ticket_entry *ticket, const char *site);
void evr_tickets_cancel_all(evr_bus *bus);

#endif
