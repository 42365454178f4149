/* Compressed record tables, against a plain array of the same rows. */
#include "tests/support/testing.h"

#include "store/rows/compressed/codec.h"
#include "store/rows/compressed/row_groups.h"
#include "store/rows/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    ROWS = 3 * EVR_GROUP_ROWS,
    BLOB_MAX = 3000,
    KINDS = 16
};

/* A row is made from a seed, which is all that the model keeps. */
typedef struct row {
    evr_cell cells[EVR_GROUP_WIDTH_MAX];
    uint8_t blobs[2][BLOB_MAX];
} row;

static evr_row_groups *groups;

static evr_bytes make_blob(uint8_t *bytes, uint64_t *random)
{
    static const uint32_t sizes[] = {0, 3, 16, 16, 16, 21, 21, 64};
    const size_t size =
        random_below(random, 8) ? sizes[random_below(random, EVR_COUNT_OF(sizes))] : BLOB_MAX;
    memset(bytes, 'x', size);
    for (uint32_t changes = random_below(random, 4); size && changes; changes--)
        bytes[random_below(random, (uint32_t)size)] = (uint8_t)random_next(random);
    return (evr_bytes){bytes, size};
}

static uint64_t make_number(uint64_t id, uint64_t *random)
{
    const uint64_t choices[] = {0, 0, 7, id, id * 3, random_next(random), UINT64_C(1) << 63};
    return choices[random_below(random, EVR_COUNT_OF(choices))];
}

static void make_row(row *made, evr_record_table table, uint64_t id, uint64_t seed)
{
    const evr_row_group_columns *columns = &evr_row_group_columns_of[table];
    size_t blobs = 0;
    made->cells[0] = EVR_INT(id);
    for (size_t i = 1; i < columns->width; i++) {
        if (table == EVR_TABLE_MARK && i == EVR_KIND_COLUMN)
            made->cells[i] = EVR_INT(random_below(&seed, 2000) ? 1 : random_below(&seed, KINDS));
        else if (!random_below(&seed, 10))
            made->cells[i] = EVR_NULL;
        else if (columns->blobs >> i & 1)
            made->cells[i] = EVR_BLOB_CELL(make_blob(made->blobs[blobs++], &seed));
        else if (columns->times >> i & 1 && id < ROWS / 2)
            made->cells[i] = EVR_INT(((int64_t)id - random_below(&seed, 99)) * 1000);
        else
            made->cells[i] = EVR_INT(make_number(id, &seed));
    }
}

static void assert_row(evr_record_table table, uint64_t id, uint64_t seed)
{
    evr_row_reader columns = evr_row_groups_get(groups, table, id);
    assert_int_equal(columns.valid, seed != 0);
    static row wanted;
    make_row(&wanted, table, id, seed);
    for (size_t i = 0; seed && i < evr_row_group_columns_of[table].width; i++) {
        const evr_cell *cell = &wanted.cells[i];
        assert_true(!i || evr_column_is_null(&columns) == (cell->type == SQLITE_NULL));
        if (!(evr_row_group_columns_of[table].blobs >> i & 1)) {
            assert_int_equal(evr_column_bits(&columns), cell->integer);
            continue;
        }
        const evr_bytes bytes = evr_column_bytes(&columns);
        assert_int_equal(bytes.size, cell->bytes.size);
        assert_true(!bytes.size || !memcmp(bytes.data, cell->bytes.data, bytes.size));
    }
}

static void reopen(evr_database *database, const char *path)
{
    if (database->handle) {
        assert_true(evr_row_groups_write(groups));
        assert_true(evr_database_script(database, "COMMIT"));
        evr_database_close(database);
    }
    assert_true(evr_database_open(database, path, path, EVR_ACCESS_WRITE));
    assert_true(evr_database_script(database, "PRAGMA synchronous = OFF; BEGIN"));
    evr_row_groups_destroy(groups);
    groups = evr_row_groups_create(database);
    assert_non_null(groups);
}

static void assert_kinds_are_found(const uint64_t *seeds)
{
    static row wanted;
    uint64_t found[KINDS] = {0};
    for (uint64_t id = 1; id < ROWS; id++) {
        if (!seeds[id])
            continue;
        make_row(&wanted, EVR_TABLE_MARK, id, seeds[id]);
        const uint64_t kind = (uint64_t)wanted.cells[EVR_KIND_COLUMN].integer;
        assert_int_equal(evr_row_groups_find_mark(groups, kind, found[kind]).id, id);
        found[kind] = id;
    }
    for (uint64_t kind = 0; kind < KINDS; kind++)
        assert_false(evr_row_groups_find_mark(groups, kind, found[kind]).valid);
}

static void try_table(evr_record_table table)
{
    const char *path = fresh_path(".db");
    fclose(fopen(path, "we"));
    evr_database database = {0};
    reopen(&database, path);
    assert_true(evr_database_script(&database, evr_compressed_schema));
    uint64_t *seeds = calloc(ROWS, sizeof *seeds), random = table + 1;
    static row made;
    for (uint64_t next = 1; next < ROWS;) {
        const uint32_t choice = random_below(&random, 1000);
        const uint64_t id = choice < 4 ? 1 + random_below(&random, (uint32_t)next) : next;
        make_row(&made, table, id, seeds[id] = random_next(&random) | 1);
        evr_row_group *group = evr_row_groups_make_room(groups, table, id);
        assert_true(group && evr_row_group_put(group, table, made.cells));
        next += id != next ? 0 : next == ROWS / 2 ? EVR_GROUP_ROWS + 9 : 1 + (choice > 980);
        if (choice == 500)
            reopen(&database, path);
    }
    reopen(&database, path);
    assert_true(evr_database_number(&database, "SELECT count(*) FROM _row_group") > 3);
    for (uint64_t id = 0; id < ROWS; id++)
        assert_row(table, id, seeds[id]);
    assert_row(table, ROWS, 0);
    if (table == EVR_TABLE_MARK)
        assert_kinds_are_found(seeds);
    assert_false(database.failed);
    evr_database_close(&database);
    free(seeds);
}

static void rows_come_back_whatever_their_order_and_commits(void **state)
{
    (void)state;
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++)
        try_table(table);
}

/* A forged checksum lets these through. The sanitizers judge what is not refused. */
static void altered_streams_are_refused_or_stay_in_bounds(void **state)
{
    (void)state;
    static uint8_t streams[1 << 16], altered[sizeof streams], stored[2 * sizeof streams];
    static row made;
    evr_codec codec = {0};
    evr_row_group group = {0};
    uint64_t random = 1;
    for (evr_record_table table = 0; table < EVR_RECORD_TABLES; table++) {
        assert_true(evr_row_group_reset(&group, table, 0));
        for (uint64_t id = 0; id < 6; id++) {
            make_row(&made, table, id, random_next(&random));
            assert_true(evr_row_group_extend(&group, id + 1) &&
                        evr_row_group_put(&group, table, made.cells));
        }
        evr_bytes encoded;
        assert_true(evr_row_group_encode(&codec, &group, &encoded));
        const size_t size = ZSTD_decompress(streams, sizeof streams, encoded.data, encoded.size);
        assert_false(ZSTD_isError(size));
        unsigned refused = 0;
        for (size_t at = 0; at < size; at++) {
            if (streams[at] == 'x')
                continue;
            memcpy(altered, streams, size);
            altered[at] ^= (uint8_t)(1 << random_below(&random, 8));
            const evr_bytes forged = {stored,
                                      ZSTD_compress(stored, sizeof stored, altered, size, 1)};
            assert_true(evr_row_group_reset(&group, table, 0));
            const evr_status status = evr_row_group_decode(&codec, forged, &group);
            assert_true(status == EVR_OK || status == EVR_ERROR_FORMAT);
            refused += status != EVR_OK;
            assert_true(status != EVR_OK || evr_row_group_encode(&codec, &group, &encoded));
        }
        assert_true(refused >= EVR_GROUP_STREAMS);
    }
    evr_row_group_free(&group);
    evr_codec_free(&codec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_whatever_their_order_and_commits),
        cmocka_unit_test(altered_streams_are_refused_or_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
