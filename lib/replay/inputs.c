#include "replay/inputs.h"

#include "bus/session_access.h"
#include "platform/process.h"
#include "replay/additions.h"
#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/divergence.h"
#include "replay/finding.h"
#include "replay/live.h"
#include "replay/posts.h"
#include "replay/verdict.h"
#include "types/convert.h"
#include "types/decode.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum {
    AWAIT_SLICE_NS = 50000000,
    /* A worker may be this far ahead of where it was in the recorded run. */
    STALE_POST_NS = 1000000000,
    STALE_POST_FRAMES = 60
};

/* Once the verdict is in, a post that the program has stopped making must not hold it up. */
#define AWAIT_AFTER_VERDICT_S 0.25
/* A shrunk run may well have lost whatever set the other thread to work. */
#define AWAIT_WHILE_SHRINKING_S 1.0

/* One recorded input, on its way into the program. */
typedef struct arrival {
    evr_replay *replay;
    evr_name *bus;
    const evr_record *recorded;
    const char *name; /* of the type */
    evr_type_info *type;
    evr_name *source;
    const evr_plan *plan;
    evr_bytes wire; /* in the plan's recorded form */
    uint64_t awaited_since_ticks;
} arrival;

#define FAIL_INPUT(self, format, ...)                                                              \
    evr_diverge_in_supply((self)->replay, (self)->recorded->event_id, (self)->name,                \
                          "input #%" PRIu64 " %s" format, (self)->recorded->event_id,              \
                          (self)->name, __VA_ARGS__)

static bool is_awaited(const arrival *input)
{
    return input->type->use == EVR_TYPE_OF_AWAITED;
}

/* The wait ends here, because the post is recorded, with the time, as soon as it is taken. */
static evr_post_choice end_wait_at_post(const evr_post_info *post, void *context)
{
    const arrival *input = context;
    if (!post->is_input || post->type != input->type || post->source != input->source)
        return EVR_POST_PASS;
    const evr_bytes live = evr_live_wire(input->replay, input->type->layout, post->payload);
    evr_record recorded = *input->recorded;
    recorded.data = input->wire;
    if (!live.data || evr_payloads_differ(&input->replay->comparator, &recorded, input->plan, live))
        return EVR_POST_PASS;
    evr_control_end_wait(input->replay, input->awaited_since_ticks);
    return EVR_POST_TAKE;
}

static bool await(arrival *input)
{
    evr_replay *replay = input->replay;
    const double timeout_s = replay->concluded ? AWAIT_AFTER_VERDICT_S
                                               : evr_request_timeout_s(&replay->channel->request);
    bool came = false;
    input->awaited_since_ticks = evr_control_begin_wait(replay);
    for (double waited_s = 0; !came && (timeout_s < 0 || waited_s < timeout_s);) {
        came = evr_bus_find_post(input->bus, end_wait_at_post, input, AWAIT_SLICE_NS);
        if (!came && !evr_is_in_debugger())
            waited_s += (double)AWAIT_SLICE_NS / 1e9;
    }
    if (!came)
        evr_control_end_wait(replay, input->awaited_since_ticks);
    if (!came && !replay->is_rerun)
        FAIL_INPUT(input, " is awaited, and %s",
                   "the program did not post one with the recorded fields in time");
    return came;
}

bool evr_inputs_await_descriptor(evr_replay *replay, int file)
{
    const evr_channel *channel = replay->channel;
    double timeout_s = evr_request_timeout_s(&channel->request);
    if (replay->concluded)
        timeout_s = AWAIT_AFTER_VERDICT_S;
    else if (replay->is_rerun && !channel->request.keeps_pace && !channel->has_gone_on)
        timeout_s = AWAIT_WHILE_SHRINKING_S;
    const uint64_t began_ticks = evr_control_begin_wait(replay);
    bool came = false;
    for (double waited_s = 0; !came && (timeout_s < 0 || waited_s < timeout_s);) {
        const int count =
            poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, AWAIT_SLICE_NS / 1000000);
        came = count > 0;
        if (!count && !evr_is_in_debugger())
            waited_s += (double)AWAIT_SLICE_NS / 1e9;
    }
    evr_control_end_wait(replay, began_ticks);
    return came;
}

static bool inject(const arrival *input)
{
    evr_replay *replay = input->replay;
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    void *payload = evr_plan_decode(input->plan, input->wire, &replay->native, &error);
    /* The event may outlive an in-process replay, and the recording's text does not. */
    const char *site = input->recorded->names.site;
    site = replay->options.in_process || !*site ? NULL : site;
    const bool is_injected =
        payload && evr_bus_inject(input->bus, input->type, input->source, payload, site) == EVR_OK;
    evr_native_destroy(input->plan->live, payload);
    if (is_injected)
        return true;
    evr_replay_refuse(replay, "cannot inject input #%" PRIu64 " %s: %s", input->recorded->event_id,
                      input->name, error.message);
    return false;
}

static bool hand_over(arrival *input)
{
    input->replay->injecting = input->recorded->event_id;
    const bool taken = is_awaited(input) ? await(input) : inject(input);
    input->replay->injecting = 0;
    return taken;
}

/* For a payload whose fields are not quite the program's. */
static bool hand_over_converted(arrival *input)
{
    evr_replay *replay = input->replay;
    const bool written_by_hand = replay->outline->run.ending.kind == EVR_END_NONE;
    evr_buffer wire = {0};
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    evr_plan *plan = evr_convert_payload(input->plan, input->wire, !written_by_hand, &wire, &error)
                         ? evr_plan_create(input->type->layout, input->type->layout)
                         : NULL;
    evr_gaps_lock();
    if (!written_by_hand)
        evr_list_fields(replay->channel->finding.lost_fields, EVR_FINDING_TEXT, input->name,
                        input->plan, EVR_PAIR_GONE);
    evr_gaps_unlock();
    input->plan = plan;
    input->wire = evr_buffer_bytes(&wire);
    const bool taken = plan && hand_over(input);
    if (!plan && written_by_hand)
        evr_diverge_in_supply(replay, input->recorded->event_id, input->name, "%s: %s: %s",
                              input->recorded->names.site, input->name, error.message);
    else if (!plan)
        FAIL_INPUT(input, ": %s", error.message);
    evr_plan_destroy(plan);
    evr_buffer_free(&wire);
    return taken;
}

static const evr_pair *first_unstored(const evr_plan *plan)
{
    for (uint32_t i = 0; i < plan->pair_count; i++) {
        const evr_leaf *recorded = plan->pairs[i].recorded, *live = plan->pairs[i].live;
        if (live && (!live->wire_size || (recorded && !recorded->wire_size)))
            return &plan->pairs[i];
        if (live && !plan->pairs[i].elements && live->element && live->element->has_unstored)
            return &plan->pairs[i];
    }
    return NULL;
}

static bool pass_plan(arrival *input)
{
    evr_replay *replay = input->replay;
    const evr_plan *plan = input->plan;
    const evr_pair *unstored = plan->can_decode || is_awaited(input) ? NULL : first_unstored(plan);
    if (unstored) {
        evr_replay_refuse(replay,
                          "input #%" PRIu64 " %s cannot be rebuilt, because its field \"%s\" is a "
                          "pointer or a secret; register the type as awaited, or leave that out",
                          input->recorded->event_id, input->name, unstored->name);
        return false;
    }
    /* Those who recorded format 1 were promised zeroes for such members. */
    if (plan->live->loses_members && !is_awaited(input) && replay->outline->run.setup.format != 1) {
        evr_replay_refuse(replay,
                          "input #%" PRIu64 " %s cannot be rebuilt, because its description leaves "
                          "members out; list them all, or register the type as awaited",
                          input->recorded->event_id, input->name);
        return false;
    }
    if (!plan->changed_count && (plan->can_decode || is_awaited(input)))
        return hand_over(input);
    if (plan->changed_count && !replay->is_rerun)
        evr_diverge_in_input_fields(replay, input->recorded, plan);
    if (replay->is_rerun || !plan->changed_count)
        return hand_over_converted(input);
    return plan->can_decode && !is_awaited(input) && hand_over(input);
}

static bool find_plan(arrival *input)
{
    evr_plan **plan = &evr_live_type(input->replay, input->type)->plan;
    const evr_layout *planned = *plan ? (*plan)->recorded : NULL;
    if (!evr_plan_update(plan, input->recorded->type, input->type)) {
        evr_replay_refuse(input->replay, "out of memory");
        return false;
    }
    if ((*plan)->recorded != planned)
        evr_additions_meet_plan(input->replay, input->recorded, *plan);
    input->plan = *plan;
    return true;
}

static bool supply_one(evr_replay *replay, evr_name *bus, const evr_record *recorded)
{
    const evr_name *source = recorded->names.source;
    arrival input = {.replay = replay, .bus = bus, .recorded = recorded, .wire = recorded->data};
    input.name = recorded->type->layout->name;
    input.type = evr_bus_need_type(bus, input.name);
    input.source = source ? evr_bus_find_source(bus, source->text) : NULL;
    if (!input.type || (source && !input.source)) {
        if (!replay->is_rerun && !input.type)
            evr_diverge_in_input_type(replay, recorded, bus);
        else if (!replay->is_rerun)
            FAIL_INPUT(&input, " is aimed at source %s, which does not exist", source->text);
        return false;
    }
    return find_plan(&input) && pass_plan(&input);
}

/* An input whose swap never came is due at every later one. */
static bool is_due(const evr_record *input, evr_moment swap)
{
    return !evr_moment_precedes(swap, (evr_moment){input->frame, input->posting.ordinal});
}

/* A scenario's input that names no bus waits for one that has its type. */
static void supply_due(evr_replay *replay, evr_name *bus, evr_input_queue *queue, evr_moment swap,
                       bool for_any_bus)
{
    for (;;) {
        evr_cursor_look_ahead(replay, queue, swap.frame + 1);
        const evr_record *input = evr_queue_first(queue);
        if (!input || !is_due(input, swap) ||
            (for_any_bus && !evr_bus_find_type(bus, input->type->layout->name)))
            return;
        if (input->kind == EVR_RECORD_RECEIVE) {
            /* The bus that dropped it has gone, or else that is still to come. */
            if (input->posting.with_bus && input->frame >= swap.frame)
                return;
            if (!input->posting.with_bus)
                evr_posts_receive(replay, bus, input);
        } else if (supply_one(replay, bus, input)) {
            EVR_COUNT(replay, inputs, 1);
            EVR_SHOW(replay, last_input, input->event_id);
        }
        EVR_COUNT(replay, consumed, 1);
        evr_queue_drop(&replay->queues, queue);
    }
}

void evr_inputs_show_posts_left(evr_replay *replay)
{
    const int64_t left = (int64_t)(evr_awaited_posts_left() - replay->posts_left_before);
    if (replay->compares)
        EVR_SHOW(replay, posts_left, left > 0 ? (uint64_t)left : 0);
}

static evr_post_choice keep_if_anonymous(const evr_post_info *post, void *kept)
{
    if (!evr_post_is_anonymous(post))
        return EVR_POST_PASS;
    *(evr_post_info *)kept = *post;
    return EVR_POST_FOUND;
}

static evr_post_info oldest_anonymous_post(const evr_replay *replay, evr_name *bus)
{
    evr_post_info post = {0};
    if (evr_awaited_posts_left() != replay->posts_left_before)
        evr_bus_find_post(bus, keep_if_anonymous, &post, 0);
    return post;
}

static void name_old_post(const evr_replay *replay, const evr_name *bus, const evr_post_info *post)
{
    evr_channel *channel = replay->channel;
    evr_buffer receiver = {0};
    evr_channel_describe_stream(channel, replay->place, &receiver);
    evr_gaps_lock();
    channel->old_post[0] = 0;
    if (post->type && post->is_input)
        EVR_SET_TEXT(channel->old_post, "%s from %s", post->type->layout->name,
                     post->site ? post->site : "an unknown place");
    else if (post->type)
        EVR_SET_TEXT(channel->old_post, "%s from a thread with no name at %s, to bus %s of %s",
                     post->type->layout->name, post->site ? post->site : "an unknown place",
                     bus->text, evr_buffer_text(&receiver));
    evr_gaps_unlock();
    evr_buffer_free(&receiver);
}

/* Follows one anonymous post that the recording has not asked for, until it does. */
static void follow_old_post(evr_replay *replay, evr_name *bus)
{
    evr_channel *channel = replay->channel;
    if (!replay->compares || replay->side || (replay->old_post.bus && replay->old_post.bus != bus))
        return;
    const evr_post_info post = oldest_anonymous_post(replay, bus);
    if (!post.type && !replay->old_post.bus)
        return;
    if (post.stamp + (uintptr_t)post.slots != replay->old_post.identity || !replay->old_post.bus) {
        replay->old_post.bus = post.type ? bus : NULL;
        replay->old_post.identity = post.stamp + (uintptr_t)post.slots;
        replay->old_post.frame = replay->now.frame;
        replay->old_post.time_ns = replay->time_ns;
        name_old_post(replay, bus, &post);
    }
    channel->post_is_stale = replay->outline->run.setup.untimed
                                 ? replay->now.frame - replay->old_post.frame >= STALE_POST_FRAMES
                                 : replay->time_ns - replay->old_post.time_ns >= STALE_POST_NS;
}

evr_input_queue *evr_inputs_count_swap(evr_replay *replay, const evr_name *bus)
{
    const uint64_t frame = replay->now.frame;
    evr_input_queue *queue = evr_queue_of_bus(&replay->queues, bus->hash);
    if (queue)
        queue->at = (evr_moment){frame, queue->at.frame == frame ? queue->at.segment + 1 : 1};
    else
        evr_replay_refuse(replay, "out of memory");
    return queue;
}

void evr_inputs_supply(evr_replay *replay, evr_name *bus)
{
    if (replay->as_side.in_extra_swap) {
        evr_posts_receive_free(replay, bus);
        return;
    }
    evr_input_queue *queue = evr_inputs_count_swap(replay, bus);
    if (!queue)
        return;
    supply_due(replay, bus, queue, queue->at, false);
    evr_input_queue *unnamed = replay->is_rerun && !replay->side
                                   ? evr_queue_of_bus(&replay->queues, evr_hash_text(""))
                                   : NULL;
    if (unnamed)
        supply_due(replay, bus, unnamed, queue->at, true);
    evr_posts_receive_free(replay, bus);
    follow_old_post(replay, bus);
    evr_inputs_show_posts_left(replay);
    evr_cursor_settle(replay, false);
    evr_cursor_show_reach(replay);
}

void evr_inputs_supply_last(evr_replay *replay, evr_name *bus)
{
    evr_input_queue *queue = evr_queue_of_bus(&replay->queues, bus->hash);
    /* A side stream's last turns may have been idle but for their timers, and need not be made. */
    const uint64_t frames = replay->side ? UINT64_MAX : replay->now.frame + 1;
    while (queue) {
        evr_cursor_look_ahead(replay, queue, frames);
        const evr_record *first = evr_queue_first(queue);
        if (!first || first->kind != EVR_RECORD_RECEIVE || !first->posting.with_bus ||
            first->frame >= frames ||
            (replay->side && !evr_cursor_thread_lasts_until(replay, first->frame)))
            break;
        evr_posts_receive(replay, bus, first);
        EVR_COUNT(replay, consumed, 1);
        evr_queue_drop(&replay->queues, queue);
    }
    evr_posts_receive_free(replay, bus);
    const evr_post_info left = oldest_anonymous_post(replay, bus);
    if (left.type && replay->compares)
        name_old_post(replay, bus, &left);
    if (replay->old_post.bus == bus)
        replay->old_post.bus = NULL;
    evr_cursor_settle(replay, false);
}

bool evr_inputs_are_due(const evr_replay *replay)
{
    for (size_t i = 0; replay->queues.held_inputs && i < replay->queues.all.count; i++) {
        const evr_record *first = evr_queue_first(replay->queues.all.items[i]);
        if (first &&
            (first->kind == EVR_RECORD_EVENT ||
             (first->kind == EVR_RECORD_RECEIVE && !first->posting.with_bus)) &&
            first->frame <= replay->now.frame)
            return true;
    }
    return false;
}
