/* The lazy tree against one that is built whole, on recordings with frames of many pages. */
#include "tests/viewer/harness.h"
#include "viewer/flow/tree.h"

#include <stdlib.h>

static void publish_tree(fixture *f, uint64_t *seed, int depth, uint32_t breadth)
{
    fixture_publish(f, depth % 2 ? "Odd" : "Even", depth);
    for (uint32_t calls = 1 + random_below(seed, 2); calls; calls--) {
        fixture_call(f, "handler", 10);
        for (uint32_t left = depth < 4 ? breadth : 0; left; left--)
            publish_tree(f, seed, depth + 1, random_below(seed, 3) / 2);
        if (!random_below(seed, 8))
            fixture_check(f, "depth", depth);
        if (!random_below(seed, 9000))
            fixture_frame(f);
        if (!f->thread && !random_below(seed, 3000)) {
            f->thread = 1;
            publish_tree(f, seed, 3, 1);
            f->thread = 0;
        }
    }
    fixture_done(f);
}

static evr_recording *random_recording(uint64_t seed)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    for (int frame = 0; frame < 8; frame++) {
        for (int root = 0; root < 2; root++)
            publish_tree(f, &seed, 0, random_below(&seed, 3) ? 3 : 1500);
        fixture_frame(f);
    }
    fixture_check(f, "end", 1);
    return fixture_open(f);
}

typedef struct plain_row {
    place at;
    uint64_t id;
    size_t parent; /* in the whole list */
    bool has_children, folded;
} plain_row;

typedef EVR_ARRAY(plain_row) plain_rows;

static size_t add_plain(plain_rows *rows, uint64_t frame, uint64_t id, size_t parent)
{
    const size_t index = rows->count;
    const bool heads_frame = parent == index;
    assert_non_null(EVR_ARRAY_PUSH(rows));
    rows->items[index] = (plain_row){{frame, heads_frame ? 0 : rows->items[index - 1].at.row + 1},
                                     id,
                                     parent,
                                     heads_frame,
                                     false};
    rows->items[parent].has_children = true;
    return index;
}

static plain_rows read_plainly(evr_recording *recording)
{
    plain_rows rows = {0};
    size_t open[2] = {add_plain(&rows, 0, 0, 0), 0};
    evr_trace *const trace = evr_trace_open(recording, 0);
    for (const evr_record *record; (record = evr_trace_next(trace));) {
        size_t *const parent = &open[record->thread];
        for (uint32_t closed = evr_record_closes(record); closed; closed--)
            *parent = rows.items[*parent].parent;
        if (record->kind == EVR_RECORD_FRAME)
            open[0] = open[1] = add_plain(&rows, record->frame + 1, record->frame + 1, rows.count);
        else if (evr_record_is_mark(record))
            add_plain(&rows, record->frame, record->id, *parent);
        else if (evr_record_opens(record))
            *parent = add_plain(&rows, record->frame, record->event->id, *parent);
    }
    evr_trace_close(trace);
    return rows;
}

static bool is_hidden(const plain_rows *rows, size_t index)
{
    while (rows->items[index].parent != index) {
        index = rows->items[index].parent;
        if (rows->items[index].folded)
            return true;
    }
    return false;
}

static void assert_same_walk(tree *flow, const plain_rows *rows, bool backward)
{
    place at = {0};
    bool more = backward ? tree_last(flow, &at) : tree_first(flow, &at);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t index = backward ? rows->count - 1 - i : i;
        row seen = {0};
        if (is_hidden(rows, index))
            continue;
        assert_true(more && row_cache_get(&flow->rows, at, &seen));
        assert_int_equal(place_compare(at, rows->items[index].at), 0);
        assert_int_equal(seen.id, rows->items[index].id);
        assert_true(seen.has_children || !rows->items[index].has_children);
        more = tree_step(flow, backward, &at);
    }
    assert_false(more);
}

static void paged_rows_are_the_rows_of_the_whole_trace_whatever_is_folded(void **state)
{
    (void)state;
    for (uint64_t round = 1, seed = 1; round <= 3; round++) {
        tree flow = {.rows.recording = random_recording(round)};
        plain_rows rows = read_plainly(flow.rows.recording);
        assert_true(rows.count > 10000);
        assert_same_walk(&flow, &rows, false);
        for (plain_row *plain = rows.items; plain < rows.items + rows.count; plain++) {
            plain->folded = plain->has_children && !random_below(&seed, 4);
            if (plain->folded)
                tree_fold(&flow, plain->at, true);
        }
        assert_same_walk(&flow, &rows, true);
        assert_same_walk(&flow, &rows, false);
        free(rows.items);
        tree_free(&flow);
        evr_recording_close(flow.rows.recording);
    }
}

enum {
    HUGE_FRAME_EVENTS = 150000
};

static evr_recording *one_huge_frame(void)
{
    fixture *const f = fixture_create(fresh_path(".evr"));
    for (int i = 1; i <= HUGE_FRAME_EVENTS; i++)
        fixture_handled(f, "Tick", i, "on_tick", 100);
    fixture_frame(f);
    fixture_handled(f, "Last", 0, "on_last", 100);
    fixture_frame(f);
    return fixture_open(f);
}

/* Progress is reported for each page that is read, so it counts the work without a clock. */
static void a_huge_frame_is_read_only_as_far_as_it_is_shown(void **state)
{
    (void)state;
    harness *const shown = harness_open(one_huge_frame());
    assert_contains(harness_draw(shown), "#3 Tick value=3");
    assert_contains(harness_type(shown, "G"), "▸ frame 0");
    assert_contains(harness_cursor(shown), "on_last");
    assert_in_range(shown->progress_calls, 0, QUICK_PAGES);

    shown->cancels = true;
    assert_contains(harness_type(shown, "#149000\r"), "cancelled");
    shown->cancels = false;
    harness_type(shown, "#149000\r");
    assert_contains(harness_cursor(shown), "#149000 Tick value=149000");
    harness_type(shown, "#70000\rkk");
    assert_contains(harness_cursor(shown), "#69999 Tick value=69999");
    harness_close(shown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paged_rows_are_the_rows_of_the_whole_trace_whatever_is_folded),
        cmocka_unit_test(a_huge_frame_is_read_only_as_far_as_it_is_shown),
    };
    return cmocka_run_group_tests(tests, use_utf8, NULL);
}
