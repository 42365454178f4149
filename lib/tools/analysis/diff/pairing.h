#ifndef EVR_ANALYSIS_DIFF_PAIRING_H
#define EVR_ANALYSIS_DIFF_PAIRING_H

#include "tools/analysis/diff/listing.h"

/* Adds the lines and hunks to a listing that has its `matching`. False if it was cut short. */
bool evr_listing_pair_records(evr_listing *listing, size_t lines_max);

#endif
