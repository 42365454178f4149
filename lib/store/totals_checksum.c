#include "store/totals_checksum.h"

#include "store/format.h"

static int32_t add_up(evr_database *database)
{
    uint64_t sum = 0;
    sqlite3_stmt *row =
        evr_database_query(database, "SELECT id, data FROM _summary WHERE id >= 0", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = {row, 0, true};
        sum = evr_checksum_word(sum, evr_column_bits(&columns));
        const evr_bytes data = evr_column_bytes(&columns);
        sum = evr_checksum_bytes(sum, data.data, data.size);
    }
    return evr_checksum_fold(sum);
}

bool evr_totals_checksum_write(evr_database *database)
{
    return evr_database_run(database, "REPLACE INTO _summary VALUES (-1, ?)",
                            EVR_CELLS(EVR_INT(add_up(database))));
}

bool evr_totals_checksum_verify(evr_database *database)
{
    if (add_up(database) !=
        evr_database_number(database, "SELECT data FROM _summary WHERE id = -1"))
        EVR_DAMAGED(database, "its totals do not match their checksum");
    return !database->failed;
}
