/* The two ways of recording. Each is an evr_observer. */
#ifndef EVR_RECORD_OBSERVERS_H
#define EVR_RECORD_OBSERVERS_H

#include "stream/record.h"

void evr_observe_full(evr_record *record);
void evr_observe_lean(evr_record *record);

#endif
