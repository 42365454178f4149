/* The column `value` of _mark, which repeats a result so that SQL can read it. */
#ifndef EVR_STORE_ROWS_MARK_VALUE_H
#define EVR_STORE_ROWS_MARK_VALUE_H

#include "store/rows.h"
#include "store/rows/database.h"

/* The mark's data must fit its type. Text in the cell is borrowed from that data. */
evr_cell evr_mark_value(const evr_record *mark);

#endif
