/* What is stored as bytes within a row: a saved layout, a payload of it, and a summary. */
#include "store/recording.h"
#include "store/rows/views.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/targets.h"
#include "tests/types/specimens.h"
#include "types/decode.h"
#include "types/difference.h"
#include "types/print.h"

static const evr_layout *live_layout(void)
{
    static evr_layout *layout;
    return layout ? layout : (layout = evr_layout_create(EVR_TYPE(Stored), NULL));
}

/* Encoding the rebuilt struct again reads every byte that a handler could. */
static void rebuild(const evr_layout *layout, evr_bytes wire)
{
    evr_plan *plan = evr_plan_create(layout, live_layout());
    evr_buffer room = {0}, again = {0};
    const void *native = evr_plan_decode(plan, wire, &room, NULL);
    if (native) {
        const size_t size = evr_wire_size(live_layout(), native);
        evr_wire_encode(live_layout(), native, evr_buffer_extend(&again, size), size);
        REQUIRE(evr_wire_is_valid(live_layout(), evr_buffer_bytes(&again)));
        evr_plan_matches(plan, wire, evr_buffer_bytes(&again));
    }
    evr_buffer_free(&room);
    evr_buffer_free(&again);
    evr_plan_destroy(plan);
}

static void use_layout(const evr_layout *layout, evr_bytes wire)
{
    evr_buffer text = {0};
    evr_layout_save(layout, &text);
    evr_layout *again = evr_layout_load(evr_buffer_bytes(&text), NULL);
    REQUIRE(again && evr_layout_hash(again) == evr_layout_hash(layout));
    evr_buffer_clear(&text);
    evr_views_sql(layout, 1, EVR_TYPE_OF_EVENT, layout->name, &text);
    evr_buffer_clear(&text);
    if (evr_wire_is_valid(layout, wire)) {
        evr_print_payload(&text, layout, wire, 0);
        REQUIRE(!strchr(evr_buffer_text(&text), '\033'));
        evr_plan *plan = evr_plan_create(layout, again);
        REQUIRE(evr_plan_matches(plan, wire, wire));
        evr_plan_destroy(plan);
    }
    rebuild(layout, wire);
    evr_layout_destroy(again);
    evr_buffer_free(&text);
}

static void run(evr_bytes input)
{
    const evr_bytes saved = take_piece(&input);
    evr_layout *layout = evr_layout_load(saved, NULL);
    if (layout)
        use_layout(layout, input);
    evr_layout_destroy(layout);
    rebuild(live_layout(), input);
    evr_summary summary = {0};
    evr_summary_load(&summary, input);
    evr_summary_free(&summary);
}

static void take_pair(const evr_layout *layout, evr_buffer *rest, seed_taker take)
{
    evr_buffer saved = {0}, seed = {0};
    evr_layout_save(layout, &saved);
    add_piece(&seed, evr_buffer_bytes(&saved));
    evr_buffer_add(&seed, rest->data, rest->size);
    take(evr_buffer_bytes(&seed));
    evr_buffer_free(&saved);
    evr_buffer_free(&seed);
    evr_buffer_clear(rest);
}

static void make_seeds(seed_taker take)
{
    evr_buffer rest = {0};
    const Stored stored = {.text = "text", .blob = {"blob", 4}, .flags = {true}, .words = {"ab"}};
    const size_t size = evr_wire_size(live_layout(), &stored);
    evr_wire_encode(live_layout(), &stored, evr_buffer_extend(&rest, size), size);
    take_pair(live_layout(), &rest, take);

    evr_recording *recording = evr_recording_open(original_copy(FORM_FULL), NULL);
    evr_stored_event event;
    for (uint64_t id = 1; evr_recording_event(recording, id, &event); id++) {
        evr_buffer_add(&rest, event.payload.data, event.payload.size);
        take_pair(event.type->layout, &rest, take);
        evr_summary summary;
        evr_recording_summary(recording, EVR_SUMMARY_DELIVERY, event.type->id, &summary);
        evr_summary_save(&summary, &rest);
        evr_summary_free(&summary);
        take_pair(event.type->layout, &rest, take);
    }
    evr_recording_close(recording);
    evr_buffer_free(&rest);
}

const target values_target = {"values", run, make_seeds};
