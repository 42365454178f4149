/* Writes records into a ring, with the right checksums, and recovers it. Each is given as its
 * thread, kind, small argument and body. Kind 0 commits what there is so far, and its body is pairs
 * of a place and a byte, to damage the writer's saved state with. */
#include "store/recovery.h"
#include "store/resume.h"
#include "store/ring/drain.h"
#include "store/ring/ring_file.h"
#include "store/rows/run_row.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/shortcuts.h"
#include "tests/fuzz/targets.h"
#include "tests/support/removal.h"
#include "tests/support/testing.h"

#include <unistd.h>

enum {
    COMMIT,
    COMMITS_MAX = 2,
    WORD = sizeof(uint64_t)
};

static void append(const evr_ring *ring, uint8_t thread, uint8_t kind, uint8_t small,
                   evr_bytes body)
{
    const bool is_side = thread || kind == EVR_RING_NAME || kind == EVR_RING_TYPE;
    const size_t lane = is_side ? EVR_LANE_SHARED : EVR_LANE_MAIN;
    const evr_ring_position heads = evr_ring_heads(ring);
    const evr_ring_prefix side = {thread, heads.of[EVR_LANE_MAIN]};
    const size_t size = WORD + (is_side ? sizeof side : 0) + body.size;
    if (heads.of[lane] + evr_ring_padded(size) > ring->settings.lane_bytes[lane])
        return;
    uint8_t *record = ring->lanes[lane] + heads.of[lane];
    if (is_side)
        memcpy(record + WORD, &side, sizeof side);
    if (body.size)
        memcpy(record + size - body.size, body.data, body.size);
    const uint32_t description = evr_ring_describe(kind, small & 15u, size);
    const uint64_t first = evr_ring_first_word_of(record, heads.of[lane], description);
    memcpy(record, &first, WORD);
    ring->header->heads[lane].position += evr_ring_padded(size);
}

static void damage_saved_state(const char *path, evr_bytes changes)
{
    evr_database database;
    evr_run_row row = {0};
    if (evr_database_open(&database, path, path, EVR_ACCESS_WRITE) &&
        evr_run_row_read(&database, &row) && row.resume.size) {
        while (changes.size) {
            const size_t at = take_byte(&changes) % row.resume.size;
            row.resume.data[at] = take_byte(&changes);
        }
        evr_run_row_write(&database, &row);
    }
    evr_run_row_free(&row);
    evr_database_close(&database);
}

static void commit(const char *path, const evr_ring *ring, evr_bytes changes)
{
    evr_ring_position position;
    evr_sink sink;
    const evr_ring_position heads = evr_ring_heads(ring);
    if (evr_sink_resume(&sink, path, &position, NULL) &&
        evr_ring_drain(ring, &sink, &position, &heads, UINT64_MAX))
        evr_sink_commit(&sink, &position);
    evr_sink_abandon(&sink);
    if (changes.size)
        damage_saved_state(path, changes);
}

static void run(evr_bytes input)
{
    const char *path = scratch_path("ring.evr");
    const uint8_t readers = take_byte(&input);
    const evr_ring_settings settings = {.lane_bytes = {EVR_LANE_MIN_BYTES, EVR_LANE_MIN_BYTES},
                                        .tick_ns = UINT64_C(1) << 32};
    evr_ring ring;
    REQUIRE(remove_recording(path));
    const int file = evr_ring_create(path, settings, &ring, NULL);
    REQUIRE(file >= 0);
    const evr_setup setup = {.lean = readers >= 224,
                             .keep_ns = readers >= 160 && readers < 224 ? 1 << (readers & 15) : 0};
    REQUIRE(evr_builder_prepare(path, &setup, ring.settings.token, NULL));
    /* A few inputs have SQLite parse the views of their types. */
    makes_usual_files = readers % 32 == 31;
    for (int commits = 0; input.size;) {
        const uint8_t thread = take_byte(&input), kind = take_byte(&input) & 31;
        const uint8_t small = take_byte(&input);
        const evr_bytes body = take_piece(&input);
        if (kind != COMMIT)
            append(&ring, thread, kind, small, body);
        else if (commits++ < COMMITS_MAX)
            commit(path, &ring, body);
    }
    evr_ring_unmap(&ring);
    close(file);
    read_quickly(readers, path);
    makes_usual_files = false;
}

/* Adds the record at a lane's position to the seed, and moves past it. */
static void transcribe(const uint8_t *lane, uint64_t *position, bool is_side, evr_buffer *seed)
{
    const uint8_t *record = lane + *position;
    uint32_t description;
    evr_ring_prefix side = {0};
    memcpy(&description, record, sizeof description);
    if (is_side)
        memcpy(&side, record + WORD, sizeof side);
    const size_t size = description >> 9, skipped = WORD + (is_side ? sizeof side : 0);
    const uint8_t start[] = {(uint8_t)side.thread, description & 31, description >> 5 & 15};
    evr_buffer_add(seed, start, sizeof start);
    add_piece(seed, (evr_bytes){record + skipped, size - skipped});
    *position += evr_ring_padded(size);
}

static void make_seed(size_t records, size_t commit_after, seed_taker take)
{
    const uint8_t *file = original(FORM_CRASHED, PART_RING).data;
    evr_ring_header header;
    memcpy(&header, file, sizeof header);
    const uint8_t *main_lane = file + EVR_RING_HEADER_BYTES;
    const uint8_t *side_lane = main_lane + header.settings.lane_bytes[EVR_LANE_MAIN];
    evr_buffer seed = {0};
    evr_buffer_add(&seed, &(uint8_t){(uint8_t)(commit_after % 200)}, 1);
    for (uint64_t main_at = 0, side_at = 0, count = 0;
         count < records && main_at < header.heads[EVR_LANE_MAIN].position; count++) {
        evr_ring_prefix side;
        memcpy(&side, side_lane + side_at + WORD, sizeof side);
        if (side_at < header.heads[EVR_LANE_SHARED].position && side.main_position <= main_at)
            transcribe(side_lane, &side_at, true, &seed);
        else
            transcribe(main_lane, &main_at, false, &seed);
        if (count != commit_after)
            continue;
        evr_buffer_add(&seed, (const uint8_t[]){0, COMMIT, 0}, 3);
        add_piece(&seed, (evr_bytes){(const uint8_t[]){(uint8_t)records, 1}, count % 2 * 2});
    }
    take(evr_buffer_bytes(&seed));
    evr_buffer_free(&seed);
}

static void make_seeds(seed_taker take)
{
    for (size_t records = 30; records < 400; records += 1 + records / 12)
        make_seed(records, records % 3 ? 2 * records : records - 20, take);
}

const target ring_target = {.name = "ring", .run = run, .make_seeds = make_seeds};
