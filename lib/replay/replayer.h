/* The observer that replays a recording. A process has at most one at a time. */
#ifndef EVR_REPLAY_REPLAYER_H
#define EVR_REPLAY_REPLAYER_H

#include "bus/thread.h"
#include "replay/ending.h"
#include "stream/hooks.h"

#include <sys/stat.h>

typedef struct evr_replayer_options {
    evr_channel *channel; /* has the request, and gets the verdict; it must outlive the replayer */
    uint32_t session;     /* the thread whose logic_of is this number is replayed */
    bool in_process;      /* evr_replayer_halt will mark the end, and the process goes on */
    bool may_run_on;      /* a little past a divergence, since a crash there would not lose it */

    /* Told of the verdict, inside the hook that reached it, but after a recorder has been given
     * the record that diverged. If it returns, the program runs on with
     * its inputs and reads supplied and nothing compared. */
    void (*concluded)(void);
    /* Likewise for a hang, on the replayer's own thread. NULL if the caller has nothing to do then.
     */
    void (*hung)(void);
    /* Told on the logic thread, inside a hook, that the program is to be live from here. `time_ns`
     * is the recording's time there. */
    void (*taken_over)(int64_t time_ns);

    /* If the replay is recorded: told how long a handler has just been kept waiting. */
    void (*discount)(uint64_t ticks);
    /* And this moves the recording's clock on, unless it is past that time. */
    void (*catch_up)(int64_t time_ns);
    /* And this is the recorder's `skips_swap`. */
    bool (*counts_idle_swap)(evr_name *bus, evr_bus_work work);
    /* For checkpoints: a copy of the process has got its own copy of a file, and one is about to
     * run on. Only the second may allocate. */
    void (*copied_file)(const struct stat *old, const struct stat *copy);
    void (*resumed)(pid_t old_process, pid_t old_thread);
} evr_replayer_options;

/* On the logic thread. The caller then installs the hooks in replay/observer.h. */
bool evr_replayer_start(const evr_replayer_options *options, evr_error *error);

/* Before that: has the replayer pass every record on to a recorder. */
void evr_replayer_record_with(evr_observer recorder);

/* Once effects are held, and before the hooks are installed: a place for a checkpoint. */
void evr_replayer_pass_start(void);

/* Once all is ready for the program: a replay may be taken over from its very start. */
void evr_replayer_begin(void);

/* From any thread that is about to exit with this status. It waits while the recording says that
 * another thread has something to do first. */
void evr_replayer_before_exit(int status);

/* From any thread: puts the verdict in the channel, unless there is one. */
void evr_replayer_halt(evr_halt halt);

/* A replay that must act on a hang has a thread for that. Starting it is a step of its own, so that
 * it comes under the same restrictions as the program's threads, and so that a fork can repeat it.
 */
bool evr_replayer_needs_thread(void);
void evr_replayer_start_thread(void);

/* On the logic thread, once the observer is gone. Hooks that other threads are in stay safe. */
void evr_replayer_stop(void);

/* From one thread at a time: replaces the list of the gap `tracked`, if there is a replay. */
void evr_replayer_list_unchecked(const char list[EVR_GAP_DETAIL]);

/* The calling thread has become the logic thread. */
void evr_replayer_adopt_logic(void);

/* On the logic thread: see evr_replay_is_over and evr_replay_drive. */
bool evr_replayer_is_over(void);
evr_status evr_replayer_drive(struct evr_bus *bus);

#endif
