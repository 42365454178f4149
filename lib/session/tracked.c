/* Tracked state: structs that are checked at the end of each frame.
 *
 * The process has one list, which outlasts sessions. Only an entry's owner, the thread that tracked
 * it, reads the struct, but any thread may stop the tracking. A check can wait for other threads in
 * a replay, so it is made without the lock. Its entry is marked meanwhile, and another thread that
 * is about to free the struct waits for the mark to go.
 *
 * A struct whose thread ends no frame and makes no swap is never checked. A verdict may come at any
 * moment, so the replay's list of those is kept current. */
#include "session/tracked.h"

#include "base/own_calls.h"
#include "blame/follow.h"
#include "bus/failure.h"
#include "bus/tracking.h"
#include "evr/reads.h"
#include "replay/replayer.h"
#include "replay/text.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct tracked {
    evr_link link;
    const evr_thread *owner; /* NULL while the logic's role is being handed over */
    const evr_type *type;
    const void *object;
    const char *site;
    bool was_checked; /* in this session */
    bool is_being_checked;
    bool is_dropped; /* by its owner, from inside its check */
    char name[];
} tracked;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t checked;
    evr_link *entries;           /* oldest first */
    char missed[EVR_GAP_DETAIL]; /* the names of those that have gone unchecked in this session */
    pthread_key_t thread_end;
    bool has_thread_end;
} all = {.lock = PTHREAD_MUTEX_INITIALIZER, .checked = PTHREAD_COND_INITIALIZER};

static void lock(void)
{
    pthread_mutex_lock(&all.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&all.lock);
}

static tracked *entry_of(evr_link *link)
{
    return EVR_CONTAINER_OF(link, tracked, link);
}

static bool is_mine(const tracked *entry)
{
    return entry->owner == &evr_this_thread;
}

static void list_unchecked(void)
{
    if (!evr_supplier_so_far())
        return;
    char list[EVR_GAP_DETAIL];
    memcpy(list, all.missed, sizeof list);
    EVR_EACH_LINK (link, all.entries)
        if (!entry_of(link)->was_checked)
            EVR_LIST_NAME(list, entry_of(link)->name);
    evr_replayer_list_unchecked(list);
}

static void remove_entry(tracked *entry)
{
    if (!entry->was_checked && evr_is_observed())
        EVR_LIST_NAME(all.missed, entry->name);
    evr_link_remove(&all.entries, &entry->link);
    free(entry);
}

/* Once it returns, no other thread is reading the struct of an entry that `is_chosen`. */
static void drop(bool (*is_chosen)(const tracked *, const void *), const void *context)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    lock();
    for (evr_link *link = all.entries; link;) {
        tracked *entry = entry_of(link);
        link = evr_link_next(all.entries, link);
        if (!is_chosen(entry, context))
            continue;
        if (!entry->is_being_checked) {
            remove_entry(entry);
        } else if (is_mine(entry)) {
            entry->is_dropped = true;
        } else {
            entry->is_dropped = true;
            pthread_cond_wait(&all.checked, &all.lock);
            link = all.entries;
        }
    }
    unlock();
}

static bool is_at(const tracked *entry, const void *object)
{
    return entry->object == object;
}

static bool is_in_module(const tracked *entry, const void *context)
{
    const evr_module module = *(const evr_module *)context;
    return evr_module_holds(module, (uintptr_t)entry->type) ||
           evr_module_holds(module, (uintptr_t)entry->object) ||
           evr_module_holds(module, (uintptr_t)entry->site);
}

static void drop_module(evr_module module)
{
    drop(is_in_module, &module);
}

/* The owners are gone, so their marks mean nothing. */
static void remove_by_owner(bool mine)
{
    for (evr_link *link = all.entries; link;) {
        tracked *entry = entry_of(link);
        link = evr_link_next(all.entries, link);
        if (entry->owner && is_mine(entry) == mine)
            remove_entry(entry);
    }
}

static void end_thread(void *unused)
{
    (void)unused;
    lock();
    remove_by_owner(true);
    pthread_cond_broadcast(&all.checked);
    unlock();
}

static void after_fork_in_child(void)
{
    remove_by_owner(false);
    all.checked = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    unlock();
}

/* Before they are made, since one of them may bring the verdict. */
static void note_checks(void)
{
    bool has_news = false;
    EVR_EACH_LINK (link, all.entries) {
        tracked *entry = entry_of(link);
        has_news |= is_mine(entry) && !entry->was_checked;
        entry->was_checked |= is_mine(entry);
    }
    if (has_news)
        list_unchecked();
}

static void check_mine(void)
{
    /* Which thread runs a job is left to chance. */
    if (evr_this_thread.jobs)
        return;
    EVR_KEEP_ERRNO;
    lock();
    note_checks();
    for (evr_link *link = all.entries; link;) {
        tracked *entry = entry_of(link);
        if (is_mine(entry) && !entry->is_dropped) {
            entry->is_being_checked = true;
            unlock();
            evr_check_struct(entry->name, entry->type, entry->object, entry->site);
            lock();
            entry->is_being_checked = false;
        }
        link = evr_link_next(all.entries, link);
        if (is_mine(entry) && entry->is_dropped) {
            remove_entry(entry);
            pthread_cond_broadcast(&all.checked);
        }
    }
    unlock();
}

static size_t count_mine(void)
{
    size_t count = 0;
    lock();
    EVR_EACH_LINK (link, all.entries)
        count += is_mine(entry_of(link));
    unlock();
    return count;
}

static void prepare_process(void)
{
    static const evr_tracking_hooks hooks = {check_mine, count_mine, drop_module};
    all.has_thread_end = pthread_key_create(&all.thread_end, end_thread) == 0;
    pthread_atfork(lock, unlock, after_fork_in_child);
    evr_tracking = &hooks;
}

/* A later thread may get this one's address, and must not inherit its entries. */
static bool watch_for_thread_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    return all.has_thread_end && pthread_setspecific(all.thread_end, &all) == 0;
}

static tracked *find_mine(const char *name)
{
    EVR_EACH_LINK (link, all.entries) {
        tracked *entry = entry_of(link);
        if (is_mine(entry) && !entry->is_dropped && strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

static tracked *add_mine(const char *name)
{
    const size_t size = strlen(name) + 1;
    tracked *entry = calloc(1, sizeof *entry + size);
    if (!entry)
        return NULL;
    entry->owner = &evr_this_thread;
    memcpy(entry->name, name, size);
    evr_link_add(&all.entries, &entry->link);
    list_unchecked();
    return entry;
}

evr_status evr_track_struct(const char *name, const evr_type *type, const void *object,
                            const char *site)
{
    static const char action[] = "track a struct";
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    const evr_status status = evr_check_name(NULL, name, action, site);
    if (status != EVR_OK)
        return status;
    if (!type || !object)
        return EVR_REFUSE(NULL, EVR_ERROR_ARGUMENT, site, "cannot %s: it or its type is NULL",
                          action);
    if (evr_this_thread.reading)
        return EVR_REFUSE(NULL, EVR_ERROR_IN_READ, site,
                          "cannot %s inside a read's expression, which replay does not evaluate",
                          action);
    if (evr_this_thread.jobs)
        return EVR_REFUSE(NULL, EVR_ERROR_STATE, site,
                          "cannot %s inside a job, which has no frames; use EVR_CHECK_STRUCT",
                          action);
    if (!watch_for_thread_end())
        return EVR_REFUSE_MEMORY(NULL, site, action);
    lock();
    tracked *entry = find_mine(name);
    if (!entry)
        entry = add_mine(name);
    if (entry) {
        entry->type = type;
        entry->object = object;
        entry->site = site;
    }
    unlock();
    return entry ? EVR_OK : EVR_REFUSE_MEMORY(NULL, site, action);
}

void evr_untrack(const void *object)
{
    if (evr_tracking)
        drop(is_at, object);
    evr_blame_forget(object);
}

void evr_tracked_begin_session(void)
{
    if (!evr_tracking)
        return;
    lock();
    *all.missed = '\0';
    EVR_EACH_LINK (link, all.entries)
        entry_of(link)->was_checked = false;
    list_unchecked();
    unlock();
}

static void change_owner(const evr_thread *from, const evr_thread *to)
{
    if (!evr_tracking || !watch_for_thread_end())
        return;
    lock();
    EVR_EACH_LINK (link, all.entries) {
        if (entry_of(link)->owner == from)
            entry_of(link)->owner = to;
    }
    unlock();
}

void evr_tracked_release(void)
{
    change_owner(&evr_this_thread, NULL);
}

void evr_tracked_adopt(void)
{
    change_owner(NULL, &evr_this_thread);
}
