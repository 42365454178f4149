/* Process and thread ids. A replayed program knows itself and its children by their recorded ids,
 * which by now may be a stranger's. Any thread may call these, and so may a forked child. */
#ifndef EVR_CAPTURE_IDS_H
#define EVR_CAPTURE_IDS_H

#include "capture/call.h"

#include <sys/types.h>

void evr_ids_begin(bool is_replay);

/* This process, whose one thread is the caller, takes the place of those. */
void evr_ids_follow_copy(pid_t old_process, pid_t old_thread);

/* Whether the program may hold recorded ids. */
bool evr_ids_are_recorded(void);

/* Reads an id that the system has just given. A replay pairs the recorded one with it. */
pid_t evr_id_read(const evr_call *call, const char *name, pid_t live);

/* For just before a captured fork, and just after it in the parent. The second gives what fork is
 * to return. Neither makes a record; the next captured call does, by evr_ids_catch_up. */
pid_t evr_id_of_next_child(const evr_call *call);
pid_t evr_id_add_child(const evr_call *call, pid_t recorded, pid_t live);
void evr_ids_catch_up(const evr_call *call);

/* What the program knows a live id as. */
pid_t evr_id_shown(pid_t live);

/* What an id of the program's stands for. One that is negated, for a group, stays so. In a replay,
 * any but the process's own and its children's gives EVR_NO_PROCESS. */
pid_t evr_id_live(pid_t shown);

enum {
    EVR_NO_PROCESS = INT32_MAX /* more than any system gives out */
};

/* It is safe in a signal handler. */
bool evr_is_child(pid_t live);

#endif
