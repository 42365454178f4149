/* Any thread copies its input and pushes it on the inbox's stack of arrivals. The owner's next swap
 * moves the inputs to the `due` queue. Only then are they reported, so that a recording has them in
 * the order of delivery.
 *
 * A signal handler may post, so an ordinary post takes no lock and does not call malloc. Its memory
 * is the pool's. Its topic is found by the fingerprint of its description, and after that through a
 * cache, whose answer counts only if the topic lists that address too.
 *
 * In a replay the supplier chooses each swap's inputs instead. It injects recorded ones, and the
 * swap drops the live ones, so posting one succeeds or fails just as it would have. The exception
 * is an awaited type, whose live inputs stay in the inbox until the replay waits for one that
 * matches the recording.
 *
 * An event that another thread or a job enqueues is *posted*. It takes the same way, but it is
 * computed: its sender reports it, the owner reports a RECEIVE, and a replay waits for it too. With
 * no session nothing tells the two apart, so one that is made then is an input. */
#include "bus/inbox.h"

#include "bus/early_inputs.h"
#include "bus/queue.h"
#include "bus/session_access.h"
#include "bus/sides.h"
#include "bus/topics.h"
#include "types/fingerprint.h"
#include "types/scope.h"

#ifndef EVR_BARE
#include "platform/ticks.h"
#endif

static _Atomic uint64_t awaited_posts_left;

uint64_t evr_awaited_posts_left(void)
{
    return awaited_posts_left;
}

static bool is_awaited(const evr_waiting *input)
{
    return input->topic->info.use == EVR_TYPE_OF_AWAITED;
}

static bool is_posted(const evr_waiting *waiting)
{
    return waiting->kind == EVR_EVENT_POSTED && waiting->session == evr_current_session();
}

/* Whether a replay waits for the live one. */
static bool stays(const evr_waiting *waiting)
{
    return is_awaited(waiting) || is_posted(waiting);
}

static bool is_anonymous(const evr_waiting *waiting)
{
    return waiting->kind == EVR_EVENT_POSTED ? !evr_sender_name(waiting->sender)
                                             : is_awaited(waiting);
}

void evr_inbox_init(evr_inbox *inbox)
{
#ifndef EVR_BARE
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&inbox->posted, &monotonic);
    pthread_condattr_destroy(&monotonic);
#endif
    inbox->lock = (evr_mutex)EVR_MUTEX_INIT;
    evr_fifo_reset(&inbox->queue);
    inbox->unsorted = &inbox->queue.first;
}

static void discard(evr_inbox *inbox, evr_waiting *input)
{
    evr_inbox_count_gone(inbox);
    evr_waiting_destroy(NULL, input);
}

void evr_inbox_free(evr_inbox *inbox)
{
    /* A thread whose last post has been delivered may not have let go of the lock yet. */
    evr_mutex_lock(&inbox->lock);
    evr_inbox_collect(inbox);
    evr_mutex_unlock(&inbox->lock);
    evr_early_inputs_free(inbox);
    while (inbox->queue.first)
        discard(inbox, evr_fifo_take(&inbox->queue, &inbox->queue.first));
    while (inbox->strays) {
        evr_topic *stray = inbox->strays;
        inbox->strays = stray->older;
        evr_topic_destroy(stray);
    }
    evr_map_free(&inbox->topics_by_address);
    evr_pool_free(&inbox->pool);
#ifndef EVR_BARE
    pthread_cond_destroy(&inbox->posted);
#endif
    evr_mutex_destroy(&inbox->lock);
}

void evr_inbox_collect(evr_inbox *inbox)
{
    if (!inbox->arrivals)
        return;
    /* The exchange publishes this. */
    atomic_store_explicit(&inbox->has_queued, true, memory_order_relaxed);
    inbox->collections++;
    evr_waiting *oldest = NULL;
    for (evr_waiting *each = atomic_exchange(&inbox->arrivals, NULL), *next; each; each = next) {
        next = each->next;
        each->next = oldest;
        oldest = each;
    }
    for (evr_waiting *next; oldest; oldest = next) {
        next = oldest->next;
        evr_fifo_add(&inbox->queue, oldest);
    }
}

void evr_inbox_forget_addresses(evr_inbox *inbox)
{
    evr_map_clear(&inbox->topics_by_address);
    for (evr_topic *topic = inbox->newest_topic; topic; topic = topic->older)
        for (size_t i = 0; i < EVR_COUNT_OF(topic->posted_as); i++)
            topic->posted_as[i] = NULL;
}

static evr_topic *find_by_fingerprint(const evr_inbox *inbox, const evr_type *type)
{
    const uint64_t fingerprint = evr_type_fingerprint(type);
    evr_topic *oldest = NULL;
    for (evr_topic *topic = inbox->newest_topic; topic && fingerprint; topic = topic->older)
        if (topic->fingerprint == fingerprint && !topic->is_replaced &&
            evr_types_share_scope(type, &topic->stand_in))
            oldest = topic;
    return oldest;
}

static evr_topic *find_under_lock(evr_bus *bus, const evr_type *type, evr_error *error)
{
    evr_inbox *inbox = &bus->inbox;
    evr_mutex_lock(&inbox->lock);
    evr_topic *topic = evr_map_pointer(&inbox->topics_by_address, (uintptr_t)type);
    if (!topic)
        topic = evr_topic_match(bus, &inbox->topics_by_address, type, error);
    evr_mutex_unlock(&inbox->lock);
    return topic;
}

static evr_topic *find_topic(evr_bus *bus, const evr_type *type, evr_error *error)
{
    const uint64_t hash = (uintptr_t)type * 0x9e3779b97f4a7c15u;
    evr_topic *_Atomic *slot = &bus->inbox.posted_cache[hash >> (64 - EVR_POSTED_CACHE_BITS)];
    evr_topic *topic = *slot;
    const size_t way = (hash >> 32) % EVR_COUNT_OF(topic->posted_as);
    if (type && topic && topic->posted_as[way] == type && !topic->is_replaced)
        return topic;
    topic = find_by_fingerprint(&bus->inbox, type);
    if (!topic)
        topic = find_under_lock(bus, type, error);
    if (topic) {
        topic->posted_as[way] = type;
        *slot = topic;
    }
    return topic;
}

static evr_topic *find_new_topic(evr_bus *bus, const evr_type *type, const char *site,
                                 evr_error *error)
{
    if (!evr_bus_is_mine(bus))
        return bus->registrar->stray(bus, type, error);
    return bus->registrar->add(bus, type, NULL, site) == EVR_OK ? find_topic(bus, type, error)
                                                                : NULL;
}

static evr_waiting *create_input(evr_bus *bus, evr_topic *topic, uint64_t target,
                                 const void *payload, const char *site)
{
    evr_waiting *input = evr_waiting_create_input(&bus->inbox.pool, topic, payload);
    if (!input)
        return NULL;
    input->kind = EVR_EVENT_INPUT;
    input->site = site;
    input->target = target;
#ifndef EVR_BARE
    if (evr_is_observed())
        input->posted_ticks = evr_ticks();
#endif
    return input;
}

/* The owner may destroy the bus as soon as this is done. */
static void push(evr_inbox *inbox, evr_waiting *input)
{
    input->next = inbox->arrivals;
    while (!atomic_compare_exchange_weak(&inbox->arrivals, &input->next, input))
        continue;
}

static void hand_in(evr_inbox *inbox, evr_waiting *input)
{
    if (is_anonymous(input))
        awaited_posts_left++;
#ifndef EVR_BARE
    if (stays(input) && evr_current_supplier()) {
        evr_mutex_lock(&inbox->lock);
        push(inbox, input);
        pthread_cond_signal(&inbox->posted);
        evr_mutex_unlock(&inbox->lock);
        return;
    }
#endif
    push(inbox, input);
}

/* The signal comes last, so that the owner finds the input when it wakes. */
EVR_NOINLINE void hand_in_and_wake(evr_bus *bus, evr_waiting *input)
{
    evr_wakeup *wakeup = bus->loop.wakeup;
    evr_wakeup_hold(wakeup);
    hand_in(&bus->inbox, input);
    if (atomic_exchange(&bus->loop.is_armed, false))
        evr_wakeup_signal(wakeup);
    evr_wakeup_let_go(wakeup);
}

static bool reserve_room(evr_inbox *inbox, size_t limit)
{
    uint64_t come = inbox->come;
    do {
        /* More have gone than come only if that count is out of date, and then the exchange fails.
         */
        const uint64_t gone = inbox->gone;
        if (come >= gone && come - gone >= limit)
            return false;
    } while (!atomic_compare_exchange_weak(&inbox->come, &come, come + 1));
    return true;
}

#ifndef EVR_BARE
/* The owner's observer writes to the slots of the bus's name and type, so this has copies. */
static void report_posted(const evr_bus *bus, evr_waiting *event)
{
    const evr_type_info *info = &event->topic->info;
    evr_type_info type = {.layout = info->layout,
                          .name_hash = info->name_hash,
                          .categories = info->categories,
                          .use = info->use,
                          .has_tolerance = info->has_tolerance};
    evr_name name = {.text = bus->name.text, .hash = bus->name.hash};
    event->kind = EVR_EVENT_POSTED;
    event->sender = evr_side_sender();
    event->session = evr_session_number;
    EVR_REPORT(.kind = EVR_RECORD_EVENT, .event_kind = EVR_EVENT_POSTED,
               .names = {.bus = &name, .site = event->site}, .type = &type,
               .native = evr_waiting_payload(event), .posting.slots = &event->slots);
}
#endif

static bool has_take_over(void)
{
    const evr_supplier *supplier = evr_supplier_so_far();
    return supplier && supplier->awaits_take_over && supplier->awaits_take_over();
}

static bool post(evr_bus *bus, evr_waiting *input, bool is_computed)
{
    /* A replay holds posted events back, so their number says nothing of the program. */
    const bool has_limit = !is_computed || !evr_current_supplier();
    if (!reserve_room(&bus->inbox, has_limit ? bus->queue_limit : SIZE_MAX))
        return false;
#ifndef EVR_BARE
    if (is_computed) {
        report_posted(bus, input);
    } else if (!is_awaited(input) && !evr_bus_is_mine(bus) && !evr_thread_reads_keys &&
               has_take_over()) {
        input->is_early = evr_current_supplier() != NULL;
        input->is_late = !input->is_early;
    }
#endif
    if (EVR_UNLIKELY(bus->loop.wakeup))
        hand_in_and_wake(bus, input);
    else
        hand_in(&bus->inbox, input);
    return true;
}

/* Only the owner can tell whether a target is live; for other threads the swap does. */
static evr_status check_poster(evr_bus *bus, evr_source target, const char *action,
                               const char *site)
{
    if (bus && !evr_bus_is_mine(bus))
        return EVR_OK;
    /* evr_check_bus would also catch up with unloadings, which a signal handler must not. */
    if (!bus || bus->closing)
        return evr_check_bus(bus, action, site);
    return evr_check_source(bus, target, action, site);
}

static evr_status send(evr_bus *bus, evr_source target, const evr_type *type, const void *payload,
                       const char *site, const char *action, bool is_computed)
{
    EVR_KEEP_ERRNO;
    evr_status status = check_poster(bus, target, action, site);
    if (status != EVR_OK)
        return status;
    evr_error error;
    evr_topic *topic = find_topic(bus, type, &error);
    if (!topic && bus->registrar && error.status != EVR_ERROR_ARGUMENT)
        topic = find_new_topic(bus, type, site, &error);
    if (!topic)
        return EVR_REFUSE(bus, error.status, site, "cannot %s: %s", action, error.message);
    status = evr_check_payload(bus, topic, payload, action, site);
    if (status != EVR_OK)
        return status;
    if (!topic->is_flat && !evr_native_can_copy(topic->layout))
        return evr_refuse_copy(bus, topic, action, site);
    evr_waiting *input = create_input(bus, topic, target.id, payload, site);
    if (!input)
        return EVR_REFUSE_MEMORY(bus, site, action);
    if (post(bus, input, is_computed))
        return EVR_OK;
    evr_waiting_destroy(NULL, input);
    return EVR_REFUSE(bus, EVR_ERROR_QUEUE_FULL, site,
                      "cannot %s %s: %zu inputs are waiting, which is the limit; dispatch more, or "
                      "raise queue_limit",
                      action, topic->layout->name, bus->queue_limit);
}

evr_status evr_input_at(evr_bus *bus, evr_source target, const evr_type *type, const void *payload,
                        const char *site)
{
    return send(bus, target, type, payload, site, "input", false);
}

evr_status evr_post(evr_bus *bus, evr_source target, const evr_type *type, const void *payload,
                    const char *site)
{
    /* A replay does not evaluate a read's expression, so what that posts comes from outside. */
    const evr_supplier *supplier = evr_supplier_so_far();
    const bool is_computed = evr_is_observed() && !evr_this_thread.reading &&
                             !(supplier && supplier->takes_posts_for_inputs());
    return send(bus, target, type, payload, site, "enqueue", is_computed);
}

/* Its type's plug-in was unloaded while it waited. */
static bool has_lost_payload(const evr_waiting *input)
{
    return input->topic->layout->has_code && !input->owns_payload;
}

static void admit(evr_bus *bus, evr_waiting *input)
{
    if (is_anonymous(input))
        awaited_posts_left--;
    if (input->kind == EVR_EVENT_POSTED && !is_posted(input)) {
        input->kind = EVR_EVENT_INPUT;
        input->posted_ticks = 0;
    }
    if (input->topic->is_replaced || has_lost_payload(input)) {
        evr_bus_fail(bus, EVR_ERROR_CONFLICT, input->site,
                     "cannot deliver an input: %s has changed since it was posted",
                     input->topic->layout->name);
        discard(&bus->inbox, input);
        return;
    }
    static const char action[] = "deliver an input";
    evr_topic *topic = input->topic;
    if (EVR_UNLIKELY(topic->is_stray) && !bus->closing)
        topic = evr_topic_find(bus, topic->type, action, input->site);
    const bool has_target =
        topic && (bus->closing || evr_check_source(bus, (evr_source){input->target}, action,
                                                   input->site) == EVR_OK);
    /* A recording has a posted event already, so that stays until its turn, and is cancelled. */
    if (!topic || (!has_target && !is_posted(input))) {
        discard(&bus->inbox, input);
        return;
    }
    input->topic = topic;
    evr_pending_add(bus, &bus->due, input);
    if (input->kind == EVR_EVENT_INPUT)
        evr_report_new_event(bus, input);
    else
        EVR_REPORT(.kind = EVR_RECORD_RECEIVE,
                   .names = {.bus = &bus->name,
                             .source = evr_name_of_source(evr_source_by_id(bus, input->target))},
                   .posting = {.with_bus = bus->closing, .slots = &input->slots});
}

/* Moves the posts to `taken`, except those for which a replay waits, if they are to stay. */
static void take_posts(evr_inbox *inbox, bool some_stay, evr_fifo *taken)
{
    evr_mutex_lock(&inbox->lock);
    evr_inbox_collect(inbox);
    if (!some_stay) {
        evr_fifo_join(taken, &inbox->queue);
        inbox->unsorted = &inbox->queue.first;
    }
    while (*inbox->unsorted) {
        if (stays(*inbox->unsorted))
            inbox->unsorted = &(*inbox->unsorted)->next;
        else
            evr_fifo_add(taken, evr_fifo_take(&inbox->queue, inbox->unsorted));
    }
    atomic_store_explicit(&inbox->has_queued, inbox->queue.first != NULL, memory_order_relaxed);
    evr_mutex_unlock(&inbox->lock);
}

/* Takes the early inputs out of `taken`. Once the replay is over, those that stand go before it. */
EVR_NOINLINE void sort_out_early(evr_inbox *inbox, evr_fifo *taken, bool is_supplied)
{
    for (evr_waiting **place = &taken->first; *place;) {
        if ((*place)->is_early)
            evr_early_inputs_keep(inbox, evr_fifo_take(taken, place));
        else
            place = &(*place)->next;
    }
    if (is_supplied)
        return;
    evr_fifo later;
    evr_fifo_reset(&later);
    evr_fifo_join(&later, taken);
    evr_early_inputs_settle(inbox, taken);
    for (evr_waiting *each = later.first; each; each = each->next)
        if (each->is_late)
            evr_early_inputs_check_late(inbox, each);
    evr_fifo_join(taken, &later);
}

static void admit_live(evr_bus *bus, bool is_supplied)
{
    const bool pairs = EVR_UNLIKELY(bus->inbox.early);
    const bool settles = pairs && !is_supplied && evr_early_inputs_exist(&bus->inbox);
    if (!evr_inbox_has_posts(&bus->inbox) && !settles)
        return;
    evr_fifo taken;
    evr_fifo_reset(&taken);
    take_posts(&bus->inbox, is_supplied, &taken);
    if (is_supplied || pairs)
        sort_out_early(&bus->inbox, &taken, is_supplied);
    while (taken.first) {
        evr_waiting *input = evr_fifo_take(&taken, &taken.first);
        if (is_supplied || (bus->closing && !is_posted(input)))
            discard(&bus->inbox, input);
        else
            admit(bus, input);
    }
}

uint32_t evr_inbox_stamp(evr_inbox *inbox)
{
    evr_mutex_lock(&inbox->lock);
    evr_inbox_collect(inbox);
    const uint32_t stamp = inbox->collections;
    evr_mutex_unlock(&inbox->lock);
    return stamp;
}

void evr_inbox_admit(evr_bus *bus)
{
    const evr_supplier *supplier = evr_current_supplier();
    admit_live(bus, supplier && supplier->supplies_inputs(&bus->name));
}

void evr_inbox_admit_last_posts(evr_bus *bus)
{
    const evr_supplier *supplier = evr_current_supplier();
    if (evr_is_observed())
        admit_live(bus, supplier && supplier->supplies_last_posts(&bus->name));
}

static uint64_t target_of(evr_name *source)
{
    return source ? evr_source_of(source)->id : 0;
}

evr_status evr_bus_inject(evr_name *bus_name, evr_type_info *type, evr_name *source,
                          const void *payload, const char *site)
{
    evr_bus *bus = evr_bus_of(bus_name);
    evr_waiting *input = create_input(bus, EVR_CONTAINER_OF(type, evr_topic, info),
                                      target_of(source), payload, site);
    if (!input)
        return EVR_ERROR_MEMORY;
    bus->inbox.come++;
    if (has_take_over())
        evr_early_inputs_count_injected(&bus->inbox, input);
    admit(bus, input);
    return EVR_OK;
}

#ifndef EVR_BARE

/* Waits until there is a post at `place`. The first wait sets the deadline. The caller holds the
 * lock. Only the owner takes posts, so `place` stays valid across a wait. */
static evr_waiting *wait_for_post(evr_inbox *inbox, evr_waiting *const *place, uint64_t timeout_ns,
                                  struct timespec *deadline)
{
    const uint64_t second_ns = 1000000000;
    if (!*place)
        evr_inbox_collect(inbox);
    if (*place || !timeout_ns)
        return *place;
    if (!deadline->tv_sec && !deadline->tv_nsec) {
        const uint64_t end_ns = evr_monotonic_ns() + timeout_ns;
        *deadline = (struct timespec){(time_t)(end_ns / second_ns), (long)(end_ns % second_ns)};
    }
    while (!*place && pthread_cond_timedwait(&inbox->posted, &inbox->lock, deadline) == 0)
        evr_inbox_collect(inbox);
    return *place;
}

static evr_post_choice show(const evr_bus *bus, evr_waiting *post, evr_post_chooser choose,
                            void *context)
{
    if (!stays(post) || has_lost_payload(post))
        return EVR_POST_PASS;
    const bool is_input = !is_posted(post);
    return choose(
        &(evr_post_info){.type = &post->topic->info,
                         .source = evr_name_of_source(evr_source_by_id(bus, post->target)),
                         .payload = evr_waiting_payload(post),
                         .site = post->site,
                         .slots = &post->slots,
                         .is_input = is_input,
                         .sender = is_input ? 0 : post->sender,
                         .stamp = post->posted_ticks},
        context);
}

bool evr_bus_find_post(evr_name *bus_name, evr_post_chooser choose, void *context,
                       uint64_t timeout_ns)
{
    evr_bus *bus = evr_bus_of(bus_name);
    evr_inbox *inbox = &bus->inbox;
    if (!timeout_ns && !evr_inbox_has_posts(inbox))
        return false;
    evr_post_choice choice = EVR_POST_PASS;
    struct timespec deadline = {0};
    evr_mutex_lock(&inbox->lock);
    evr_waiting *post, **place = &inbox->queue.first;
    while ((post = wait_for_post(inbox, place, timeout_ns, &deadline)) &&
           (choice = show(bus, post, choose, context)) == EVR_POST_PASS)
        place = &post->next;
    if (choice == EVR_POST_TAKE) {
        inbox->unsorted = inbox->unsorted == &post->next ? place : inbox->unsorted;
        evr_fifo_take(&inbox->queue, place);
    }
    evr_mutex_unlock(&inbox->lock);
    if (choice == EVR_POST_TAKE)
        admit(bus, post);
    return choice != EVR_POST_PASS;
}

#endif
