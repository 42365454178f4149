/* A fork shares a wakeup's files with the child, which could then take its parent's signals or move
 * its timer. So every wakeup is in one list, and the child replaces their files. */
#include "platform/wakeup.h"

#include "base/error.h"
#include "base/own_calls.h"
#include "platform/system.h"

static evr_mutex list_lock = EVR_MUTEX_INIT;
static evr_wakeup *list;

static void lock(void)
{
    evr_mutex_lock(&list_lock);
}

static void unlock(void)
{
    evr_mutex_unlock(&list_lock);
}

static void renew_in_child(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    for (evr_wakeup *wakeup = list; wakeup; wakeup = wakeup->next) {
        evr_wakeup_renew_in_child(wakeup);
        wakeup->holders = 0;
        evr_wakeup_signal(wakeup);
    }
    unlock();
}

static void follow_forks(void)
{
    evr_at_fork(lock, unlock, renew_in_child);
}

evr_wakeup *evr_wakeup_create(void)
{
    EVR_OWN_CALLS;
    static evr_once_flag once = EVR_ONCE_INIT;
    evr_once(&once, follow_forks);
    evr_wakeup *wakeup = evr_wakeup_open();
    if (!wakeup)
        return NULL;
    lock();
    wakeup->next = list;
    list = wakeup;
    unlock();
    return wakeup;
}

void evr_wakeup_destroy(evr_wakeup *wakeup)
{
    EVR_OWN_CALLS;
    if (!wakeup)
        return;
    EVR_KEEP_ERRNO;
    while (wakeup->holders)
        evr_yield();
    lock();
    evr_wakeup **place = &list;
    while (*place != wakeup)
        place = &(*place)->next;
    *place = wakeup->next;
    unlock();
    evr_wakeup_close(wakeup);
}

void evr_wakeup_hold(evr_wakeup *wakeup)
{
    wakeup->holders++;
}

void evr_wakeup_let_go(evr_wakeup *wakeup)
{
    wakeup->holders--;
}
