/* A compressed group of rows, from inside its zstd frame. What is decoded must survive being
 * encoded and decoded again. The input is a table, and then either all of the frame's contents, or
 * a count of rows and each stream as a piece. */
#include "base/varint.h"
#include "store/rows/compressed/codec.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/targets.h"

#include <zstd.h>

enum {
    IS_WHOLE = 4,
    IS_COARSE = 8
};

static void add_contents(evr_buffer *contents, uint8_t choice, evr_bytes input)
{
    evr_bytes streams[EVR_GROUP_STREAMS - 1];
    evr_varint_add(contents, take_byte(&input));
    evr_varint_add(contents, choice & IS_COARSE ? 1000 : 1);
    for (size_t i = 0; i < EVR_COUNT_OF(streams); i++)
        evr_varint_add(contents, (streams[i] = take_piece(&input)).size);
    for (size_t i = 0; i < EVR_COUNT_OF(streams); i++)
        evr_buffer_add(contents, streams[i].data, streams[i].size);
}

static evr_bytes framed(evr_bytes contents)
{
    static ZSTD_CCtx *zstd;
    static evr_buffer frame;
    const size_t room = ZSTD_compressBound(contents.size);
    zstd = zstd ? zstd : ZSTD_createCCtx();
    evr_buffer_clear(&frame);
    frame.size = ZSTD_compressCCtx(zstd, evr_buffer_extend(&frame, room), room, contents.data,
                                   contents.size, ZSTD_minCLevel());
    REQUIRE(!ZSTD_isError(frame.size));
    return evr_buffer_bytes(&frame);
}

static evr_bytes blob_of(const evr_row_group *group, uint64_t word)
{
    REQUIRE((word >> 32) + evr_blob_words(word) <= group->blobs.count);
    return (evr_bytes){(const uint8_t *)evr_row_group_blob(group, word), evr_blob_size(word)};
}

static void compare(const evr_row_group *group, const evr_row_group *again)
{
    const evr_row_group_columns columns = evr_row_group_columns_of[group->table];
    REQUIRE(group->count == again->count);
    for (size_t at = 0; at < group->count * columns.width; at++) {
        const uint64_t word = group->words.items[at], other = again->words.items[at];
        if (columns.blobs >> at % columns.width & 1)
            REQUIRE(are_same(blob_of(group, word), blob_of(again, other)));
        else
            REQUIRE(word == other);
    }
}

static void run(evr_bytes input)
{
    static evr_codec codec;
    const uint8_t choice = take_byte(&input);
    const evr_record_table table = choice % EVR_RECORD_TABLES;
    evr_buffer contents = {0};
    evr_row_group group = {0}, again = {0};
    if (!(choice & IS_WHOLE))
        add_contents(&contents, choice, input);
    REQUIRE(evr_row_group_reset(&group, table, 1) && evr_row_group_reset(&again, table, 1));
    const evr_status status = evr_row_group_decode(
        &codec, framed(choice & IS_WHOLE ? input : evr_buffer_bytes(&contents)), &group);
    REQUIRE(status == EVR_OK || status == EVR_ERROR_FORMAT);
    /* A row has two blobs at most, and neither can be larger than all that was stored. */
    REQUIRE(group.blobs.count <= 2 * group.count * (codec.bytes.size / sizeof(uint64_t) + 1));
    if (status == EVR_OK) {
        evr_codec other = {0};
        evr_bytes stored;
        REQUIRE(evr_row_group_encode(&codec, &group, &stored));
        REQUIRE(evr_row_group_decode(&other, stored, &again) == EVR_OK);
        compare(&group, &again);
        evr_codec_free(&other);
    }
    evr_row_group_free(&group);
    evr_row_group_free(&again);
    evr_buffer_free(&contents);
}

/* The encoder leaves its streams in the codec. A few rows show as much as many. */
static void take_group(evr_record_table table, evr_bytes stored, seed_taker take)
{
    evr_codec codec = {0};
    evr_row_group group = {0};
    evr_buffer seed = {0};
    REQUIRE(evr_row_group_reset(&group, table, 1) &&
            evr_row_group_decode(&codec, stored, &group) == EVR_OK);
    for (group.count = group.count < 20 ? group.count : 20; group.count; group.count /= 3) {
        REQUIRE(evr_row_group_encode(&codec, &group, &stored));
        evr_buffer_clear(&seed);
        evr_buffer_add(&seed, (const uint8_t[]){(uint8_t)table, (uint8_t)group.count}, 2);
        for (size_t i = 1; i < EVR_GROUP_STREAMS; i++)
            add_piece(&seed, evr_buffer_bytes(&codec.streams[i]));
        take(evr_buffer_bytes(&seed));
    }
    evr_buffer_free(&seed);
    evr_row_group_free(&group);
    evr_codec_free(&codec);
}

static void make_seeds(seed_taker take)
{
    const char *path = original_copy(FORM_LEAN);
    evr_database database;
    REQUIRE(evr_database_open(&database, path, path, EVR_ACCESS_FINISHED));
    sqlite3_stmt *row = evr_database_query(&database, "SELECT id, data FROM _row_group", NULL, 0);
    for (bool more = row; more; more = evr_database_next(&database, row))
        take_group((evr_record_table)((uint64_t)sqlite3_column_int64(row, 0) / EVR_ID_MAX),
                   evr_statement_bytes(row, 1), take);
    evr_database_close(&database);
}

const target groups_target = {.name = "groups", .run = run, .make_seeds = make_seeds};
