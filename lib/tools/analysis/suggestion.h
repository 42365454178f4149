/* What to tell someone who asked for a name that is not there. */
#ifndef EVR_ANALYSIS_SUGGESTION_H
#define EVR_ANALYSIS_SUGGESTION_H

#include "base/nearest.h"

enum {
    EVR_SUGGESTION_LISTED = 12
};

/* Start with {.nearest.wanted = text}, then offer every real name. Names are borrowed. */
typedef struct evr_suggestion {
    evr_nearest nearest;
    const char *listed[EVR_SUGGESTION_LISTED];
    size_t listed_count;
    bool has_more;
} evr_suggestion;

void evr_suggestion_offer(evr_suggestion *suggestion, const char *name);

/* Fails with `no NOUN "wanted"`, then the near names, or else the first few that there are. */
bool evr_suggestion_fail(const evr_suggestion *suggestion, const char *noun, evr_error *error);

#endif
