#include "tools/analysis/diff/diff.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/report/page.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

#include <inttypes.h>

#define USUAL_RATIO 1.25

enum {
    COUNTS_SHOWN = 20
};

enum {
    LOOSE,
    MAX_SLOWDOWN,
    NOISE,
    JSON
};

static const evr_option options[] = {
    [LOOSE] = {.name = "loose",
               .help = "compare only events and checks, not swaps or handler calls"},
    [MAX_SLOWDOWN] = {.name = "max-slowdown",
                      .kind = EVR_OPTION_REAL,
                      .argument = "RATIO",
                      .help = "exit 1 if a handler's median time grows past this ratio"},
    [NOISE] = {.name = "noise",
               .kind = EVR_OPTION_DURATION,
               .argument = "TIME",
               .help = "ignore a slowdown that adds less than this over all calls",
               .preset = "1ms"},
    [JSON] = EVR_JSON_OPTION,
    {0}};

typedef struct report {
    evr_recording *recordings[2];
    const evr_option_value *given;
    evr_diff diff;
    evr_page page;
} report;

static const struct {
    const char *name;
    const char *phrase;
} subjects[] = {
    [EVR_DIFF_FLOW] = {"flow", "the flow"},
    [EVR_DIFF_INPUT] = {"input", "an input"},
    [EVR_DIFF_EVENT] = {"event", "an event"},
    [EVR_DIFF_CALL] = {"call", "a handler call"},
    [EVR_DIFF_CHECK] = {"check", "a check"},
    [EVR_DIFF_FRAME] = {"frame", "its events or calls"},
    [EVR_DIFF_ENDING] = {"ending", "the ending"},
};

static bool is_too_slow(const report *r, const evr_slowdown *slowdown)
{
    return r->given[MAX_SLOWDOWN].given && slowdown->ratio > r->given[MAX_SLOWDOWN].real;
}

static bool has_too_slow(const report *r)
{
    return r->diff.slowdowns.count && is_too_slow(r, r->diff.slowdowns.items);
}

static size_t fields_listed(const evr_first_difference *first)
{
    return first->field_count < EVR_DIFF_FIELDS_MAX ? first->field_count : EVR_DIFF_FIELDS_MAX;
}

static void print_place(report *r, size_t side)
{
    evr_page *page = &r->page;
    evr_diff_place *place = &r->diff.first.places[side];
    evr_buffer_printf(&page->line, "  %c  %s", "AB"[side], evr_buffer_text(&place->text));
    evr_page_end_line(page);
    if (!place->site && !place->cause.event)
        return;
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    evr_buffer_add_text(&page->line, "   ");
    if (place->cause.event) {
        evr_buffer_add_text(&page->line, "  from ");
        evr_say_cause(&page->line, r->recordings[side], place->cause);
    }
    evr_say_named(&page->line, "  @ ", r->recordings[side], place->site);
    evr_page_end_line(page);
}

static const char *value_text(evr_buffer *value)
{
    return value->size ? evr_buffer_text(value) : "(no such field)";
}

static void print_first(report *r)
{
    evr_page *page = &r->page;
    evr_first_difference *first = &r->diff.first;
    evr_buffer_printf(&page->line, "The first difference is in frame %" PRIu64 ", in %s",
                      first->frame, subjects[first->subject].phrase);
    evr_page_end_line(page);
    print_place(r, 0);
    print_place(r, 1);
    for (size_t i = 0; i < fields_listed(first); i++) {
        evr_field_change *field = &first->fields[i];
        evr_page_emphasise(page, EVR_EMPHASIS_ALARM);
        evr_buffer_printf(&page->line, "  %s: %s -> %s", evr_buffer_text(&field->name),
                          value_text(&field->values[0]), value_text(&field->values[1]));
        if (i + 1 == fields_listed(first) && first->field_count > i + 1)
            evr_buffer_printf(&page->line, ", and %zu more fields", first->field_count - i - 1);
        evr_page_end_line(page);
    }
    if (first->outside_read) {
        evr_buffer_add_text(&page->line, "  The runs had read different values of \"");
        evr_escape_text(&page->line, first->outside_read);
        evr_buffer_add_text(&page->line, "\"; \"evr replay --record\" gives both the same.");
        evr_page_end_line(page);
    }
}

static void print_behaviour(report *r)
{
    const evr_diff *diff = &r->diff;
    evr_buffer *line = &r->page.line;
    evr_page_emphasise(&r->page, EVR_EMPHASIS_STRONG);
    if (diff->has_first) {
        print_first(r);
        return;
    }
    if (diff->behaviour == EVR_BEHAVIOUR_UNDECIDED) {
        evr_buffer_printf(line, "Cannot tell whether they behave the same: %s",
                          diff->undecided_because);
    } else if (diff->behaviour == EVR_BEHAVIOUR_DIFFERENT) {
        evr_buffer_add_text(line, "The logic thread behaved the same, but the counts differ");
    } else {
        evr_say_counted_after(line, "Same behaviour over ",
                              evr_recording_run(r->recordings[0])->frames, "frame");
        if (diff->not_compared)
            evr_buffer_printf(line, "; not compared: %s", diff->not_compared);
    }
    evr_page_end_line(&r->page);
}

static void print_counts(report *r)
{
    evr_page_heading(&r->page, "Counts");
    evr_columns table = {0};
    evr_buffer_add_text(&table.cells, "A\tB\tchange\t\n");
    for (size_t i = 0; i < r->diff.counts.count && i < COUNTS_SHOWN; i++) {
        const evr_count_change *change = &r->diff.counts.items[i];
        const uint64_t a = change->counts[0], b = change->counts[1];
        evr_columns_count(&table, a);
        evr_columns_count(&table, b);
        evr_buffer_add_text(&table.cells, b > a ? "+" : "-");
        evr_columns_count(&table, b > a ? b - a : a - b);
        evr_buffer_printf(&table.cells, "%s ", change->what);
        evr_columns_end_row(&table, change->name);
    }
    if (r->diff.counts.count > COUNTS_SHOWN)
        evr_buffer_add_text(&table.cells, "\t\t\t... --json lists them all\n");
    evr_page_table(&r->page, &table);
}

static void print_slowdowns(report *r)
{
    evr_page_heading(&r->page, "Handlers that got slower");
    evr_columns table = {0};
    evr_buffer_add_text(&table.cells, "A p50\tB p50\tratio\tA p99\tB p99\t\n");
    for (size_t i = 0; i < r->diff.slowdowns.count; i++) {
        const evr_slowdown *slowdown = &r->diff.slowdowns.items[i];
        evr_columns_duration(&table, slowdown->p50_ns[0]);
        evr_columns_duration(&table, slowdown->p50_ns[1]);
        evr_buffer_printf(&table.cells, "%.2fx\t", slowdown->ratio);
        evr_columns_duration(&table, slowdown->p99_ns[0]);
        evr_columns_duration(&table, slowdown->p99_ns[1]);
        evr_escape_text(&table.cells, slowdown->handler);
        evr_columns_end_row(&table, is_too_slow(r, slowdown) ? "  (past --max-slowdown)" : "");
    }
    evr_page_table(&r->page, &table);
}

static void print_text(report *r)
{
    print_behaviour(r);
    if (r->diff.counts.count)
        print_counts(r);
    if (r->diff.slowdowns.count)
        print_slowdowns(r);
}

static void write_place(report *r, evr_json *json, size_t side)
{
    evr_diff_place *place = &r->diff.first.places[side];
    evr_json_object(json, side ? "b" : "a");
    evr_json_string(json, "text", evr_buffer_text(&place->text));
    evr_json_id(json, "event", place->event);
    evr_json_name(json, "site", r->recordings[side], place->site);
    evr_json_id(json, "cause_event", place->cause.event);
    evr_json_name(json, "cause_handler", r->recordings[side], place->cause.handler);
    evr_json_end(json);
}

static void write_first(report *r, evr_json *json)
{
    evr_first_difference *first = &r->diff.first;
    evr_json_object(json, "first_difference");
    evr_json_string(json, "subject", subjects[first->subject].name);
    evr_json_uint(json, "frame", first->frame);
    write_place(r, json, 0);
    write_place(r, json, 1);
    evr_json_uint(json, "fields_differing", first->field_count);
    evr_json_array(json, "fields");
    for (size_t i = 0; i < fields_listed(first); i++) {
        evr_buffer *values = first->fields[i].values;
        evr_json_object(json, NULL);
        evr_json_string(json, "name", evr_buffer_text(&first->fields[i].name));
        evr_json_string(json, "a", values[0].size ? evr_buffer_text(&values[0]) : NULL);
        evr_json_string(json, "b", values[1].size ? evr_buffer_text(&values[1]) : NULL);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_json_string(json, "outside_read", first->outside_read);
    evr_json_end(json);
}

static void write_pair(evr_json *json, const char *key, const uint64_t pair[2])
{
    evr_json_object(json, key);
    evr_json_uint(json, "a", pair[0]);
    evr_json_uint(json, "b", pair[1]);
    evr_json_end(json);
}

static void write_changes(const report *r, evr_json *json)
{
    evr_json_array(json, "counts");
    for (size_t i = 0; i < r->diff.counts.count; i++) {
        evr_json_object(json, NULL);
        evr_json_string(json, "what", r->diff.counts.items[i].what);
        evr_json_string(json, "name", r->diff.counts.items[i].name);
        write_pair(json, "count", r->diff.counts.items[i].counts);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_json_array(json, "slowdowns");
    for (size_t i = 0; i < r->diff.slowdowns.count; i++) {
        const evr_slowdown *slowdown = &r->diff.slowdowns.items[i];
        evr_json_object(json, NULL);
        evr_json_string(json, "handler", slowdown->handler);
        evr_json_double(json, "ratio", slowdown->ratio);
        evr_json_bool(json, "too_slow", is_too_slow(r, slowdown));
        write_pair(json, "calls", slowdown->calls);
        write_pair(json, "p50_ns", slowdown->p50_ns);
        write_pair(json, "p99_ns", slowdown->p99_ns);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static void write_json(report *r)
{
    static const char *const behaviours[] = {"same", "different", "undecided"};
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_string(&json, "behaviour", behaviours[r->diff.behaviour]);
    evr_json_string(&json, "undecided_because", r->diff.undecided_because);
    evr_json_string(&json, "not_compared", r->diff.not_compared);
    evr_json_bool(&json, "timed", r->diff.has_timings);
    if (r->diff.has_first)
        write_first(r, &json);
    else
        evr_json_null(&json, "first_difference");
    write_changes(r, &json);
    evr_json_end(&json);
}

static int compare(report *r)
{
    const evr_option_value *limit = &r->given[MAX_SLOWDOWN];
    const evr_diff_options wanted = {
        .loose = r->given[LOOSE].given,
        .ratio = limit->given && limit->real < USUAL_RATIO ? limit->real : USUAL_RATIO,
        .noise_ns = r->given[NOISE].number,
        .monitor = evr_progress_monitor("comparing")};
    evr_error error;
    if (!evr_diff_compute(r->recordings, &wanted, &r->diff, &error))
        return evr_input_trouble(r->recordings[evr_recording_error(r->recordings[1]) != NULL],
                                 &error);
    if (limit->given && !r->diff.has_timings)
        return evr_trouble("--max-slowdown needs handler timings, which a lean or text recording "
                           "lacks; \"evr replay --record\" makes one that has them");
    evr_progress_clear();
    if (r->given[JSON].given)
        write_json(r);
    else
        print_text(r);
    if (r->diff.behaviour == EVR_BEHAVIOUR_DIFFERENT || has_too_slow(r))
        return EVR_EXIT_FAILED;
    return r->diff.behaviour == EVR_BEHAVIOUR_SAME ? EVR_EXIT_OK : EVR_EXIT_TROUBLE;
}

static int run(const evr_invocation *call)
{
    report r = {.given = call->options, .page = evr_page_open()};
    if (r.given[MAX_SLOWDOWN].given && r.given[MAX_SLOWDOWN].real < 1)
        return evr_usage_error(call->command, "--max-slowdown is at least 1; 1.2 allows 20%% more");
    r.recordings[0] = evr_input_open(call->operands[0]);
    if (!r.recordings[0])
        return EVR_EXIT_TROUBLE;
    r.recordings[1] = evr_input_open(call->operands[1]);
    const int status =
        r.recordings[1] ? evr_input_close(r.recordings[1], compare(&r)) : EVR_EXIT_TROUBLE;
    evr_diff_free(&r.diff);
    return evr_input_close(r.recordings[0], evr_page_close(&r.page, status));
}

static const evr_example examples[] = {
    {"evr diff before.evr after.evr", "See what a change did."},
    {"evr diff main.evr branch.evr --max-slowdown 1.5", "Fail CI on a slower handler too."},
    {0}};

const evr_command evr_diff_command = {
    .name = "diff",
    .summary = "compare two recordings: behaviour, counts and speed",
    .usage = "A B [OPTION...]",
    .description = "Shows the first difference in events, handler calls, checks or the ending, "
                   "then the counts that changed, then the handlers that got slower. Things are "
                   "compared by name and field, never by id, site or time.",
    .exits = {[EVR_EXIT_OK] = "the two behave the same",
              [EVR_EXIT_FAILED] = "they differ, or a handler is past --max-slowdown",
              [EVR_EXIT_TROUBLE] = "they cannot be compared in full"},
    .options = options,
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
