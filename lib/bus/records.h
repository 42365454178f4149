/* The records that a bus reports.
 *
 * Every event gives rise to an EVENT or a DELIVER, some CALLs and an END. Clearing a whole record
 * for each would cost more than recording it, so the bus keeps one for each purpose, and sets only
 * what changes. An observer never publishes, so these are not in use twice at once. */
#ifndef EVR_BUS_RECORDS_H
#define EVR_BUS_RECORDS_H

#include "bus/bus_internal.h"

static inline void evr_records_init(evr_bus *bus)
{
    bus->records.immediate = (evr_record){.kind = EVR_RECORD_EVENT,
                                          .span = EVR_SPAN_DELIVERY,
                                          .event_kind = EVR_EVENT_IMMEDIATE,
                                          .names.bus = &bus->name};
    bus->records.waiting = (evr_record){.names.bus = &bus->name};
    bus->records.call = (evr_record){.kind = EVR_RECORD_CALL, .span = EVR_SPAN_CALL};
    bus->records.end = (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_DELIVERY};
}

EVR_ALWAYS_INLINE void evr_report_immediate(evr_bus *bus, evr_topic *topic,
                                            evr_source_entry *target, const void *payload,
                                            const char *site)
{
    evr_record *record = &bus->records.immediate;
    record->names.source = evr_name_of_source(target);
    record->names.site = site;
    record->type = &topic->info;
    record->native = payload;
    EVR_REPORT_TO(event, record);
}

/* `kind` is EVENT or DELIVER. A caller that knows `waiting->is_fast` passes it as a constant. */
EVR_ALWAYS_INLINE void evr_report_waiting(evr_bus *bus, evr_record_kind kind, evr_waiting *waiting,
                                          bool is_fast)
{
    const evr_ticket_entry *timer = is_fast ? NULL : waiting->ticket;
    const bool is_later_firing = timer && timer->has_fired && !timer->first_is_firing;
    evr_record *record = &bus->records.waiting;
    record->kind = kind;
    record->span = kind == EVR_RECORD_DELIVER ? EVR_SPAN_DELIVERY : EVR_SPAN_NONE;
    record->event_kind = (evr_event_kind)waiting->kind;
    record->names.source =
        is_fast ? NULL : evr_name_of_source(evr_source_by_id(bus, waiting->target));
    record->names.site = waiting->site;
    record->type = &waiting->topic->info;
    record->native = evr_waiting_payload(waiting);
    record->posting.repeats = timer && timer->when.repeats && !is_later_firing;
    record->posting.slots = &waiting->slots;
    record->posting.first_slots = is_later_firing ? &timer->prototype->slots : NULL;
    record->posting.posted_ticks = waiting->posted_ticks;
    if (kind == EVR_RECORD_DELIVER)
        EVR_REPORT_TO(deliver, record);
    else
        EVR_REPORT_TO(event, record);
}

/* Tells the session, if there is one, that a waiting event has come to exist. */
static inline void evr_report_new_event(evr_bus *bus, evr_waiting *waiting)
{
    if (evr_is_observed())
        evr_report_waiting(bus, EVR_RECORD_EVENT, waiting, false);
}

/* `previous` is how this delivery's last call ended, or EVR_CALL_NONE before its first. */
EVR_ALWAYS_INLINE void evr_describe_call(evr_record *record, evr_listener_entry *listener,
                                         evr_source_entry *source, evr_call_phase phase,
                                         evr_call_outcome previous)
{
    record->outcome = previous;
    record->phase = phase;
    record->names.name = &listener->name;
    record->names.source = evr_name_of_source(source);
    record->names.site = listener->site;
}

/* Also when an exception leaves the delivery, or on recovery from longjmp. */
EVR_ALWAYS_INLINE void evr_report_delivered(evr_bus *bus, evr_topic *topic, evr_call_outcome last)
{
    evr_record *record = &bus->records.end;
    record->outcome = last;
    record->type = &topic->info;
    EVR_REPORT_TO(delivery_end, record);
}

/* A waiting event will never be delivered: it was cancelled, or lost its target or its bus. With
 * `has_fired`, it is what a repeating timer has been sending copies of. */
static inline void evr_report_cancel(evr_bus *bus, evr_waiting *waiting, bool has_fired,
                                     uint64_t ticket_age, const char *site)
{
    EVR_REPORT(.kind = EVR_RECORD_CANCEL, .names = {.bus = &bus->name, .site = site},
               .type = has_fired ? NULL : &waiting->topic->info,
               .native = evr_waiting_payload(waiting),
               .posting = {
                   .with_bus = bus->closing, .ticket_age = ticket_age, .slots = &waiting->slots});
}

/* Tells the session, if there is one, of a timer's event and of when it is due. */
static inline void evr_report_timer(evr_bus *bus, const evr_ticket_entry *timer)
{
    const evr_when when = timer->when;
    const evr_delay_kind in_ns = when.repeats ? EVR_DELAY_EVERY_NS : EVR_DELAY_AFTER_NS;
    evr_report_new_event(bus, timer->prototype);
    EVR_REPORT(.kind = EVR_RECORD_DELAY,
               .delay_kind = (evr_delay_kind)(in_ns + (when.unit == EVR_UNIT_FRAMES)),
               .names = {.bus = &bus->name, .site = timer->prototype->site},
               .type = &timer->prototype->topic->info, .number = when.delay);
}

/* These take their observer, which may be NULL, since evr_bus_report_setup repeats them for one. */

static inline void evr_report_topic(evr_observer observer, evr_bus *bus, evr_topic *topic)
{
    if (observer)
        observer(&(evr_record){
            .kind = EVR_RECORD_REGISTER, .names.bus = &bus->name, .type = &topic->info});
}

static inline void evr_report_source(evr_observer observer, evr_bus *bus, evr_source_entry *source,
                                     evr_source_change change, const char *site)
{
    if (observer)
        observer(&(evr_record){.kind = EVR_RECORD_SOURCE,
                               .change = change,
                               .names = {.bus = &bus->name, .source = &source->name, .site = site},
                               .parent_name = evr_name_of_source(source->parent)});
}

static inline evr_record evr_listener_record(evr_record_kind kind, evr_bus *bus,
                                             evr_listener_entry *listener, const char *site)
{
    return (evr_record){
        .kind = kind,
        .names = {&bus->name, &listener->name, evr_name_of_source(listener->source), site},
        .type = listener->topic ? &listener->topic->info : NULL,
        .listener = listener->subscription};
}

static inline void evr_report_subscription(evr_observer observer, evr_bus *bus,
                                           evr_listener_entry *listener)
{
    if (!observer)
        return;
    evr_record record = evr_listener_record(EVR_RECORD_SUBSCRIBE, bus, listener, listener->site);
    observer(&record);
}

#endif
