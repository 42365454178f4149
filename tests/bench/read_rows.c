/* Usage: read_rows FILE. Reads every column of every event with plain SQLite, and prints the count.
 */
#include <sqlite3.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    sqlite3 *database;
    sqlite3_stmt *row;
    if (argc != 2 ||
        sqlite3_open_v2(argv[1], &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_prepare_v2(database, "SELECT * FROM _event", -1, &row, NULL))
        return 2;
    const int blob = sqlite3_column_count(row) - 1;
    long long rows = 0;
    for (; sqlite3_step(row) == SQLITE_ROW; rows++) {
        for (int column = 0; column < blob; column++)
            sqlite3_column_int64(row, column);
        sqlite3_column_blob(row, blob);
    }
    printf("%lld\n", rows);
    sqlite3_finalize(row);
    return sqlite3_close(database);
}
