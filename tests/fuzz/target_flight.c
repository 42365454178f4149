/* A --keep-last recording whose program has died. Its log and what its writer kept are edited, with
 * checksums to match, and it is recovered. The input is a choice of recording, a reader, and then
 * the edits. */
#include "store/paths.h"
#include "store/resume.h"
#include "store/ring/drain.h"
#include "store/ring/ring_file.h"
#include "store/rows/database.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "tests/support/removal.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <zstd.h>

enum {
    IS_NEWER = 1,
    IS_BRIEF = 2,
    CHOICES = 4,
    CHOICE_BYTES = 5,
    EDITS_MAX = 6
};

static form form_of(unsigned choice)
{
    return choice & IS_NEWER ? FORM_NEWER_CRASHED : FORM_CRASHED;
}

/* The writer has taken most of the ring. With a brief stretch nearly all of that has aged, and with
 * a long one none has, however long the program took. */
static void prepare(const char *path, unsigned choice)
{
    const evr_setup setup = {.keep_ns = choice & IS_BRIEF ? 4 : INT64_C(1) << 50};
    evr_ring ring;
    evr_ring_position position;
    evr_sink sink;
    part_write(path, PART_RING, original(form_of(choice), PART_RING));
    const int file = open(evr_side_path(path, EVR_RING_SUFFIX).text, O_RDWR | O_CLOEXEC);
    REQUIRE(evr_ring_load(file, &ring, NULL) &&
            evr_builder_prepare(path, &setup, ring.settings.token, NULL) &&
            evr_sink_resume(&sink, path, &position, NULL));
    const evr_ring_position ends = evr_ring_ends(&ring);
    REQUIRE(evr_ring_drain(&ring, &sink, &position, &ends,
                           evr_ring_distance(&position, &ends) / 10 * 9) &&
            evr_sink_commit(&sink, &position));
    evr_sink_abandon(&sink);
    evr_ring_unmap(&ring);
    close(file);
}

static void edit_bytes(evr_buffer *bytes, const uint8_t choice[CHOICE_BYTES])
{
    const size_t at = (choice[2] | (size_t)choice[3] << 8) % (bytes->size + 1);
    if (at == bytes->size)
        evr_buffer_add(bytes, &choice[4], 1);
    else if (choice[0] / 2 % 8 == 0)
        bytes->size = at;
    else
        bytes->data[at] = choice[4];
}

static void edit_kept(evr_database *database, uint64_t id, evr_bytes data, const uint8_t *choice)
{
    evr_buffer bytes = {0};
    evr_buffer_add(&bytes, data.data, data.size);
    if (choice[0] / 2 % 8 == 1)
        id ^= UINT64_C(1) << choice[2] % 64;
    else
        edit_bytes(&bytes, choice);
    const int32_t checksum =
        evr_checksum_fold(evr_checksum_bytes(id, evr_buffer_text(&bytes), bytes.size));
    evr_database_run(
        database, "REPLACE INTO _kept VALUES (?, ?, ?)",
        EVR_CELLS(EVR_INT(id), EVR_INT(checksum), EVR_BLOB_CELL(evr_buffer_bytes(&bytes))));
    evr_buffer_free(&bytes);
}

static void edit_chunk(evr_database *database, uint64_t id, evr_bytes data, const uint8_t *choice)
{
    evr_buffer entries = {0}, stored = {0};
    const size_t size = ZSTD_getFrameContentSize(data.data, data.size);
    const size_t room = ZSTD_compressBound(size + 1);
    REQUIRE(ZSTD_decompress(evr_buffer_extend(&entries, size), size, data.data, data.size) == size);
    edit_bytes(&entries, choice);
    stored.size =
        ZSTD_compress(evr_buffer_extend(&stored, room), room, entries.data, entries.size, 1);
    evr_database_run(database, "UPDATE _chunk SET data = ? WHERE id = ?",
                     EVR_CELLS(EVR_BLOB_CELL(evr_buffer_bytes(&stored)), EVR_INT(id)));
    evr_buffer_free(&entries);
    evr_buffer_free(&stored);
}

static void edit_row(evr_database *database, const uint8_t choice[CHOICE_BYTES])
{
    const bool is_chunk = choice[0] % 2;
    sqlite3_stmt *row = evr_database_query(
        database,
        is_chunk ? "SELECT id, data FROM _chunk LIMIT 1 OFFSET ? % (SELECT count(*) FROM _chunk)"
                 : "SELECT id, data FROM _kept LIMIT 1 OFFSET ? % (SELECT count(*) FROM _kept)",
        EVR_CELLS(EVR_INT(choice[1])));
    REQUIRE(row);
    (is_chunk ? edit_chunk : edit_kept)(database, (uint64_t)sqlite3_column_int64(row, 0),
                                        evr_statement_bytes(row, 1), choice);
    sqlite3_reset(row);
}

static void run(evr_bytes input)
{
    static evr_buffer files[CHOICES];
    const char *path = scratch_path("flight.evr");
    const unsigned choice = take_byte(&input) % CHOICES;
    const uint8_t reader = take_byte(&input);
    REQUIRE(remove_recording(path));
    if (!files[choice].size) {
        prepare(path, choice);
        part_read(path, PART_FILE, &files[choice]);
    }
    part_write(path, PART_FILE, evr_buffer_bytes(&files[choice]));
    part_write(path, PART_RING, original(form_of(choice), PART_RING));
    evr_database database;
    REQUIRE(evr_database_open(&database, path, path, EVR_ACCESS_WRITE) &&
            evr_database_script(&database, "PRAGMA locking_mode = EXCLUSIVE; BEGIN"));
    for (size_t i = 0; i < EDITS_MAX && (i + 1) * CHOICE_BYTES <= input.size; i++)
        edit_row(&database, input.data + i * CHOICE_BYTES);
    REQUIRE(evr_database_script(&database, "COMMIT"));
    evr_database_close(&database);
    read_quickly(reader, path);
}

static void make_seeds(seed_taker take)
{
    take_random_seeds(take, 100, 2 + CHOICE_BYTES);
}

const target flight_target = {.name = "flight", .run = run, .make_seeds = make_seeds};
