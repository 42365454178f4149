/* Parses filter terms. A search, which skips what it can, must find every event that matches. */
#include "base/escape.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"
#include "tools/analysis/filter/filter.h"

static evr_recording *recording(void)
{
    static evr_recording *opened;
    if (!opened) {
        part_write(scratch_path("filtered.evr"), PART_FILE, original(FORM_FULL, PART_FILE));
        opened = evr_recording_open(scratch_path("filtered.evr"), NULL);
    }
    return opened;
}

static void search(evr_filter *filter)
{
    uint64_t matches = 0, found = 0;
    evr_stored_event event;
    for (uint64_t id = 1; evr_recording_event(recording(), id, &event); id++)
        matches += evr_filter_event(filter, &event);
    evr_search walk = evr_search_begin(recording(), filter, (evr_monitor){0});
    while (evr_search_next(&walk, &event))
        found++;
    REQUIRE(found == matches && !evr_recording_error(recording()));
}

static void run(evr_bytes input)
{
    evr_buffer line = {0};
    evr_error error;
    evr_buffer_add(&line, input.data, input.size);
    evr_filter *filter = evr_filter_from_line(recording(), evr_buffer_text(&line), &error);
    if (filter)
        search(filter);
    else
        REQUIRE(*error.message && !strchr(error.message, '\033') &&
                evr_utf8_is_valid(evr_text_bytes(error.message)));
    evr_filter_destroy(filter);
    evr_buffer_free(&line);
}

static void take_field_terms(const evr_layout *layout, seed_taker take)
{
    static const char *const tests[] = {"=1", "!=ASLEEP", ">=-1.5e3", "=1..5", "=\"a b*\",x"};
    evr_buffer term = {0};
    for (size_t i = 0; i < layout->leaf_count * EVR_COUNT_OF(tests); i++) {
        evr_buffer_clear(&term);
        evr_buffer_printf(&term, "type=%s %s%s", layout->name,
                          layout->leaves[i / EVR_COUNT_OF(tests)].name,
                          tests[i % EVR_COUNT_OF(tests)]);
        take(evr_buffer_bytes(&term));
    }
    evr_buffer_free(&term);
}

static void make_seeds(seed_taker take)
{
    static const char *const lines[] = {
        "frame=1..4 id>3 time<2s",     "handler=on_* duration>=1us",
        "kind=input,timer bus!=aside", "outcome=consumed source=button",
        "wait>1ns cause=5 thread=0",   "row[1]<0 site=*.c:*"};
    for (size_t i = 0; i < EVR_COUNT_OF(lines); i++)
        take(evr_text_bytes(lines[i]));
    for (evr_type_id id = 1; id <= evr_recording_run(recording())->types; id++)
        take_field_terms(evr_recording_type(recording(), id)->layout, take);
}

const target filter_target = {"filter", run, make_seeds};
