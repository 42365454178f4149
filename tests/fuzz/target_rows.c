/* Edits a finished recording's cells, forges its checksums, and reads it. */
#include "tests/fuzz/forge.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EDITS_MAX = 8,
    SEEDS = 200
};

/* No reader uses the stored views, and parsing them is much of the time that an open takes. */
static const char *copy_without_views(form which)
{
    static evr_buffer files[FORMS];
    const char *path = scratch_path("rows.evr");
    if (!files[which].size) {
        part_write(path, PART_FILE, original(which, PART_FILE));
        REQUIRE(edit(path,
                     "PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE type = 'view'"));
        part_read(path, PART_FILE, &files[which]);
    }
    part_write(path, PART_FILE, evr_buffer_bytes(&files[which]));
    return path;
}

static void run(evr_bytes input)
{
    const char *path = copy_without_views(take_byte(&input) % 4 ? FORM_FULL : FORM_PLAIN_LEAN);
    const uint8_t readers = take_byte(&input);
    const size_t most = (size_t)EDITS_MAX * EDIT_BYTES;
    evr_buffer sql = {0};
    edits_to_sql((evr_bytes){input.data, input.size < most ? input.size : most}, &sql);
    if (getenv("FUZZ_SHOW"))
        fputs(evr_buffer_text(&sql), stderr);
    edit(path, evr_buffer_text(&sql));
    evr_buffer_free(&sql);
    forge_checksums(path);
    read_with_some(readers, path);
}

static void make_seeds(seed_taker take)
{
    uint64_t random = 1;
    for (int i = 0; i < SEEDS; i++) {
        uint8_t seed[2 + EDIT_BYTES];
        for (size_t at = 0; at < sizeof seed; at++)
            seed[at] = (uint8_t)random_next(&random);
        take((evr_bytes){seed, sizeof seed});
    }
}

const target rows_target = {"rows", run, make_seeds};
