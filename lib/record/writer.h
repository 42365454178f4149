/* The thread that owns a recording's files, and moves records from the ring into the database. */
#ifndef EVR_RECORD_WRITER_H
#define EVR_RECORD_WRITER_H

#include "platform/service.h"
#include "record/watch.h"
#include "store/paths.h"
#include "store/ring/ring.h"

#include <semaphore.h>

typedef struct evr_writer {
    /* Set before the start. */
    evr_path path; /* absolute, since the program may change its directory */
    const evr_setup *setup;
    uint64_t ring_bytes;
    uint64_t max_bytes;
    uint64_t stall_ns;
    evr_watch watch;

    /* For the program's threads to read. */
    evr_ring ring;
    _Atomic uint64_t tails[EVR_LANES]; /* everything before these is committed */
    _Atomic uint32_t truncation;       /* once set, nothing more will be saved */
    evr_error error;                   /* more about a truncation, valid once it is set */

    evr_service service;
    sem_t wake, released, reported;
    atomic_bool is_waited_for, must_finish, has_finished;
    _Atomic uint64_t rounds;
} evr_writer;

/* Returns once the file exists and the ring can be written. */
bool evr_writer_start(evr_writer *writer, evr_error *error);

/* Sleeps until a lane's tail reaches `tail`. False if the writer has given up, or stalls. */
bool evr_writer_wait_for_tail(evr_writer *writer, size_t lane, uint64_t tail);

/* Has the writer save what is in the ring and close the file. False if it stalls, and is then left
 * running: recovery can still finish the file. */
bool evr_writer_finish(evr_writer *writer, evr_ending ending);

#endif
