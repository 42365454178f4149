#include "capture/ids.h"

#include "base/own_calls.h"
#include "bus/thread.h"
#include "capture/sites.h"
#include "stream/hooks.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAIRS_MAX = 4096,
    /* The first pairs, with the process's own among them, never make way for later children. */
    PAIRS_KEPT = 64
};

static const char child_read[] = "forked child";

static struct {
    _Atomic pid_t replay; /* the process, or 0 */
    struct {
        _Atomic pid_t shown, live;
    } pairs[PAIRS_MAX];
    _Atomic size_t count;
    size_t next;
    pid_t unread_child; /* only the logic thread's */
} ids;

void evr_ids_begin(bool is_replay)
{
    ids.replay = is_replay ? getpid() : 0;
    ids.count = ids.next = 0;
    ids.unread_child = 0;
}

void evr_ids_follow_copy(pid_t old_process, pid_t old_thread)
{
    ids.replay = getpid();
    for (size_t i = 0; i < ids.count; i++)
        if (ids.pairs[i].live == old_process || ids.pairs[i].live == old_thread)
            ids.pairs[i].live = ids.replay;
}

bool evr_ids_are_recorded(void)
{
    return ids.replay;
}

static void add_pair(pid_t shown, pid_t live)
{
    size_t at = 0;
    while (at < ids.count && ids.pairs[at].shown != shown)
        at++;
    if (at == ids.count) {
        at = ids.next;
        ids.next = at + 1 < PAIRS_MAX ? at + 1 : PAIRS_KEPT;
    }
    ids.pairs[at].live = live;
    ids.pairs[at].shown = shown;
    ids.count += at == ids.count;
}

static pid_t read_id(const evr_call *call, evr_read_form form, const char *name, pid_t id)
{
    evr_read read = {.form = form,
                     .name = name,
                     .site = evr_site_of_caller(call->caller),
                     .kind = EVR_KIND_I32,
                     .result = &id};
    if (evr_read_begin(&read))
        evr_read_end(&read);
    return id;
}

static pid_t pair(const evr_call *call, pid_t shown, pid_t live)
{
    if (!call->is_replayed || shown <= 0 || live <= 0)
        return shown;
    /* A daemon's child may have taken the replay over. */
    ids.replay = getpid();
    add_pair(shown, live);
    return shown;
}

pid_t evr_id_read(const evr_call *call, const char *name, pid_t live)
{
    if (!call->is_captured)
        return evr_id_shown(live);
    /* After a take-over, the program keeps the ids that it has been told. */
    return pair(call, read_id(call, EVR_FORM_VALUE, name, evr_id_shown(live)), live);
}

/* A program with marks may end the frame before its next call. */
static bool may_read_later(void)
{
    return !evr_this_thread.buses && !evr_this_thread.frames;
}

pid_t evr_id_of_next_child(const evr_call *call)
{
    int64_t id;
    return call->is_replayed && evr_current_supplier()->peeks(child_read, &id) ? (pid_t)id : 0;
}

pid_t evr_id_add_child(const evr_call *call, pid_t recorded, pid_t live)
{
    if (!call->is_replayed || recorded)
        ids.unread_child = call->is_replayed ? recorded : live;
    if (!may_read_later())
        evr_ids_catch_up(call);
    return recorded > 0 && live > 0 ? pair(call, recorded, live) : live;
}

void evr_ids_catch_up(const evr_call *call)
{
    if (ids.unread_child)
        read_id(call, EVR_FORM_POLL, child_read, ids.unread_child);
    ids.unread_child = 0;
}

pid_t evr_id_shown(pid_t live)
{
    for (size_t i = ids.count; i-- > 0;)
        if (ids.pairs[i].live == live)
            return ids.pairs[i].shown;
    return live;
}

bool evr_is_child(pid_t live)
{
    EVR_KEEP_ERRNO;
    EVR_OWN_CALLS;
    return live > 0 && waitid(P_PID, (id_t)live, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* A child that has been reaped no longer is. */
static bool is_ours(pid_t live)
{
    EVR_KEEP_ERRNO;
    EVR_OWN_CALLS;
    return live == ids.replay || tgkill(getpid(), live, 0) == 0 || evr_is_child(live);
}

static pid_t find_live(pid_t shown)
{
    pid_t live = shown;
    for (size_t i = 0; i < ids.count; i++)
        if (ids.pairs[i].shown == shown)
            live = ids.pairs[i].live;
    return is_ours(live) ? live : EVR_NO_PROCESS;
}

pid_t evr_id_live(pid_t shown)
{
    if (!ids.replay || shown == 0 || shown == -1 || shown == INT32_MIN)
        return shown;
    return shown < 0 ? -find_live(-shown) : find_live(shown);
}
