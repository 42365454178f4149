/* The outside calls that a program made and nothing recorded: where each was, and never what it
 * gave. One entry stands for all the calls of one function at one site, about one subject. */
#ifndef EVR_STREAM_UNRECORDED_H
#define EVR_STREAM_UNRECORDED_H

#include "base/buffer.h"

#include <stdatomic.h>

/* Recordings store these numbers. Reports list the calls in this order. */
typedef enum evr_outside_kind {
    EVR_OUTSIDE_RANDOM = 1,
    EVR_OUTSIDE_PROCESS,
    EVR_OUTSIDE_CLOCK,
    EVR_OUTSIDE_INPUT,
    EVR_OUTSIDE_FILE,
    EVR_OUTSIDE_VARIABLE
} evr_outside_kind;

enum {
    EVR_UNRECORDED_MAX = 256
};

/* A subject that was too long has this in place of its start. */
#define EVR_SHORTENED "..."

/* No text is escaped. */
typedef struct evr_unrecorded_call {
    evr_outside_kind kind;
    bool is_on_other_thread;
    bool has_changed; /* the file's stamp is known to be another now */
    uint64_t stamp;   /* a file's, from evr_file_stamp; 0 if there is none */
    uint64_t id;      /* the same in each run of one build; it is not stored */
    char function[40];
    char subject[200]; /* a path, "stdin" or a variable's name; or empty */
    char site[400];    /* empty if it is not known */
} evr_unrecorded_call;

/* It lies in the channel, so the program may have written anywhere in it. */
typedef struct evr_unrecorded_table {
    _Atomic uint32_t claimed, finished; /* how many entries have been begun, and are whole */
    _Atomic uint32_t latest;            /* the entry of the logic thread's last call, plus 1 */
    atomic_bool is_partial;             /* some calls did not fit */
    atomic_bool is_whole[EVR_UNRECORDED_MAX];
    evr_unrecorded_call calls[EVR_UNRECORDED_MAX];
} evr_unrecorded_table;

/* Zero is empty. The calls are in the order in which each was first made. */
typedef struct evr_unrecorded_list {
    EVR_ARRAY(evr_unrecorded_call) calls;
    bool is_partial;
} evr_unrecorded_list;

/* For one that the program may have written over. */
evr_unrecorded_call evr_unrecorded_sound_copy(const evr_unrecorded_call *call);

/* Replaces the list's contents with a sound copy. It is partial if memory runs out. */
void evr_unrecorded_copy(evr_unrecorded_list *list, const evr_unrecorded_table *table);
void evr_unrecorded_free(evr_unrecorded_list *list);

/* Puts changed files first, and then each kind in turn. */
void evr_unrecorded_sort(evr_unrecorded_list *list);

/* Replaces its site with what users see. */
void evr_unrecorded_name_site(evr_unrecorded_call *call);

/* "time() at game.c:42 is not recorded", escaped. */
void evr_unrecorded_say(evr_buffer *out, const evr_unrecorded_call *call);

/* A line for each call, indented. Of many files that one site reads, only the first and the changed
 * ones are named. */
void evr_unrecorded_say_list(evr_buffer *out, const evr_unrecorded_list *list);

/* "clock" */
const char *evr_outside_kind_name(evr_outside_kind kind);

/* What `evr verify` does to a replay's unrecorded clocks, random sources and process ids. */
typedef enum evr_disturbance_kind {
    EVR_UNDISTURBED,
    EVR_DATE_SHIFTED, /* the date and time of day are later ones, in all threads */
    EVR_SOURCES_HELD  /* the logic thread's calls give the same in each run, but for those varied */
} evr_disturbance_kind;

#define EVR_VARY_ALL UINT64_MAX

typedef struct evr_disturbance {
    evr_disturbance_kind kind;
    uint64_t seed;       /* chooses the shift, or what a varied call gives */
    uint64_t varied;     /* a call's id, EVR_VARY_ALL, or 0 */
    int64_t held_unix_s; /* where the held date begins */
} evr_disturbance;

#endif
