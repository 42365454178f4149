/* The reader's index of THREAD and JOB marks, which answers store/threads.h. */
#ifndef EVR_STORE_ROWS_READ_THREAD_INDEX_H
#define EVR_STORE_ROWS_READ_THREAD_INDEX_H

#include "base/map.h"
#include "store/rows.h"

/* A mark's place, in the three terms by which it is looked up. Each only grows on one thread. */
typedef enum evr_edge_term {
    EVR_BY_MARK,
    EVR_BY_EVENT, /* the first event after it */
    EVR_BY_TIME,
    EVR_EDGE_TERMS
} evr_edge_term;

typedef struct evr_indexed_edge {
    uint64_t place[EVR_EDGE_TERMS];
    uint64_t value; /* from there on: the thread's name, or its innermost job's index plus 1 */
} evr_indexed_edge;

typedef EVR_ARRAY(evr_indexed_edge) evr_indexed_edges;

/* The marks of one kind that have been read. */
typedef struct evr_edge_table {
    EVR_ARRAY(evr_indexed_edges) threads;
    evr_map by_thread; /* an index in `threads`, plus 1 */
    uint64_t last_mark, last_event;
} evr_edge_table;

typedef struct evr_indexed_job {
    uint64_t id, key;
    uint64_t outer;  /* an index plus 1, or 0 */
    int64_t time_ns; /* its start; once it has finished, its duration */
    evr_name_id name;
    bool finished;
} evr_indexed_job;

/* Zero is empty. */
typedef struct evr_thread_index {
    evr_edge_table names, job_edges;
    EVR_ARRAY(evr_indexed_job) jobs;
} evr_thread_index;

void evr_thread_index_free(evr_thread_index *index);

#endif
