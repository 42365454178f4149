/* What is stored as bytes within a row: a saved layout, a payload of it, and a summary. */
#include "store/recording.h"
#include "store/rows/views.h"
#include "tests/fuzz/newer_specimen.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "tests/types/specimens.h"
#include "tools/analysis/state/parts.h"
#include "types/convert.h"
#include "types/decode.h"
#include "types/difference.h"
#include "types/print.h"

enum {
    LIVE_TYPES = 2
};

static const evr_layout *live_layout(size_t which)
{
    static evr_layout *layouts[LIVE_TYPES];
    if (!layouts[which])
        layouts[which] = evr_layout_create(which ? EVR_TYPE(Bag) : EVR_TYPE(Stored), NULL);
    return layouts[which];
}

static evr_bytes sample_of(size_t which)
{
    static evr_buffer wires[LIVE_TYPES];
    const Stored stored = {.text = "text", .blob = {"blob", 4}, .flags = {true}, .words = {"ab"}};
    const Bag bag = bag_of_frame(2);
    if (!wires[which].size)
        evr_wire_encode_into(&wires[which], live_layout(which),
                             which ? (const void *)&bag : &stored);
    return evr_buffer_bytes(&wires[which]);
}

static bool print_difference(void *text, const evr_difference *difference)
{
    evr_print_difference_path(text, difference, true);
    if (difference->how == EVR_MISMATCH_VALUE) {
        evr_print_difference_value(text, difference, EVR_RECORDED, 40);
        evr_print_difference_value(text, difference, EVR_LIVE, 40);
    }
    return true;
}

/* Encoding the rebuilt struct again reads every byte that a handler could. */
static void give_to_program(const evr_layout *layout, evr_bytes wire, size_t which)
{
    const evr_layout *live = live_layout(which);
    evr_plan *plan = evr_plan_create(layout, live);
    evr_buffer room = {0}, again = {0};
    void *native = evr_plan_decode(plan, wire, &room, NULL);
    if (native && evr_wire_encode_into(&again, live, native))
        REQUIRE(evr_wire_is_valid(live, evr_buffer_bytes(&again)));
    evr_native_destroy(live, native);
    if (evr_wire_is_valid(layout, wire)) {
        if (evr_convert_payload(plan, wire, true, &again, NULL))
            REQUIRE(evr_wire_is_valid(live, evr_buffer_bytes(&again)));
        evr_plan_compare(plan, wire, sample_of(which), print_difference, &again);
    }
    evr_buffer_free(&room);
    evr_buffer_free(&again);
    evr_plan_destroy(plan);
}

static bool print_part(void *text, const evr_part *now, const evr_part *before)
{
    (void)before;
    evr_part_print(text, now, 40);
    return true;
}

static void use_payload(const evr_layout *layout, evr_bytes wire, const evr_layout *reloaded)
{
    evr_buffer text = {0}, path = {0};
    const evr_part whole = evr_part_of_payload(layout, wire);
    evr_print_payload(&text, layout, wire, 0);
    evr_part_each_value(&whole, &whole, &path, print_part, &text);
    REQUIRE(is_safe_to_show(evr_buffer_text(&text)));
    evr_plan *plan = evr_plan_create(layout, reloaded);
    REQUIRE(evr_plan_matches(plan, wire, wire));
    evr_plan_destroy(plan);
    evr_buffer_free(&text);
    evr_buffer_free(&path);
}

static void use_layout(const evr_layout *layout, evr_bytes wire, size_t which)
{
    evr_buffer text = {0};
    evr_layout_save(layout, &text);
    evr_layout *again = evr_layout_load(evr_buffer_bytes(&text), NULL);
    REQUIRE(again && evr_layout_hash(again) == evr_layout_hash(layout));
    evr_views_sql(layout, 1, EVR_TYPE_OF_EVENT, layout->name, &text);
    if (evr_wire_is_valid(layout, wire))
        use_payload(layout, wire, again);
    give_to_program(layout, wire, which);
    evr_layout_destroy(again);
    evr_buffer_free(&text);
}

/* The program's type, a saved layout, and the rest. With no layout, the rest is a payload of the
 * program's type, or a summary. */
static void run(evr_bytes input)
{
    const size_t which = take_byte(&input) % LIVE_TYPES;
    const evr_bytes saved = take_piece(&input);
    evr_layout *layout = evr_layout_load(saved, NULL);
    if (layout)
        use_layout(layout, input, which);
    evr_layout_destroy(layout);
    if (saved.size)
        return;
    if (evr_wire_is_valid(live_layout(which), input))
        use_payload(live_layout(which), input, live_layout(which));
    give_to_program(live_layout(which), input, which);
    evr_summary summary = {0};
    evr_summary_load(&summary, input);
    evr_summary_free(&summary);
}

static void take_seed(size_t which, const evr_layout *layout, evr_bytes rest, seed_taker take)
{
    evr_buffer saved = {0}, seed = {0};
    if (layout)
        evr_layout_save(layout, &saved);
    evr_buffer_add(&seed, &(uint8_t){(uint8_t)which}, 1);
    add_piece(&seed, evr_buffer_bytes(&saved));
    evr_buffer_add(&seed, rest.data, rest.size);
    take(evr_buffer_bytes(&seed));
    evr_buffer_free(&saved);
    evr_buffer_free(&seed);
}

static void make_seeds(seed_taker take)
{
    for (size_t which = 0; which < LIVE_TYPES; which++) {
        take_seed(which, live_layout(which), sample_of(which), take);
        take_seed(which, NULL, sample_of(which), take);
    }
    for (size_t which = 0; which < LIVE_TYPES; which++) {
        evr_recording *recording = original_opened(which ? FORM_NEWER : FORM_FULL);
        evr_stored_event event;
        for (uint64_t id = 1; evr_recording_event(recording, id, &event); id++) {
            evr_buffer saved = {0};
            evr_summary summary;
            take_seed(which, event.type->layout, event.payload, take);
            evr_recording_summary(recording, EVR_SUMMARY_DELIVERY, event.type->id, &summary);
            evr_summary_save(&summary, &saved);
            take_seed(which, NULL, evr_buffer_bytes(&saved), take);
            evr_summary_free(&summary);
            evr_buffer_free(&saved);
        }
    }
}

const target values_target = {.name = "values", .run = run, .make_seeds = make_seeds};
