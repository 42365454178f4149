#include "store/rows/record_table.h"

#include "store/rows/format.h"

#include <stdio.h>
#include <string.h>

const char *evr_table_name(unsigned table)
{
    return EVR_WORD_FOR(table, "_event", "_frame", "_swap", "_mark", "_name", "_origin", "_route",
                        "_shape", "_step", "_type");
}

bool evr_create_from_schema(evr_database *database, const char *kind, const char *schema,
                            const char *name)
{
    char start[32];
    snprintf(start, sizeof start, "CREATE %s %s ", kind, name);
    const char *rest = strstr(evr_schema, start) + strlen(start);
    char *sql =
        sqlite3_mprintf("CREATE %s %s.%s %.*s", kind, schema, name, (int)strcspn(rest, ";"), rest);
    const bool created = sql ? evr_database_script(database, sql) : EVR_NO_MEMORY(database);
    sqlite3_free(sql);
    return created;
}

bool evr_record_tables_create(evr_database *database, const char *schema)
{
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++)
        evr_create_from_schema(database, "TABLE", schema, evr_table_name(table));
    return evr_create_from_schema(database, "INDEX", schema, "_rare_marks");
}
