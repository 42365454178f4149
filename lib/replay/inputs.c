#include "replay/inputs.h"

#include "base/hash.h"
#include "platform/process.h"
#include "replay/convert.h"
#include "replay/cursor.h"
#include "replay/divergence.h"
#include "replay/live.h"
#include "replay/report.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    AWAIT_SLICE_NS = 50000000
};

/* Once the verdict is in, a post that the program has stopped making must not hold it up. */
#define AWAIT_AFTER_VERDICT_S 0.25

typedef struct arrival {
    evr_replay *replay;
    evr_seen_bus *bus;
    const evr_supply *supply;
    const char *name; /* of the type */
    evr_seen_type *type;
    evr_seen_source *source;
    const evr_plan *plan;
    evr_bytes wire; /* in the plan's recorded form */
} arrival;

#define FAIL_INPUT(self, field, format, ...)                                                       \
    evr_diverge_in_supply((self)->replay, (self)->supply->input.id, (self)->name, field,           \
                          "input #%" PRIu64 " %s" format, (self)->supply->input.id, (self)->name,  \
                          __VA_ARGS__)

static bool is_the_awaited_post(const evr_seen_event *posted, void *context)
{
    const arrival *input = context;
    if (posted->source != input->source)
        return false;
    const evr_bytes live = evr_live_wire(input->replay, input->type->layout, posted->payload);
    return live.data && evr_plan_matches(input->plan, input->wire, live);
}

static bool await(arrival *input)
{
    evr_replay *replay = input->replay;
    const double timeout_s = replay->concluded ? AWAIT_AFTER_VERDICT_S
                                               : evr_request_timeout_s(&replay->channel->request);
    bool came = false;
    EVR_SHOW(replay, waiting, true);
    for (double waited_s = 0; !came && (timeout_s < 0 || waited_s < timeout_s);) {
        came = evr_seam_await(input->bus, input->type, is_the_awaited_post, input,
                              AWAIT_SLICE_NS) == EVR_OK;
        if (!came && !evr_process_look(getpid()).traced)
            waited_s += AWAIT_SLICE_NS / 1e9;
    }
    EVR_SHOW(replay, waiting, false);
    if (!came && !replay->feeds)
        FAIL_INPUT(input, "", " is awaited, and %s",
                   "the program did not post one with the recorded fields in time");
    return came;
}

static bool inject(const arrival *input)
{
    evr_replay *replay = input->replay;
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    const void *payload = evr_plan_decode(input->plan, input->wire, &replay->native, &error);
    /* The event may outlive an in-process replay, and the recording's text does not. */
    const char *site = input->supply->input.site;
    site = replay->options.in_process || !*site ? NULL : site;
    if (payload && evr_seam_inject(input->bus, input->type, input->source, payload, site) == EVR_OK)
        return true;
    evr_replay_refuse(replay, "cannot inject input #%" PRIu64 " %s: %s", input->supply->input.id,
                      input->name, error.message);
    return false;
}

static bool hand_over(arrival *input)
{
    input->replay->injecting = input->supply->input.id;
    const bool taken = input->type->awaited ? await(input) : inject(input);
    input->replay->injecting = 0;
    return taken;
}

/* A feed takes a payload whose fields are not quite the program's. */
static bool hand_over_converted(arrival *input)
{
    evr_replay *replay = input->replay;
    const bool written_by_hand = replay->outline->run.ending.kind == EVR_END_NONE;
    evr_buffer wire = {0};
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    evr_plan *plan = evr_convert_payload(input->plan, input->wire, !written_by_hand, &wire, &error)
                         ? evr_plan_create(input->type->layout, input->type->layout)
                         : NULL;
    evr_list_fields(input->replay->channel->finding.lost_fields, input->name, input->plan,
                    EVR_PAIR_GONE);
    input->plan = plan;
    input->wire = evr_buffer_bytes(&wire);
    const bool taken = plan && hand_over(input);
    if (!plan && written_by_hand)
        evr_diverge_in_supply(replay, input->supply->input.id, input->name, "", "%s: %s: %s",
                              input->supply->input.site, input->name, error.message);
    else if (!plan)
        FAIL_INPUT(input, "", ": %s", error.message);
    evr_plan_destroy(plan);
    evr_buffer_free(&wire);
    return taken;
}

static void report_change(const arrival *input, const evr_pair *pair)
{
    evr_buffer words = {0};
    evr_pair_explain(&words, pair);
    FAIL_INPUT(input, pair->name, " has changed: %s", evr_buffer_text(&words));
    evr_buffer_free(&words);
}

static const evr_pair *first_unstored(const evr_plan *plan)
{
    for (uint32_t i = 0; i < plan->pair_count; i++) {
        const evr_leaf *recorded = plan->pairs[i].recorded, *live = plan->pairs[i].live;
        if (live && (!live->wire_size || (recorded && !recorded->wire_size)))
            return &plan->pairs[i];
    }
    return NULL;
}

static bool pass_plan(arrival *input)
{
    evr_replay *replay = input->replay;
    const evr_plan *plan = input->plan;
    const evr_pair *unstored =
        plan->can_decode || input->type->awaited ? NULL : first_unstored(plan);
    if (unstored) {
        evr_replay_refuse(replay,
                          "input #%" PRIu64 " %s cannot be rebuilt, because its field \"%s\" is a "
                          "pointer or a secret; register the type as awaited, or leave that out",
                          input->supply->input.id, input->name, unstored->name);
        return false;
    }
    if (!plan->changed_count)
        return hand_over(input);
    if (replay->feeds)
        return hand_over_converted(input);
    report_change(input, evr_plan_first_change(plan));
    return plan->can_decode && !input->type->awaited && hand_over(input);
}

static bool supply_one(evr_replay *replay, evr_seen_bus *bus, const evr_supply *supply)
{
    const evr_known_name *source = supply->input.source;
    arrival input = {.replay = replay, .bus = bus, .supply = supply};
    input.name = supply->input.type->layout->name;
    input.wire = evr_supply_data(supply);
    input.type = evr_seam_find_type(bus, input.name);
    input.source = source->hash ? evr_seam_find_source(bus, source->text) : NULL;
    if (!input.type || (source->hash && !input.source)) {
        if (!replay->feeds && !input.type)
            FAIL_INPUT(&input, "", " is of a type that bus %s does not have", bus->name);
        else if (!replay->feeds)
            FAIL_INPUT(&input, "", " is aimed at source %s, which does not exist", source->text);
        return false;
    }
    input.plan = evr_live_plan(replay, input.type, supply->input.type);
    return input.plan && pass_plan(&input);
}

/* An input whose swap never came is due at every later one. */
static bool is_due(const evr_supply *supply, evr_moment swap)
{
    return supply->frame < swap.frame ||
           (supply->frame == swap.frame && supply->segment <= swap.segment);
}

/* A scenario's input that names no bus waits for one that has its type. */
static void supply_due(evr_replay *replay, evr_seen_bus *bus, evr_stock *stock, evr_moment swap,
                       bool for_any_bus)
{
    for (;;) {
        evr_cursor_look_ahead(replay, stock, swap.frame + 1);
        const evr_supply *supply = evr_stock_first(stock);
        if (!supply || !is_due(supply, swap) ||
            (for_any_bus && !evr_seam_find_type(bus, supply->input.type->layout->name)))
            return;
        if (supply_one(replay, bus, supply)) {
            EVR_TALLY(replay, inputs, 1);
            EVR_SHOW(replay, last_input, supply->input.id);
        }
        EVR_TALLY(replay, consumed, 1);
        evr_stock_drop(&replay->stocks, stock);
    }
}

void evr_inputs_supply(evr_replay *replay, evr_seen_bus *bus)
{
    const uint64_t frame = replay->now.frame;
    evr_stock *stock =
        evr_stock_get(&replay->stocks, evr_live_bus(replay, bus)->hash, EVR_SUPPLY_INPUT);
    if (!stock) {
        evr_replay_refuse(replay, "out of memory");
        return;
    }
    stock->at = (evr_moment){frame, stock->at.frame == frame ? stock->at.segment + 1 : 1};
    supply_due(replay, bus, stock, stock->at, false);
    evr_stock *unnamed =
        replay->feeds ? evr_stock_get(&replay->stocks, evr_hash_text(""), EVR_SUPPLY_INPUT) : NULL;
    if (unnamed)
        supply_due(replay, bus, unnamed, stock->at, true);
    evr_cursor_settle(replay, false);
    evr_cursor_show_reach(replay);
}

bool evr_inputs_are_due(const evr_replay *replay)
{
    for (size_t i = 0; replay->stocks.held_inputs && i < replay->stocks.all.count; i++) {
        const evr_supply *first = evr_stock_first(replay->stocks.all.items[i]);
        if (first && first->kind == EVR_SUPPLY_INPUT && first->frame <= replay->now.frame)
            return true;
    }
    return false;
}
