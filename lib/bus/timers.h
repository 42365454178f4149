/* Timers, and tickets for them and for queued events. */
#ifndef EVR_BUS_TIMERS_H
#define EVR_BUS_TIMERS_H

#include "bus/bus_internal.h"

/* Puts the timers whose time has come in the due line. One that cannot fire stays set. */
evr_status evr_timers_fire(evr_bus *bus, const char *site);

/* Its firing has left the line to be delivered. */
void evr_appointment_keep(evr_bus *bus, evr_appointment *appointment);

void evr_appointment_cancel(evr_bus *bus, evr_appointment *appointment, const char *site);
void evr_appointments_cancel_all(evr_bus *bus);

#endif
