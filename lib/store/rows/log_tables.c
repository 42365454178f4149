#include "store/rows/log_tables.h"

#include "store/rows/record_table.h"

#define CREATE_CHUNKS                                                                              \
    "CREATE TABLE _chunk (id INTEGER PRIMARY KEY, clock_ns INTEGER, weight INTEGER, data BLOB)"
#define CREATE_KEPT "CREATE TABLE _kept (id INTEGER PRIMARY KEY, checksum INTEGER, data BLOB)"

/* Its numbers would leave out what is in the log. A client says "no such table" and the cure. */
#define STAND_IN(name)                                                                             \
    "DROP VIEW " name "; CREATE VIEW " name " AS SELECT * FROM \"" name " is not known until "     \
    "the recording is finished. Use evr sql, or make a copy with: evr save FILE -o COPY.evr\";"

bool evr_log_tables_create(evr_database *database)
{
    return evr_database_script(database, CREATE_CHUNKS ";" CREATE_KEPT ";") &&
           evr_database_script(database, STAND_IN("run")) &&
           evr_database_script(database, STAND_IN("stretch"));
}

bool evr_log_tables_exist(evr_database *database)
{
    const int64_t count = evr_database_number(
        database, "SELECT count(*) FROM sqlite_master WHERE name IN ('_chunk', '_kept')");
    const int64_t ours = evr_database_number(
        database, "SELECT count(*) FROM sqlite_master WHERE name IN ('_chunk', '_kept') "
                  "AND sql IN ('" CREATE_CHUNKS "', '" CREATE_KEPT "')");
    return count && (ours == 2 || EVR_DAMAGED(database, "its tables were altered"));
}

bool evr_log_tables_drop(evr_database *database)
{
    return evr_database_script(database, "DROP TABLE _chunk; DROP TABLE _kept;"
                                         "DROP VIEW IF EXISTS run; DROP VIEW IF EXISTS stretch") &&
           evr_create_from_schema(database, "VIEW", "main", "run") &&
           evr_create_from_schema(database, "VIEW", "main", "stretch");
}
