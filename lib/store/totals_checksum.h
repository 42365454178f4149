/* One checksum over all of _summary, which is written when a recording is finished. */
#ifndef EVR_STORE_TOTALS_CHECKSUM_H
#define EVR_STORE_TOTALS_CHECKSUM_H

#include "store/database.h"

bool evr_totals_checksum_write(evr_database *database);
bool evr_totals_checksum_verify(evr_database *database);

#endif
