/* Replacing a recording with what the program now does on the same inputs. */
#ifndef EVR_TESTING_ACCEPT_H
#define EVR_TESTING_ACCEPT_H

#include "tools/analysis/changes/changes.h"
#include "tools/testing/test_case.h"

typedef struct evr_accept_options {
    evr_test_options test;
    bool force;      /* accept a run that tests less than the old one did */
    bool live_reads; /* let the program make for real the reads that the recording lacks */
    bool is_dry_run; /* do all but replace the file */
    uint64_t extra_frames;
} evr_accept_options;

/* Only EVR_ACCEPT_REPLACED changes the file, and not in a dry run. */
typedef enum evr_accept_outcome {
    EVR_ACCEPT_UNCHANGED,
    EVR_ACCEPT_REPLACED,
    EVR_ACCEPT_REFUSED, /* the program ran, but that would not make a good test */
    EVR_ACCEPT_ERROR    /* something could not be read, run or written, or it was interrupted */
} evr_accept_outcome;

typedef struct evr_accept_result {
    evr_accept_outcome outcome;
    evr_buffer details; /* what changed, or why it was refused: escaped and indented lines */
    bool has_changes;   /* it got as far as a new recording */
    evr_changes changes;
    evr_finding replayed;  /* the verdict on the old recording; zero if it was not replayed */
    evr_error write_error; /* why the new file could not be written, or EVR_OK */
} evr_accept_result;

/* Fills in `result`, which the caller frees. */
void evr_accept(const char *path, const evr_accept_options *options, evr_accept_result *result);
void evr_accept_result_free(evr_accept_result *result);

#endif
