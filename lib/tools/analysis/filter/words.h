/* The words that a filter can have for a recording, for completing one that is being typed. */
#ifndef EVR_ANALYSIS_FILTER_WORDS_H
#define EVR_ANALYSIS_FILTER_WORDS_H

#include "store/recording.h"

/* Words are not escaped, last only for the call, and may come more than once. */
typedef struct evr_word_sink {
    void (*take)(void *context, const char *word);
    void *context;
} evr_word_sink;

void evr_filter_offer_keys(evr_word_sink sink);
void evr_filter_offer_fields(evr_recording *recording, evr_word_sink sink);

/* For a key or a field: the names or enumerators that it can be compared with. */
void evr_filter_offer_values(evr_recording *recording, const char *key, evr_word_sink sink);

#endif
