#include "replay/divergence.h"

#include "base/escape.h"
#include "replay/cursor.h"
#include "replay/live.h"
#include "replay/reads.h"
#include "replay/report.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    VALUE_SHOWN = 200,
    FIELDS_NAMED = 6
};

static const char hint_value[] =
    "if the program is unchanged, this comes from something outside: wrap that clock, random "
    "number, key or file in EVR_VALUE, EVR_CLOCK, EVR_POLL or EVR_BLOB";
static const char hint_address[] =
    "this looks like an address, which changes from run to run: use an id, or describe the field "
    "as a pointer or EVR_IGNORED";
static const char hint_rounding[] =
    "this looks like rounding: build with -ffp-contract=off, or describe the field with EVR_APPROX";
static const char hint_type[] = "if the type was changed on purpose, run evr accept";
static const char hint_flow[] =
    "after a refactoring, --loose compares only events and checks; if the program is unchanged, "
    "look for a read that is not wrapped, or an order that depends on addresses";

/* One side of a comparison, recorded or live. */
typedef struct side {
    evr_step step;
    unsigned how;
    evr_call_outcome outcome;
    const char *name, *source;
    const evr_layout *layout;
    evr_bytes wire;
    uint64_t number;
} side;

static side recorded_side(const evr_replay *replay)
{
    const evr_cue *cue = replay->cue;
    const bool has_values = cue->step == EVR_STEP_PUBLISH || cue->step == EVR_STEP_CHECK;
    return (side){.step = (evr_step)cue->step,
                  .how = cue->how,
                  .outcome = (evr_call_outcome)cue->outcome,
                  .name = cue->name ? cue->name->text : "",
                  .source = cue->source ? cue->source->text : "",
                  .layout = cue->type ? cue->type->layout : NULL,
                  .wire = has_values ? evr_cursor_data(replay) : (evr_bytes){0},
                  .number = cue->number};
}

static side live_side(evr_replay *replay, const evr_act *act)
{
    const bool has_values = act->step == EVR_STEP_PUBLISH || act->step == EVR_STEP_CHECK;
    return (side){.step = act->step,
                  .how = act->how,
                  .outcome = act->outcome,
                  .name = act->name ? act->name : "",
                  .source = act->source ? act->source->name : "",
                  .layout = act->layout,
                  .wire = has_values ? evr_live_wire(replay, act->layout, act->payload)
                                     : (evr_bytes){0},
                  .number = act->number};
}

static const char *subject_of(const side *one)
{
    return one->layout && one->step != EVR_STEP_CHECK ? one->layout->name : one->name;
}

static void add_named(evr_buffer *out, const char *before, const char *name)
{
    evr_buffer_add_text(out, before);
    evr_escape_text(out, name);
}

/* What tells two steps of one kind apart is said only where they differ in it. */
static void add_distinctions(evr_buffer *out, const side *one, const side *other)
{
    if (one->how != other->how && one->step == EVR_STEP_PUBLISH)
        add_named(out, ", ", evr_event_kind_name((evr_event_kind)one->how));
    if (one->how != other->how && one->step == EVR_STEP_CALL)
        add_named(out, ", in phase ", evr_call_phase_name((evr_call_phase)one->how));
    if (one->how != other->how && one->step == EVR_STEP_READ)
        add_named(out, ", as a ", evr_read_kind_name((evr_read_kind)one->how));
    if (one->step == EVR_STEP_PUBLISH && strcmp(one->name, other->name) != 0)
        add_named(out, ", on bus ", one->name);
    if (strcmp(one->source, other->source) != 0)
        add_named(out, ", at ", *one->source ? one->source : "no source");
    if (one->step == EVR_STEP_DELIVER)
        evr_buffer_printf(out, " #%" PRIu64, one->number);
    if (one->step == EVR_STEP_DISPATCHED)
        evr_buffer_printf(out, ", with %" PRIu64 " left over", one->number);
}

static void describe(char text[EVR_FINDING_TEXT], const side *one, const side *other)
{
    evr_buffer out = {0};
    evr_step_describe(&out, one->step, subject_of(one));
    if (one->wire.data) {
        evr_buffer_add_text(&out, " {");
        evr_print_payload(&out, one->layout, one->wire, VALUE_SHOWN);
        evr_buffer_add_text(&out, "}");
    }
    if (one->step == other->step)
        add_distinctions(&out, one, other);
    if (one->outcome && other->outcome && one->outcome != other->outcome)
        add_named(&out, ", after a handler's outcome of ", evr_call_outcome_name(one->outcome));
    evr_text_set(text, EVR_FINDING_TEXT, "%s", evr_buffer_text(&out));
    evr_buffer_free(&out);
}

static void begin(evr_replay *replay, evr_finding *finding, const char *subject)
{
    evr_reads_sweep(replay);
    evr_finding_begin(finding, EVR_FOUND_DIVERGENCE, replay->channel);
    EVR_SET_TEXT(finding->subject, "%s", subject);
}

static bool is_effect(evr_step step)
{
    return step == EVR_STEP_PUBLISH || step == EVR_STEP_CHECK;
}

static bool is_closing(evr_step step)
{
    return step == EVR_STEP_RETURN || step == EVR_STEP_DISPATCHED || step == EVR_STEP_FRAME;
}

static void summarise(evr_finding *finding, const side *recorded, const side *live)
{
    evr_buffer wanted = {0}, done = {0};
    evr_step_describe(&wanted, recorded->step, subject_of(recorded));
    evr_step_describe(&done, live->step, subject_of(live));
    const char *expected = evr_buffer_text(&wanted), *actual = evr_buffer_text(&done);
    if (recorded->step == EVR_STEP_END)
        EVR_SET_TEXT(finding->summary, "the program went on past the recording's end, with %s",
                     actual);
    else if (strcmp(expected, actual) == 0)
        EVR_SET_TEXT(finding->summary, "%s is not as recorded",
                     live->step == EVR_STEP_RETURN ? "the last handler's outcome" : actual);
    else if (is_closing(live->step) && !is_closing(recorded->step))
        EVR_SET_TEXT(finding->summary, "%s is missing", expected);
    else if (is_closing(recorded->step) && !is_closing(live->step))
        EVR_SET_TEXT(finding->summary, "%s is not in the recording", actual);
    else
        EVR_SET_TEXT(finding->summary, "%s came instead of %s", actual, expected);
    evr_buffer_free(&wanted);
    evr_buffer_free(&done);
}

void evr_diverge_from_cue(evr_replay *replay, const evr_act *act)
{
    const side live = live_side(replay, act);
    if (replay->concluded)
        return;
    const side recorded = recorded_side(replay);
    const bool is_extra = is_closing(recorded.step) || recorded.step == EVR_STEP_END;
    evr_finding finding;
    begin(replay, &finding, subject_of(is_extra ? &live : &recorded));
    if (recorded.step == EVR_STEP_PUBLISH || recorded.step == EVR_STEP_DELIVER)
        finding.event = recorded.number;
    summarise(&finding, &recorded, &live);
    describe(finding.expected, &recorded, &live);
    describe(finding.actual, &live, &recorded);

    /* Between two handlers, the one that has ended is not to blame. */
    if (live.step == EVR_STEP_CALL && !is_effect(recorded.step) && recorded.step != EVR_STEP_READ)
        EVR_SET_TEXT(finding.handler, "%s", live.name);
    if (recorded.step == EVR_STEP_CALL && live.step == EVR_STEP_RETURN)
        EVR_SET_TEXT(finding.handler, "%s", recorded.name);
    if (is_closing(live.step) && replay->cue->site && *replay->cue->site)
        EVR_SET_TEXT(finding.site, "%s, when it was recorded", replay->cue->site);

    const bool in_flow = !is_effect(recorded.step) && !is_effect(live.step) && !replay->loose;
    EVR_SET_TEXT(finding.hint, "%s", in_flow ? hint_flow : evr_hint_path);
    evr_replay_conclude(replay, &finding);
}

static bool looks_like_an_address(uint64_t bits)
{
    return bits >> 44 && !(bits >> 48) && bits % 8 == 0;
}

static const char *hint_for(const evr_difference *difference, evr_bytes recorded, evr_bytes live)
{
    const evr_pair *pair = difference->pair;
    if (!difference->element_count)
        return hint_type;
    const evr_kind kind = pair->live->kind;
    if (!evr_kind_is_number(kind))
        return hint_value;
    const uint64_t was = evr_wire_bits(pair->recorded, recorded, difference->element);
    const uint64_t is = evr_wire_bits(pair->live, live, difference->element);
    if (evr_kind_is_float(kind))
        return (was > is ? was - is : is - was) <= 16 ? hint_rounding : hint_value;
    return looks_like_an_address(was) && looks_like_an_address(is) ? hint_address : hint_value;
}

static void show_value(char text[EVR_FINDING_TEXT], const evr_layout *layout, const evr_leaf *leaf,
                       evr_bytes wire, const evr_difference *difference)
{
    evr_buffer out = {0};
    if (!leaf)
        evr_buffer_add_text(&out, "no such field");
    else if (difference->element_count && evr_kind_is_number(leaf->kind))
        evr_print_element(&out, leaf, wire, difference->element);
    else
        evr_print_leaf(&out, layout, leaf, wire, VALUE_SHOWN);
    if (leaf && !difference->element_count) {
        evr_buffer_add_text(&out, ", of type ");
        evr_print_leaf_type(&out, leaf);
    }
    evr_text_set(text, EVR_FINDING_TEXT, "%s", evr_buffer_text(&out));
    evr_buffer_free(&out);
}

/* Two long texts look alike when cut short, so the field says where they part. */
static void name_field(evr_finding *finding, const evr_plan *plan, const evr_difference *difference,
                       evr_bytes recorded, evr_bytes live)
{
    const evr_pair *pair = difference->pair;
    EVR_SET_TEXT(finding->field, "%s", pair->name);
    if (!difference->element_count)
        return;
    if (evr_kind_is_number(pair->live->kind)) {
        if (pair->live->count)
            EVR_SET_TEXT(finding->field, "%s[%" PRIu32 "]", pair->name, difference->element);
        return;
    }
    const evr_bytes was = evr_wire_text(plan->recorded, pair->recorded, recorded);
    const evr_bytes is = evr_wire_text(plan->live, pair->live, live);
    size_t same = 0;
    while (same < was.size && same < is.size && was.data[same] == is.data[same])
        same++;
    if (same > VALUE_SHOWN / 8)
        EVR_SET_TEXT(finding->field, "%s, from byte %zu", pair->name, same);
}

static void list_differences(evr_buffer *out, const evr_difference *differences, size_t count)
{
    if (!differences->element_count) {
        evr_buffer_add_text(out, ": ");
        evr_pair_explain(out, differences->pair);
        return;
    }
    for (size_t i = 0; i < count && i < FIELDS_NAMED; i++)
        add_named(out, i ? ", " : " in ", differences[i].pair->name);
    if (count > FIELDS_NAMED)
        evr_buffer_printf(out, " and %zu more", count - FIELDS_NAMED);
}

void evr_diverge_in_fields(evr_replay *replay, const evr_act *act, const evr_plan *plan,
                           evr_bytes live)
{
    const side recorded = recorded_side(replay);
    evr_difference differences[FIELDS_NAMED];
    const size_t count = evr_plan_differences(plan, recorded.wire, live, differences, FIELDS_NAMED);
    if (!count) {
        evr_diverge_from_cue(replay, act);
        return;
    }
    evr_finding finding;
    begin(replay, &finding, subject_of(&recorded));
    if (act->step == EVR_STEP_PUBLISH)
        finding.event = recorded.number;

    evr_buffer summary = {0};
    evr_step_describe(&summary, act->step, subject_of(&recorded));
    evr_buffer_add_text(&summary, " differs");
    if (replay->cue->type->use != EVR_TYPE_OF_SCALAR || !differences->element_count) {
        list_differences(&summary, differences, count);
    }
    name_field(&finding, plan, differences, recorded.wire, live);
    EVR_SET_TEXT(finding.summary, "%s", evr_buffer_text(&summary));
    evr_buffer_free(&summary);

    const evr_pair *pair = differences->pair;
    show_value(finding.expected, plan->recorded, pair->recorded, recorded.wire, differences);
    show_value(finding.actual, plan->live, pair->live, live, differences);
    EVR_SET_TEXT(finding.hint, "%s", hint_for(differences, recorded.wire, live));
    evr_replay_conclude(replay, &finding);
}

void evr_diverge_in_digest(evr_replay *replay)
{
    const bool in_events = evr_cursor_digests(replay).events != replay->digests.events;
    evr_finding finding;
    begin(replay, &finding, "");
    EVR_SET_TEXT(finding.summary, "this frame's %s differ from the lean recording's digest",
                 in_events ? "events" : "dispatches or handler calls");
    EVR_SET_TEXT(finding.hint, "to see which, replay it with --record against a program that "
                               "matches, and then replay that full recording against this one");
    evr_replay_conclude(replay, &finding);
}

void evr_diverge_in_supply(evr_replay *replay, uint64_t event, const char *subject,
                           const char *field, const char *format, ...)
{
    if (replay->concluded)
        return;
    evr_finding finding;
    begin(replay, &finding, subject);
    finding.kind = replay->feeds ? EVR_FOUND_UNVERIFIABLE : EVR_FOUND_DIVERGENCE;
    finding.event = event ? event : finding.event;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.summary, sizeof finding.summary, format, arguments);
    va_end(arguments);
    EVR_SET_TEXT(finding.summary, "%s", finding.summary);
    EVR_SET_TEXT(finding.field, "%s", field);
    if (!replay->feeds)
        EVR_SET_TEXT(finding.hint, "%s", *field ? hint_type : evr_hint_path);
    evr_replay_conclude(replay, &finding);
}
