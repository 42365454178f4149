/* The writer: the process that moves records from the ring into the database. This is the program's
 * side of it. */
#ifndef EVR_RECORD_WRITER_H
#define EVR_RECORD_WRITER_H

#include "platform/service.h"
#include "platform/shared.h"
#include "platform/succession.h"
#include "record/watch.h"
#include "store/paths.h"
#include "store/ring/ring.h"

enum {
    /* The empty tables take about half of this. */
    EVR_SIZE_LIMIT_MIN_BYTES = 512 << 10
};

/* What the two processes share, besides the ring. */
typedef struct evr_writer_link {
    evr_bell to_writer, to_program;

    /* The program sets these. */
    _Atomic uint64_t waited_ticks;
    atomic_bool is_waited_for, must_finish, is_detaching, has_detached;

    /* And the writer these. */
    _Atomic uint64_t tails[EVR_LANES]; /* everything before these is committed */
    _Atomic uint64_t rounds;
    _Atomic uint32_t truncation; /* once set, nothing more will be saved */
    evr_error error;             /* more about a truncation, valid once it is set */
    atomic_bool has_begun, has_finished;
    atomic_bool is_asleep;     /* whoever clears this must ring */
    atomic_bool is_locked_out; /* another client has the file's write lock */
    atomic_bool wants_ring;    /* to empty its file, which the program must then stop using */
} evr_writer_link;

typedef struct evr_writer {
    /* Set before the start. */
    evr_path path; /* absolute, since the program may change its directory */
    const evr_setup *setup;
    const evr_succession *succession;
    uint64_t ring_bytes;
    uint64_t max_bytes;
    uint64_t stall_ns;
    bool keeps_last;
    bool is_warm;
    evr_watch watch;
    const struct evr_unrecorded_table *unrecorded;

    evr_ring ring;
    evr_writer_link *link;
    void *life_sign; /* see evr_ring_hold */
    evr_service service;
} evr_writer;

/* Returns once the file exists and the ring can be written. */
bool evr_writer_start(evr_writer *writer, evr_error *error);

/* Lets go of the ring's file if the writer has asked for it. */
void evr_writer_heed(evr_writer *writer);

/* As evr_ring_add_lane. */
bool evr_writer_add_lane(evr_writer *writer);

/* Wakes the writer if it is asleep. */
void evr_writer_rouse(evr_writer *writer);

/* Sleeps until a lane's tail reaches `tail`. False if the writer has given up, died, or stalls. */
bool evr_writer_wait_for_tail(evr_writer *writer, size_t lane, uint64_t tail);

/* Has the writer save what is in the ring and close the file. False if it has died or stalls:
 * recovery can still finish the file. */
bool evr_writer_finish(evr_writer *writer, evr_ending ending);

/* After a finish that succeeded, once no thread uses the ring. */
void evr_writer_release(evr_writer *writer);

#endif
