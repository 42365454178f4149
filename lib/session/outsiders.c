#include "session/outsiders.h"

#include "platform/identity.h"
#include "stream/hooks.h"

static evr_channel *parent;
static evr_run_flag flag_to_set;

static void observe(evr_record *record)
{
    if (evr_record_has_payload(record)) {
        parent->flags |= flag_to_set;
        evr_hooks = NULL;
    }
}

static void set_flag_when_used(evr_channel *channel, evr_run_flag flag)
{
    static const evr_hook_table hooks = {.observer = observe,
                                         .event = observe,
                                         .deliver = observe,
                                         .call = observe,
                                         .delivery_end = observe};
    parent = channel;
    flag_to_set = flag;
    evr_hooks = &hooks;
}

void evr_become_outsider(evr_channel *channel)
{
    set_flag_when_used(channel, EVR_UNRECORDED_CHILD);
}

void evr_stand_by_for_other_copy(evr_channel *channel)
{
    evr_this_copy.stands_by = true;
    set_flag_when_used(channel, EVR_UNRECORDED_COPY);
}

void evr_look_for_other_copy(evr_channel *channel)
{
    evr_this_copy.session_flags = &channel->flags;
    if (evr_identity_other_copy())
        channel->flags |= EVR_UNRECORDED_COPY;
}

bool evr_tell_other_copy(void)
{
    const evr_library_copy *other = evr_identity_other_copy();
    _Atomic uint32_t *flags = other ? other->session_flags : NULL;
    if (flags)
        *flags |= EVR_UNRECORDED_COPY;
    return flags;
}
