/* Running a program under record, replay or rerun, and finding out how that went.
 *
 * Each launch has a supervisor process that adopts whatever the program starts. So launches can run
 * side by side, the caller needs no SIGCHLD handler, and no process of a replay or rerun outlasts
 * the launch, even if the caller is killed. A program that is being recorded is never killed that
 * way. */
#ifndef EVR_CONTROL_LAUNCH_H
#define EVR_CONTROL_LAUNCH_H

#include "replay/channel.h"

typedef enum evr_standard_streams {
    /* Ours. The terminal is put back as it was when the launch finishes. */
    EVR_STREAMS_SHARED,
    EVR_STREAMS_STDERR, /* the same, but its stdout is our stderr */
    /* With these it cannot reach our terminal, and its stdin gives nothing. */
    EVR_STREAMS_CAPTURED, /* stdout and stderr go down one pipe to evr_launch_output */
    EVR_STREAMS_PTY,      /* likewise, through a pseudo-terminal */
    EVR_STREAMS_ERRORS,   /* only stderr goes to evr_launch_output, and stdout is discarded */
    EVR_STREAMS_DISCARDED
} evr_standard_streams;

/* How many checkpoints to take and to keep: see checkpoints.h. */
typedef struct evr_checkpoint_limits {
    uint64_t spacing_ns;    /* as in an evr_checkpoint_link */
    uint32_t work_per_cost; /* likewise */
    uint32_t count;
    uint64_t bytes;    /* of memory and disk, for all of them */
    uint64_t stall_ns; /* a resumed run may get nowhere for so long, beyond what was recorded */
} evr_checkpoint_limits;

/* Zero means the default. Everything is borrowed for the call. */
typedef struct evr_launch_options {
    char *const *program; /* ends with NULL; looked up in PATH */
    evr_request request;  /* its paths and shown_* are filled in from here */
    const char *replay_path;
    const char *record_path; /* should not exist yet */
    const char *keep_path;   /* for the request */
    const char *shown_path;  /* what reports call the recording; by default replay_path */
    const char *ignore;      /* for the request */
    double speed;
    evr_until until; /* where to pause first */
    uint64_t until_value;

    evr_standard_streams streams;
    uint16_t rows, columns;   /* of the pseudo-terminal; 24 by 80 by default */
    char *const *environment; /* NAME=VALUE settings to add; ends with NULL */
    const char *preload;      /* a library to load into it */
    char *const *debugger;    /* a command to put before the program; ends with NULL */
    double timeout_s;         /* for the whole run, which then counts as hung; none by default */
    bool writes_picture;      /* of a screen that differs: see picture_file.h */
    bool fixed_addresses;     /* without address randomisation, where the system allows that */
    /* With streams that are collected. Checkpoints last until the launch is destroyed. */
    const evr_checkpoint_limits *checkpoints;
} evr_launch_options;

typedef struct evr_outcome {
    evr_finding finding; /* of a replay or rerun; for a recording, only why it could not start */
    uint32_t attached;   /* how many programs did */
    int wait_status;     /* of the command itself, which may be a wrapper */
    bool stopped;        /* evr_launch_finish cut it short, and the finding is "unverifiable" */
    bool timed_out;      /* by `timeout_s` */
    uint64_t duration_ns;
    char recorded_path[PATH_MAX]; /* a finished recording, or empty if none was made */
    evr_error recovery;           /* why that recording could not be finished, or EVR_OK */
} evr_outcome;

typedef struct evr_launch evr_launch;

/* NULL if the program cannot be run: EVR_ERROR_NOT_FOUND if there is no such program. */
evr_launch *evr_launch_start(const evr_launch_options *options, evr_error *error);

/* Kills what still runs. */
void evr_launch_destroy(evr_launch *launch);

/* For the position, pausing and speed. It lasts until the launch is destroyed. */
evr_channel *evr_launch_channel(evr_launch *launch);

/* Collects output and looks for a hang, without blocking; call it several times a second. True once
 * the program has ended or hung. A program held at a divergence has done neither. */
bool evr_launch_poll(evr_launch *launch);

/* Whether evr_launch_poll found it hung. It is still running until the launch is finished. */
bool evr_launch_is_hung(const evr_launch *launch);

/* Sleeps until one of them has output or has ended, a signal arrives, or a few hundredths of a
 * second pass; a few tenths if they only record. NULL entries are skipped. */
void evr_launch_wait(evr_launch *const *launches, size_t count);

/* Kills what still runs, puts the terminal back, finishes any recording and gives the verdict. The
 * result lasts until the launch is destroyed, and a second call returns it again. */
const evr_outcome *evr_launch_finish(evr_launch *launch);

/* Polls to the end and finishes. It stops early once `interrupted`, if given, returns non-zero. */
const evr_outcome *evr_launch_await(evr_launch *launch, int (*interrupted)(void));

/* The program's raw output so far, of which only the last megabyte or so is kept. The caller may
 * clear it. */
evr_buffer *evr_launch_output(evr_launch *launch);

/* For a launch with checkpoints: the folder that has their files. */
const char *evr_launch_checkpoint_folder(const evr_launch *launch);

/* For a run that is resumed from one: opens a terminal like the launch's, or else a pipe at that
 * path, as evr_collector_open does, and fills in the tool's part of the link. */
struct evr_collector;
bool evr_launch_open_like(const evr_launch *launch, const char *pipe_path,
                          struct evr_collector *collector, evr_checkpoint_link *link);

/* Whether the program has left its run to a child. */
bool evr_launch_has_daemonised(const evr_launch *launch);

/* Remembers that the user interrupted the run, and passes the signal on unless the terminal has
 * already sent it to the program. */
void evr_launch_interrupt(evr_launch *launch, int signal_number, bool pass_on);

#endif
