/* Choosing the check that has the field which the user named. */
#ifndef EVR_BLAME_CHOICE_H
#define EVR_BLAME_CHOICE_H

#include "blame/log.h"
#include "stream/record.h"

/* The field's path within that check; NULL unless the check may have it. */
const char *evr_path_in_check(const evr_blame_log *log, const evr_record *check,
                              bool *is_qualified);

/* For a check that has the field, with any problem that was found there. False if it is not the one
 * to follow, or cannot be followed. */
bool evr_choose_check(evr_blame_log *log, const evr_record *check, bool is_qualified,
                      evr_blame_problem problem);

#endif
