/* Turns arbitrary bytes into edits of a recording's cells. */
#include "tests/fuzz/forge.h"

#include "store/rows/format.h"
#include "tests/fuzz/require.h"

#include <sqlite3.h>

typedef struct column {
    char table[16], key[16], name[24];
    bool is_bytes;
} column;

static const char *const values[] = {"0",          "1",
                                     "-1",         "NULL",
                                     "2",          "3",
                                     "7",          "8",
                                     "18",         "255",
                                     "65536",      "16777216",
                                     "2147483647", "4294967295",
                                     "1 << 40",    "(1 << 56) - 1",
                                     "1 << 56",    "999999999999999999",
                                     "(1 << 63)",  "~(1 << 63)",
                                     "1.5",        "''",
                                     "x'00'",      "char(27) || '[2J\"''<&,' || char(10)",
                                     "x'c328ff'",  "hex(zeroblob(3000))"};

static EVR_ARRAY(column) columns;

static int add_column(void *unused, int count, char **cells, char **names)
{
    (void)unused, (void)count, (void)names;
    column *added = EVR_ARRAY_PUSH(&columns);
    REQUIRE(added);
    sqlite3_snprintf(sizeof added->table, added->table, "%s", cells[0]);
    sqlite3_snprintf(sizeof added->key, added->key, "%s", cells[1]);
    sqlite3_snprintf(sizeof added->name, added->name, "%s", cells[2]);
    added->is_bytes = cells[3][0] == '1';
    return 0;
}

/* Columns of bytes hold the most structure, so each is listed many times. */
static void list_columns(void)
{
    sqlite3 *handle;
    sqlite3_open(":memory:", &handle);
    sqlite3_exec(handle, evr_schema, NULL, NULL, NULL);
    sqlite3_exec(handle,
                 "WITH RECURSIVE again(n) AS (SELECT 1 UNION SELECT n + 1 FROM again WHERE n < 8) "
                 "SELECT t.name, (SELECT name FROM pragma_table_info(t.name)), c.name,"
                 " c.type IN ('BLOB', 'TEXT') OR c.name = 'data' AS is_bytes "
                 "FROM sqlite_master t, pragma_table_info(t.name) c, again "
                 "WHERE t.type = 'table' AND (n = 1 OR c.type = 'BLOB' OR c.name = 'data')"
                 " AND c.name != 'checksum' ORDER BY t.rowid, c.cid",
                 add_column, NULL, NULL);
    sqlite3_close(handle);
    REQUIRE(columns.count);
}

/* Replaces, inserts or removes a byte, or cuts the rest off. */
static void add_splice(evr_buffer *sql, const char *name, unsigned how, unsigned at, unsigned byte)
{
    evr_buffer_printf(sql, "CAST(substr(%s, 1, %u %% (length(%s) + 1))", name, at, name);
    if (how < 6)
        evr_buffer_printf(sql, " || x'%02x'", byte);
    if (how < 7)
        evr_buffer_printf(sql, " || substr(%s, %u %% (length(%s) + 1) + %d)", name, at, name,
                          how == 5 ? 1 : 2);
    evr_buffer_add_text(sql, " AS BLOB)");
}

static void add_value(evr_buffer *sql, const column *c, unsigned how, unsigned a, unsigned b)
{
    if (how >= 8 && how < 11)
        evr_buffer_printf(sql, "(SELECT %s FROM %s LIMIT 1 OFFSET %u)", c->name, c->table, a % 24);
    else if (how >= 8 || (!c->is_bytes && how < 2))
        evr_buffer_add_text(sql, values[a % EVR_COUNT_OF(values)]);
    else if (c->is_bytes)
        add_splice(sql, c->name, how, a, b);
    else if (how < 5)
        evr_buffer_printf(sql, "%s + %d", c->name, (int)(a % 9) - 4);
    else if (how < 7)
        evr_buffer_printf(sql, "%u", a % 64);
    else
        evr_buffer_printf(sql, "%s | 1 << %u", c->name, a % 64);
}

void edits_to_sql(evr_bytes choices, evr_buffer *sql)
{
    if (!columns.count)
        list_columns();
    for (size_t at = 0; at + EDIT_BYTES <= choices.size; at += EDIT_BYTES) {
        const uint8_t *choice = choices.data + at;
        const column *c = &columns.items[(choice[0] << 8 | choice[1]) % columns.count];
        const unsigned row = choice[2], how = choice[3] % 14;
        if (how == 13) {
            evr_buffer_printf(sql, "DELETE FROM %s", c->table);
        } else {
            evr_buffer_printf(sql, "UPDATE OR REPLACE %s SET %s = ", c->table, c->name);
            add_value(sql, c, how, choice[4], choice[5]);
        }
        if (row < 224)
            evr_buffer_printf(sql,
                              " WHERE %s = (SELECT %s FROM %s LIMIT 1"
                              " OFFSET %u %% (SELECT count(*) FROM %s))",
                              c->key, c->key, c->table, row, c->table);
        evr_buffer_add_text(sql, ";\n");
    }
}
