#include "session/take_over.h"

#include "bus/session_access.h"
#include "bus/sides.h"
#include "capture/going_live.h"
#include "replay/observer.h"
#include "scopes/nesting.h"

#include <inttypes.h>
#include <stdio.h>

static evr_channel *_Atomic live_channel;

/* A table never changes while a thread may be using it, so each recorder has its own. */
typedef struct live_table {
    evr_hook_table hooks;
    const evr_hook_table *recorder;
} live_table;

static live_table tables[3];
static const evr_hook_table *_Atomic live_recorder;

static void observe(evr_record *record)
{
    const evr_hook_table *recorder = live_recorder;
    if (record->kind == EVR_RECORD_FRAME && evr_this_thread.logic_of == evr_session_number)
        live_channel->progress.frame++;
    recorder->observer(record);
}

/* A thread's clocks go on only if it is known to be in a stream. */
static void only_join(evr_record *record)
{
    if (evr_this_thread.logic_of != evr_session_number)
        evr_side_join_for(record);
}

static const evr_hook_table *table_for(const evr_hook_table *recorder)
{
    live_table *table = tables;
    while (table->recorder && table->recorder != recorder)
        table++;
    if (!table->recorder) {
        *table = (live_table){*recorder, recorder};
        table->hooks.observer = observe;
        table->hooks.announce = NULL;
        table->hooks.former_supplier = &evr_replay_supplier;
    }
    return &table->hooks;
}

void evr_session_go_live(const evr_session_options *options, const evr_hook_table *recorder,
                         int64_t time_ns)
{
    static const evr_hook_table unrecorded = {.observer = only_join,
                                              .event = only_join,
                                              .deliver = only_join,
                                              .call = only_join,
                                              .delivery_end = only_join};
    evr_channel *channel = options->channel;
    live_channel = channel;
    live_recorder = recorder ? recorder : &unrecorded;
    evr_nesting_replace_hooks(table_for(live_recorder));
    evr_thread_refresh_loops();

    evr_take_over wanted = {.time_ns = time_ns,
                            .lost = channel->take_over.lost,
                            .lost_room = sizeof channel->take_over.lost,
                            .warn = options->warn};
    snprintf(wanted.notice, sizeof wanted.notice,
             "taken over in frame %" PRIu64 "; the program is live", channel->take_over.frame);
    evr_capture_take_over(&wanted);
}
