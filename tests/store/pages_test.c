/* What comes straight from a file's pages must be what SQLite would have given. */
#include "tests/support/testing.h"

#include "store/rows/read/pages.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    ROWS = 3000,
    COLUMNS = 5,
    SMALL_PAGE_BYTES = 512
};

/* Numbers of every width and sign, and every type of cell. */
static const char *table_with(int page_bytes, const char *edit)
{
    const char *path = fresh_path(".db");
    char *sql = sqlite3_mprintf(
        "PRAGMA page_size = %d; PRAGMA synchronous = OFF;"
        "CREATE TABLE t (id INTEGER PRIMARY KEY, number, bytes, other);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
        "INSERT INTO t SELECT i, (1 << i %% 63) * (i %% 5 - 2) / 2, "
        "CAST(printf('%%.*c', i %% 70, 'x') AS BLOB), "
        "CASE i %% 4 WHEN 0 THEN i / 7.0 WHEN 1 THEN 'text' WHEN 2 THEN '' END FROM n;"
        "ALTER TABLE t ADD COLUMN late; UPDATE t SET late = id WHERE id %% 9 = 0; %s",
        page_bytes, ROWS, edit);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    sqlite3_free(sql);
    return path;
}

static void assert_same_row(evr_row_reader paged, sqlite3_stmt *row)
{
    evr_row_reader stepped = evr_columns_of(row);
    for (int column = 0; column < COLUMNS; column++) {
        const int type = evr_column_type(&stepped, column);
        assert_int_equal(evr_column_type(&paged, column), type);
        if (type == SQLITE_FLOAT) {
            assert_int_equal(evr_column_real_bits(&paged), evr_column_real_bits(&stepped));
        } else if (type == SQLITE_INTEGER || type == SQLITE_NULL) {
            assert_int_equal(evr_column_bits(&paged), evr_column_bits(&stepped));
        } else {
            const evr_bytes ours = evr_column_bytes(&paged), theirs = evr_column_bytes(&stepped);
            assert_int_equal(ours.size, theirs.size);
            assert_memory_equal(ours.data, theirs.data, ours.size);
        }
    }
}

typedef struct outcome {
    uint64_t rows;
    bool holds_only_those;
} outcome;

/* Takes ids `step` apart. If the pages vouch for the table, a scan and a search must agree. */
static outcome read_all(const char *path, evr_access access, uint64_t step)
{
    evr_database database;
    assert_true(evr_database_open(&database, path, path, access));
    evr_pages *pages = evr_pages_open(&database, "t");
    outcome found = {0};
    for (uint64_t i = 0; i < ROWS; i++)
        found.rows += evr_pages_row(pages, 1 + i * step % ROWS).valid;
    found.holds_only_those = evr_pages_hold_only(pages, 1, ROWS);
    sqlite3_stmt *scan = evr_database_query(&database, "SELECT * FROM t", NULL, 0);
    uint64_t id = 0;
    for (bool more = scan && found.holds_only_those; more;
         more = evr_database_next(&database, scan)) {
        assert_int_equal(sqlite3_column_int64(scan, 0), ++id);
        const evr_row_reader paged = evr_pages_row(pages, id);
        sqlite3_stmt *sought =
            evr_database_query(&database, "SELECT * FROM t WHERE id = ?", EVR_CELLS(EVR_INT(id)));
        assert_true(sought || database.failed);
        if (paged.valid)
            assert_same_row(paged, scan);
        sqlite3_reset(sought);
    }
    assert_true(!found.holds_only_those || database.failed || id == ROWS);
    evr_pages_close(pages);
    evr_database_close(&database);
    return found;
}

static void every_row_is_as_sqlite_has_it_in_any_order(void **state)
{
    (void)state;
    for (int page_bytes = SMALL_PAGE_BYTES; page_bytes <= 32768; page_bytes *= 8) {
        const char *path = table_with(page_bytes, "");
        for (uint64_t step = 1; step < 1000; step += 600) {
            const outcome found = read_all(path, EVR_ACCESS_FINISHED, step);
            assert_int_equal(found.rows, ROWS);
            assert_true(found.holds_only_those);
        }
    }
}

static void a_row_is_read_again_from_its_place_and_no_other(void **state)
{
    (void)state;
    const char *path = table_with(4096, "");
    evr_database database;
    assert_true(evr_database_open(&database, path, path, EVR_ACCESS_FINISHED));
    evr_pages *pages = evr_pages_open(&database, "t");
    assert_true(evr_pages_row(pages, 900).valid);
    const uint64_t place = evr_pages_place(pages);
    sqlite3_stmt *row = evr_database_query(&database, "SELECT * FROM t WHERE id = 900", NULL, 0);
    for (uint64_t at = place - 4096; at < place + 4096; at++)
        assert_int_equal(evr_pages_row_at(pages, 900, at).valid, at == place);
    assert_same_row(evr_pages_row_at(pages, 900, place), row);
    evr_pages_close(pages);
    evr_database_close(&database);
}

static void a_row_that_overflows_its_page_is_left_to_sqlite(void **state)
{
    (void)state;
    const char *path = table_with(SMALL_PAGE_BYTES, "UPDATE t SET bytes = zeroblob(id) "
                                                    "WHERE id BETWEEN 400 AND 500");
    const outcome found = read_all(path, EVR_ACCESS_FINISHED, 1);
    assert_in_range(found.rows, ROWS - 100, ROWS - 23);
    assert_true(found.holds_only_those);
}

static void a_file_that_may_change_is_left_to_sqlite(void **state)
{
    (void)state;
    assert_int_equal(read_all(table_with(4096, ""), EVR_ACCESS_READ, 1).rows, 0);
}

static void a_missing_or_added_row_is_noticed(void **state)
{
    (void)state;
    static const char *const edits[] = {
        "DELETE FROM t WHERE id = 1",       "DELETE FROM t WHERE id = 1500",
        "DELETE FROM t WHERE id = 3000",    "DELETE FROM t",
        "INSERT INTO t (id) VALUES (0)",    "INSERT INTO t (id) VALUES (-5)",
        "INSERT INTO t (id) VALUES (3001)", "INSERT INTO t (id) VALUES (9999)"};
    for (size_t i = 0; i < EVR_COUNT_OF(edits); i++)
        assert_false(read_all(table_with(SMALL_PAGE_BYTES, edits[i]), EVR_ACCESS_FINISHED, 1)
                         .holds_only_those);
}

static void a_flipped_bit_is_noticed_or_read_as_sqlite_reads_it(void **state)
{
    (void)state;
    const char *path = table_with(SMALL_PAGE_BYTES, "");
    const int file = open(path, O_RDWR | O_CLOEXEC);
    const uint32_t pages = (uint32_t)(lseek(file, 0, SEEK_END) / SMALL_PAGE_BYTES);
    uint64_t seed = 1;
    unsigned noticed = 0;
    for (int round = 0; round < 300; round++) {
        /* The root, or a page's header, or anywhere. */
        const uint32_t page = round % 3 ? 1 + random_below(&seed, pages - 1) : 1;
        const off_t at =
            page * SMALL_PAGE_BYTES + random_below(&seed, round % 2 ? 24 : SMALL_PAGE_BYTES);
        uint8_t sound;
        assert_int_equal(pread(file, &sound, 1, at), 1);
        const uint8_t flipped = (uint8_t)(sound ^ 1 << random_below(&seed, 8));
        assert_int_equal(pwrite(file, &flipped, 1, at), 1);
        noticed += !read_all(path, EVR_ACCESS_FINISHED, 1).holds_only_those;
        assert_int_equal(pwrite(file, &sound, 1, at), 1);
    }
    close(file);
    assert_in_range(noticed, 50, 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_as_sqlite_has_it_in_any_order),
        cmocka_unit_test(a_row_is_read_again_from_its_place_and_no_other),
        cmocka_unit_test(a_row_that_overflows_its_page_is_left_to_sqlite),
        cmocka_unit_test(a_file_that_may_change_is_left_to_sqlite),
        cmocka_unit_test(a_missing_or_added_row_is_noticed),
        cmocka_unit_test(a_flipped_bit_is_noticed_or_read_as_sqlite_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
