/* The two forms in which `evr stats` prints to stdout. */
#ifndef EVR_CLI_STATS_REPORT_H
#define EVR_CLI_STATS_REPORT_H

#include "tools/analysis/stats/stats.h"

enum {
    EVR_REPORT_BINS = 12
};

typedef struct evr_stats_report {
    evr_recording *recording;
    const evr_stats *stats;
    size_t top; /* the most rows in a table */
    bool filtered;
    bool histograms; /* for every handler and type */
} evr_stats_report;

/* Returns the exit status. */
int evr_stats_print_text(const evr_stats_report *report);
void evr_stats_print_json(const evr_stats_report *report);

#endif
