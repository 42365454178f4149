#include "capture/sparse.h"

#include "bus/thread.h"
#include "capture/frames.h"
#include "stream/hooks.h"

static int64_t read_once(const evr_sparse_poll *poll, const evr_call *call, int64_t value)
{
    evr_read read = {.form = EVR_FORM_POLL,
                     .name = poll->name,
                     .site = evr_call_site(call),
                     .kind = EVR_KIND_I64,
                     .result = &value};
    if (evr_read_begin(&read))
        evr_read_end(&read);
    return value;
}

static bool is_due(const evr_sparse_poll *poll, int64_t *value)
{
    const evr_supplier *supplier = evr_current_supplier();
    return supplier && supplier->peeks(poll->name, value);
}

int64_t evr_sparse_peek(const evr_sparse_poll *poll)
{
    int64_t value;
    return is_due(poll, &value) ? value : 0;
}

int64_t evr_sparse_read(evr_sparse_poll *poll, const evr_call *call, int64_t value)
{
    if (call->is_replayed && is_due(poll, &value))
        return read_once(poll, call, 0);
    /* A result belongs between two swaps, and those cannot be seen from here. */
    const bool stores_all = evr_this_thread.buses;
    if (poll->frame != evr_frames_ended() || stores_all)
        poll->idle_count = 0;
    poll->frame = evr_frames_ended();
    /* A replay counts too, in case it is taken over in this frame. */
    if (call->is_replayed || (!value && !stores_all)) {
        poll->idle_count++;
        return 0;
    }
    for (; poll->idle_count; poll->idle_count--)
        read_once(poll, call, 0);
    return read_once(poll, call, value);
}
