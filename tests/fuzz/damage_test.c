/* Damage that leaves the checksums alone must be noticed, or must not matter. */
#include "evr.h"
#include "store/ring/ring.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/shortcuts.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    FIRST_FORMS = FORM_NEWER, /* those of the specimen that READER_REPLAY runs */
    READERS_A_ROUND = 2,
    HUNG_AFTER_S = 600
};

static char *sound[FIRST_FORMS][READERS];
static unsigned noticed;

/* DAMAGE_ROUNDS=50 makes every test that many times longer. */
static unsigned rounds(unsigned usual)
{
    const char *factor = getenv("DAMAGE_ROUNDS");
    return usual * (factor ? (unsigned)strtoul(factor, NULL, 10) : 1);
}

static int read_sound_ones(void **state)
{
    (void)state;
    /* One of them has its stored views, to be damaged too. */
    makes_usual_files = true;
    original(FORM_LEAN, PART_FILE);
    makes_usual_files = false;
    for (form which = 0; which < (form)FIRST_FORMS; which++) {
        for (unsigned reader = 0; reader < READERS; reader++) {
            const reading result = read_with(reader, original_copy(which));
            if (result.status == 2 && !form_is_lean(which))
                fail_msg("%s: %s", reader_name(reader), result.told);
            sound[which][reader] = strdup(result.out);
        }
    }
    return 0;
}

static bool owns_up(reading result)
{
    return result.status == 2 || strstr(result.told, "incomplete");
}

static void judge(form which, const char *path, const char *damage)
{
    static unsigned turn;
    const bool matched = read_with(READER_REPLAY, path).status == EVR_MATCHED;
    const reading text = matched ? read_with(READER_TEXT, path) : (reading){0};
    if (matched && (owns_up(text) || strcmp(text.out, sound[which][READER_TEXT]) != 0))
        fail_msg("it matched after %s: %s", damage, text.told);
    noticed += !matched;
    for (int i = 0; i < READERS_A_ROUND; i++) {
        const unsigned reader = turn++ % READERS;
        const reading result = read_with(reader, path);
        if (!owns_up(result) && strcmp(result.out, sound[which][reader]) != 0)
            fail_msg("%s says something else after %s:\n%s", reader_name(reader), damage,
                     result.out);
    }
}

/* Most of a small recording is zeroes and the schema's text, so this picks among the other bytes.
 */
static size_t place_in_use(evr_bytes bytes, uint64_t *random)
{
    for (;;) {
        const size_t at = random_below(random, (uint32_t)bytes.size);
        if (bytes.data[at] && (at >= PAGE_BYTES || !random_below(random, 8)))
            return at;
    }
}

static void damage_part(form which, part piece, bool truncates, unsigned times)
{
    uint64_t random = which * 100 + piece * 10 + truncates;
    evr_buffer bytes = {0};
    noticed = 0;
    for (unsigned round = 0; round < rounds(times); round++) {
        const char *path = original_copy(which);
        part_read(path, piece, &bytes);
        const size_t at = place_in_use(evr_buffer_bytes(&bytes), &random);
        if (truncates)
            bytes.size = round % 2 ? at : at / PAGE_BYTES * PAGE_BYTES;
        else
            bytes.data[at] ^= (uint8_t)(1 << random_below(&random, 8));
        part_write(path, piece, evr_buffer_bytes(&bytes));
        char damage[64];
        snprintf(damage, sizeof damage, "%s part %d at %zu", truncates ? "cutting" : "flipping",
                 piece, at);
        judge(which, path, damage);
    }
    evr_buffer_free(&bytes);
}

static void a_truncated_file_is_noticed(void **state)
{
    (void)state;
    for (form which = 0; which < (form)FIRST_FORMS; which++) {
        damage_part(which, PART_FILE, true, 6);
        assert_true(noticed);
    }
}

static void a_flipped_bit_is_noticed_or_harmless(void **state)
{
    (void)state;
    for (form which = 0; which < (form)FIRST_FORMS; which++) {
        damage_part(which, PART_FILE, false, which == FORM_CRASHED ? 6 : 25);
        assert_true(noticed || which == FORM_CRASHED);
    }
}

static void a_damaged_ring_is_noticed_or_harmless(void **state)
{
    (void)state;
    damage_part(FORM_CRASHED, PART_RING, true, 4);
    assert_int_equal(noticed, rounds(4));
    damage_part(FORM_CRASHED, PART_RING, false, 12);
    assert_true(noticed);
}

static void a_head_that_was_moved_back_loses_nothing(void **state)
{
    (void)state;
    const char *path = original_copy(FORM_CRASHED);
    evr_buffer ring = {0};
    part_read(path, PART_RING, &ring);
    evr_ring_header header;
    memcpy(&header, ring.data, sizeof header);
    uint64_t before_last = 0;
    for (uint64_t at = 0; at < header.heads[EVR_LANE_MAIN].position;) {
        uint32_t description;
        memcpy(&description, ring.data + EVR_RING_HEADER_BYTES + at, sizeof description);
        before_last = at;
        at += evr_ring_padded(description >> 9);
    }
    header.heads[EVR_LANE_MAIN].position = before_last;
    memcpy(ring.data, &header, sizeof header);
    part_write(path, PART_RING, evr_buffer_bytes(&ring));
    evr_buffer_free(&ring);

    assert_string_equal(read_with(READER_TEXT, path).out, sound[FORM_CRASHED][READER_TEXT]);
}

static void a_damaged_log_is_made_up_for_by_the_ring(void **state)
{
    (void)state;
    damage_part(FORM_CRASHED, PART_LOG, true, 4);
    assert_int_equal(noticed, 0);
    damage_part(FORM_CRASHED, PART_LOG, false, 6);
    assert_int_equal(noticed, 0);
}

static void an_edited_cell_is_noticed_or_harmless(void **state)
{
    (void)state;
    uint64_t random = 7;
    evr_buffer sql = {0};
    noticed = 0;
    for (unsigned round = 0; round < rounds(60); round++) {
        const form which = round % 4 ? FORM_FULL : FORM_PLAIN_LEAN;
        const uint64_t choices = random_next(&random);
        evr_buffer_clear(&sql);
        edits_to_sql((evr_bytes){(const uint8_t *)&choices, EDIT_BYTES}, &sql);
        const char *path = original_copy(which);
        edit(path, evr_buffer_text(&sql));
        judge(which, path, evr_buffer_text(&sql));
    }
    assert_true(noticed > rounds(60) / 4);
    evr_buffer_free(&sql);
}

/* Its flags decide verdicts. */
static void an_edited_ending_is_noticed(void **state)
{
    (void)state;
    static const char *const edits[] = {
        "UPDATE _run_extra SET flags = flags + 16",
        "UPDATE _run_extra SET flags = flags + (1 << 32)", "UPDATE _run_extra SET posts_left = 1",
        "UPDATE _run_extra SET wrapper_status = 1", "DELETE FROM _run_extra"};
    for (size_t i = 0; i < EVR_COUNT_OF(edits); i++) {
        const char *path = original_copy(FORM_FULL);
        assert_true(edit(path, edits[i]));
        const reading result = read_with(READER_REPLAY, path);
        assert_int_equal(result.status, EVR_CANNOT_VERIFY);
        assert_contains(result.told, "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_truncated_file_is_noticed),
        cmocka_unit_test(a_flipped_bit_is_noticed_or_harmless),
        cmocka_unit_test(a_damaged_ring_is_noticed_or_harmless),
        cmocka_unit_test(a_head_that_was_moved_back_loses_nothing),
        cmocka_unit_test(a_damaged_log_is_made_up_for_by_the_ring),
        cmocka_unit_test(an_edited_cell_is_noticed_or_harmless),
        cmocka_unit_test(an_edited_ending_is_noticed),
    };
    keep_scratch_in_memory();
    use_unchecked_sqlite_memory();
    alarm(rounds(HUNG_AFTER_S));
    return cmocka_run_group_tests(tests, read_sound_ones, NULL);
}
