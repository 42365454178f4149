#include "bus/payloads.h"

#include "bus/inbox.h"
#include "bus/queue.h"
#include "bus/timers.h"
#include "types/wire.h"

static void cancel_queued(evr_bus *bus, const evr_fifo *queue, const evr_topic *topic,
                          const char *site)
{
    for (evr_waiting *waiting = queue->first; waiting; waiting = waiting->next) {
        if (waiting->topic != topic || waiting->cancelled)
            continue;
        waiting->cancelled = true;
        waiting->is_fast = false;
        bus->pending--;
        bus->cancelled += queue == &bus->queued;
        evr_report_cancel(bus, waiting, false, 0, site);
    }
}

void evr_topic_cancel_waiting(evr_bus *bus, const evr_topic *topic, const char *site)
{
    for (size_t i = 0; i < bus->ticket_ids.slots.count; i++) {
        evr_ticket_entry *ticket = bus->ticket_ids.slots.items[i].object;
        if (ticket && (ticket->prototype ? ticket->prototype : ticket->firing)->topic == topic)
            evr_ticket_cancel(bus, ticket, site);
    }
    cancel_queued(bus, &bus->due, topic, site);
    cancel_queued(bus, &bus->queued, topic, site);
}

/* From `first` to `last`, or with NULL to the end. */
static void end_payloads(evr_waiting *first, const evr_waiting *last, const evr_topic *topic)
{
    for (evr_waiting *waiting = first; waiting; waiting = waiting == last ? NULL : waiting->next) {
        if (waiting->topic != topic || !waiting->owns_payload)
            continue;
        waiting->owns_payload = false;
        evr_native_destroy(topic->layout, evr_waiting_payload(waiting));
    }
}

/* A destructor might post, so none runs under the lock. Only the owner takes posts away. */
static void end_posts(evr_inbox *inbox, const evr_topic *topic)
{
    evr_mutex_lock(&inbox->lock);
    evr_inbox_collect(inbox);
    evr_waiting *const first = inbox->queue.first, *last = first;
    while (last && last->next)
        last = last->next;
    evr_mutex_unlock(&inbox->lock);
    end_payloads(first, last, topic);
}

void evr_topic_lose_code(evr_bus *bus, evr_topic *topic, bool is_mapped)
{
    if (!is_mapped)
        evr_layout_rebind(topic->layout, NULL, NULL);
    evr_topic_cancel_waiting(bus, topic, NULL);
    end_payloads(bus->due.first, NULL, topic);
    end_payloads(bus->queued.first, NULL, topic);
    end_payloads(bus->arena.spent, NULL, topic);
    end_posts(&bus->inbox, topic);
    evr_layout_rebind(topic->layout, NULL, NULL);
    topic->code = NULL;
}
