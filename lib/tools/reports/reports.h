/* What the commands that inspect a recording print. Most reports have two forms: text for people,
 * and JSON, which a file in schemas/ describes.
 *
 * All arguments are borrowed. A report that meets damage prints what it can, and leaves the cause
 * in evr_recording_error. Running out of memory and write errors are left in the page. */
#ifndef EVR_REPORTS_REPORTS_H
#define EVR_REPORTS_REPORTS_H

#include "tools/analysis/diff/diff.h"
#include "tools/analysis/filter/filter.h"
#include "tools/analysis/lint/lint.h"
#include "tools/analysis/query.h"
#include "tools/analysis/stats/stats.h"
#include "tools/formats/page.h"

enum {
    EVR_REPORT_PAYLOAD_LIMIT = 160 /* bytes of a payload's text on one line */
};

void evr_report_info(evr_page *page, evr_recording *recording, bool as_json);

void evr_report_lint(evr_page *page, evr_recording *recording, const evr_lint_findings *findings,
                     bool as_json);

/* A handler that slowed down by more than `max_slowdown`, which may be infinite, is marked. */
void evr_report_diff(evr_page *page, evr_recording *recordings[2], evr_diff *diff,
                     double max_slowdown, bool as_json);

/* Each reads the query's rows as it prints them. A failure is left in evr_query_error. */
void evr_report_query_table(evr_page *page, evr_query *query);
void evr_report_query_csv(evr_page *page, evr_query *query);
void evr_report_query_json(evr_page *page, evr_query *query);

typedef struct evr_stats_request {
    size_t top; /* the most rows in a table */
    bool filtered;
    bool histograms; /* for every handler and type */
    bool as_json;
} evr_stats_request;

void evr_report_stats(evr_page *page, evr_recording *recording, const evr_stats *stats,
                      const evr_stats_request *request);

typedef struct evr_why_request {
    uint64_t event;
    const char *handler; /* say why this one did not run; or NULL */
    uint64_t hops;       /* the most causes to follow back */
    bool shows_every_hop;
    uint32_t depth;   /* of effects to follow */
    uint64_t effects; /* the most to show */
    bool as_json;
} evr_why_request;

/* Fails, having printed nothing, if there is no such event or handler. */
bool evr_report_why(evr_page *page, evr_recording *recording, const evr_why_request *request,
                    evr_error *error);

typedef struct evr_dump_request {
    evr_filter *filter;
    evr_monitor monitor;
    uint64_t first_frame;
    size_t payload_limit; /* 0 is no limit */
    bool is_brief;
    bool shows_sites;
    bool as_json;
    /* If set, a live recording is followed. It sleeps a little, and returns false to stop. */
    bool (*wait)(void);
} evr_dump_request;

/* Returns whether it showed any frame or record. */
bool evr_report_dump(evr_page *page, evr_recording *recording, const evr_dump_request *request);

#endif
