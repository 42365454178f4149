/* `evr info`: what a recording holds, from its summaries alone. */
#include "tools/reports/reports.h"

#include "base/quote.h"
#include "stream/stack.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"
#include "tools/formats/stack_json.h"
#include "tools/formats/table.h"
#include "types/print.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

enum {
    ROWS_SHOWN = 40,
    LABEL_WIDTH = 12,
    TEXT_LIMIT = 68
};

static uint64_t count_of(evr_recording *recording, evr_summary_kind kind, uint32_t subject)
{
    evr_summary summary = {0};
    const uint64_t count =
        evr_recording_summary(recording, kind, subject, &summary) ? summary.count : 0;
    evr_summary_free(&summary);
    return count;
}

static uint64_t file_size(const evr_recording *recording)
{
    struct stat status;
    return stat(evr_recording_path(recording), &status) ? 0 : (uint64_t)status.st_size;
}

/* The next type of event after `*id`, or NULL. */
static const evr_type_info *next_type(evr_recording *recording, evr_type_id *id)
{
    while (*id < evr_recording_run(recording)->types) {
        const evr_type_info *type = evr_recording_type(recording, ++*id);
        if (!type || evr_use_is_event(type->use))
            return type;
    }
    return NULL;
}

static bool next_name(evr_recording *recording, evr_name_role role, evr_name_id *id)
{
    while (*id < evr_recording_run(recording)->names && !evr_recording_error(recording))
        if (evr_recording_name_role(recording, ++*id) == role)
            return true;
    return false;
}

static evr_buffer *begin_row(evr_page *page, const char *label, evr_emphasis emphasis)
{
    evr_page_emphasise(page, EVR_EMPHASIS_STRONG);
    evr_buffer_printf(&page->line, "%-*s", LABEL_WIDTH, label);
    evr_page_emphasise(page, emphasis);
    return &page->line;
}

static void print_text_row(evr_page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    evr_escape_text(begin_row(page, label, EVR_EMPHASIS_NONE), text);
    evr_page_end_line(page);
}

static void print_setup(evr_page *page, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    const evr_setup *setup = &run->setup;
    evr_buffer *line = begin_row(page, "Recording", EVR_EMPHASIS_NONE);
    evr_escape_text(line, evr_recording_path(recording));
    const char *kind = setup->lean ? "lean" : "full trace";
    evr_buffer_printf(line, ": %s%s%s, ", setup->keep_ns ? "flight recording" : kind,
                      setup->captured ? ", captured" : "",
                      setup->untimed ? " from text, with no timings" : "");
    evr_say_size(line, file_size(recording));
    evr_buffer_printf(line, ", format %" PRIu32, run->setup.format);
    evr_page_end_line(page);
    if (setup->command.size) {
        evr_quote_command(begin_row(page, "Command", EVR_EMPHASIS_NONE), setup->command);
        evr_page_end_line(page);
    }
    print_text_row(page, "Directory", setup->directory);
    print_text_row(page, "Build id", setup->build_id);
    const time_t started = (time_t)(setup->started_unix_ns / 1000000000);
    struct tm local;
    char date[64];
    if (started && localtime_r(&started, &local) && strftime(date, sizeof date, "%F %T %Z", &local))
        print_text_row(page, "Started", date);
}

static void print_event_row(evr_page *page, evr_recording *recording, const char *label,
                            uint64_t id, const char *after)
{
    evr_stored_event event;
    if (!id || !evr_recording_event(recording, id, &event))
        return;
    evr_buffer *line = begin_row(page, label, EVR_EMPHASIS_NONE);
    evr_page_event(page, &event, TEXT_LIMIT);
    evr_buffer_printf(line, ", published in frame %" PRIu64, event.frame);
    evr_say_named(line, " at ", recording, event.site);
    evr_buffer_add_text(line, after);
    evr_page_end_line(page);
}

static void print_stack(evr_page *page, evr_recording *recording)
{
    evr_buffer stack = {0};
    evr_stack_frame frame;
    evr_recording_stack(recording, &stack);
    const char *label = "Stack";
    for (const char *rest = evr_buffer_text(&stack); evr_stack_next(&rest, &frame); label = "") {
        evr_stack_say_frame(begin_row(page, label, EVR_EMPHASIS_NONE), &frame);
        evr_page_end_line(page);
    }
    evr_buffer_free(&stack);
}

static void print_ending(evr_page *page, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    const bool is_alarming =
        run->ending.kind == EVR_END_DEATH ||
        (run->ending.kind == EVR_END_SIGNAL && !evr_ending_is_interruption(run->ending));
    evr_buffer *line =
        begin_row(page, "Ending", is_alarming ? EVR_EMPHASIS_ALARM : EVR_EMPHASIS_NONE);
    evr_buffer_add_text(line, "the program ");
    evr_say_ending(line, recording);
    evr_page_end_line(page);
    if (run->truncation) {
        begin_row(page, "Incomplete", EVR_EMPHASIS_ALARM);
        evr_buffer_printf(line, "the recording stops in frame %" PRIu64 " because %s", run->frames,
                          evr_truncation_reason(run->truncation));
        evr_page_end_line(page);
    } else {
        print_event_row(page, recording, "Handling", run->running.event, "");
    }
    print_stack(page, recording);
    print_event_row(page, recording, "No replay", run->unrebuildable_input,
                    ", has a pointer or a secret, so replay cannot rebuild it");
}

static void print_counts(evr_page *page, const evr_run *run)
{
    evr_buffer *line = begin_row(page, "Length", EVR_EMPHASIS_NONE);
    evr_say_counted(line, run->frames, "frame");
    if (!run->setup.untimed) {
        evr_buffer_add_text(line, " in ");
        evr_say_duration(line, run->duration_ns);
    }
    evr_page_end_line(page);
    if (run->stretch.history) {
        evr_say_stretch(
            begin_row(page, "Kept", run->setup.lean ? EVR_EMPHASIS_NONE : EVR_EMPHASIS_ALARM), run);
        evr_page_end_line(page);
    }
    begin_row(page, "Contents", EVR_EMPHASIS_NONE);
    const bool is_traced = evr_run_is_traced(run);
    if (is_traced)
        evr_say_counted(line, run->events, "event");
    evr_say_counted_after(line, is_traced ? " (" : "", run->inputs, "input");
    if (!is_traced && run->events > run->inputs)
        evr_say_counted_after(line, ", ", run->events - run->inputs, "posted event");
    if (is_traced) {
        evr_say_counted_after(line, "), ", run->calls, "handler call");
        evr_say_counted_after(line, ", ", run->swaps, "swap");
    }
    evr_say_counted_after(line, ", ", run->reads, "read");
    evr_say_counted_after(line, ", ", run->checks, "check");
    if (run->failures)
        evr_say_counted_after(line, ", ", run->failures, "failed bus call");
    evr_page_end_line(page);
    if (run->side_events || run->side_checks) {
        const bool is_old = run->setup.format == 1;
        begin_row(page, is_old ? "Unverified" : "Of those", EVR_EMPHASIS_NONE);
        evr_say_counted(line, run->side_events, "event");
        evr_say_counted_after(line, " and ", run->side_checks, "check");
        evr_buffer_add_text(line, is_old ? " on other threads, which replay does not compare"
                                         : " come from other threads or from jobs");
        evr_page_end_line(page);
    }
}

static void print_names(evr_page *page, evr_recording *recording, const char *label,
                        evr_name_role role)
{
    size_t count = 0, width = 0;
    for (evr_name_id id = 0; next_name(recording, role, &id); count++) {
        if (count >= ROWS_SHOWN)
            continue;
        const size_t size = strlen(evr_recording_name(recording, id)) + strlen(", ");
        const bool wraps = count && width + size > TEXT_LIMIT;
        if (count)
            evr_buffer_add_text(&page->line, wraps ? "," : ", ");
        if (wraps)
            evr_page_end_line(page);
        if (wraps || !count)
            begin_row(page, wraps ? "" : label, EVR_EMPHASIS_NONE);
        width = wraps ? size : width + size;
        evr_say_name(&page->line, recording, id);
    }
    if (count > ROWS_SHOWN)
        evr_buffer_printf(&page->line, " and %zu more", count - ROWS_SHOWN);
    if (count)
        evr_page_end_line(page);
}

static void add_fields(evr_buffer *out, const evr_layout *layout)
{
    const size_t start = out->size;
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        evr_buffer_add_text(out, i ? ", " : " (");
        if (out->size - start > TEXT_LIMIT) {
            evr_buffer_printf(out, "and %" PRIu32 " more", layout->leaf_count - i);
            break;
        }
        evr_escape_text(out, layout->leaves[i].name);
        evr_buffer_add_text(out, " ");
        evr_print_leaf_type(out, &layout->leaves[i]);
    }
    evr_buffer_add_text(out, layout->leaf_count ? ")" : "");
}

static void print_types(evr_page *page, evr_recording *recording)
{
    evr_table table = {0};
    size_t count = 0;
    const evr_type_info *type;
    for (evr_type_id id = 0; (type = next_type(recording, &id)) && count++ < ROWS_SHOWN;) {
        evr_table_count(&table, count_of(recording, EVR_SUMMARY_PUBLISHED, id));
        evr_escape_text(&table.cells, type->layout->name);
        add_fields(&table.cells, type->layout);
        evr_table_end_row(&table, "");
    }
    if (type)
        evr_buffer_add_text(&table.cells, "\t... --json lists them all\n");
    const evr_run *run = evr_recording_run(recording);
    if (count && run->stretch.history)
        evr_page_heading(
            page, run->setup.lean
                      ? "Events by type: all inputs and posts, and the others of the last stretch"
                      : "Events by type, in the last stretch");
    else if (count && run->setup.lean)
        evr_page_heading(page, run->events > run->inputs ? "Inputs and posted events by type"
                                                         : "Inputs by type");
    else if (count)
        evr_page_heading(page, "Events by type");
    evr_table_finish(&table, page);
}

static void print_text(evr_page *page, evr_recording *recording)
{
    print_setup(page, recording);
    print_ending(page, recording);
    print_counts(page, evr_recording_run(recording));
    print_names(page, recording, "Buses", EVR_ROLE_BUS);
    print_names(page, recording, "Threads", EVR_ROLE_THREAD);
    print_names(page, recording, "Jobs", EVR_ROLE_JOB);
    print_names(page, recording, "Handlers", EVR_ROLE_HANDLER);
    print_names(page, recording, "Reads", EVR_ROLE_READ);
    print_names(page, recording, "Checks", EVR_ROLE_CHECK);
    print_names(page, recording, "Zones", EVR_ROLE_ZONE);
    print_types(page, recording);
}

static void write_setup(evr_json *json, const evr_setup *setup)
{
    evr_json_bool(json, "lean", setup->lean);
    evr_json_bool(json, "captured", setup->captured);
    evr_json_bool(json, "timed", !setup->untimed);
    evr_json_array(json, "command");
    for (evr_bytes rest = setup->command, word; evr_command_take_word(&rest, &word);)
        evr_json_text(json, NULL, word);
    evr_json_end(json);
    evr_json_string(json, "directory", setup->directory);
    evr_json_string(json, "build_id", setup->build_id);
    evr_json_int(json, "started_unix_ns", setup->started_unix_ns);
}

static void write_counts(evr_json *json, const evr_run *run)
{
    evr_json_stretch(json, run);
    evr_json_object(json, "counts");
    evr_json_uint(json, "frames", run->frames);
    evr_json_uint(json, "events", run->events);
    evr_json_uint(json, "inputs", run->inputs);
    evr_json_uint(json, "calls", run->calls);
    evr_json_uint(json, "swaps", run->swaps);
    evr_json_uint(json, "reads", run->reads);
    evr_json_uint(json, "checks", run->checks);
    evr_json_uint(json, "failures", run->failures);
    evr_json_uint(json, "other_thread_events", run->side_events);
    evr_json_uint(json, "other_thread_checks", run->side_checks);
    evr_json_end(json);
}

static void write_names(evr_json *json, evr_recording *recording, const char *key,
                        evr_name_role role)
{
    evr_json_array(json, key);
    for (evr_name_id id = 0; next_name(recording, role, &id);)
        evr_json_name(json, NULL, recording, id);
    evr_json_end(json);
}

static void write_type(evr_json *json, evr_recording *recording, const evr_type_info *type)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "name", type->layout->name);
    evr_json_uint(json, "events", count_of(recording, EVR_SUMMARY_PUBLISHED, type->id));
    evr_json_bool(json, "awaited", type->use == EVR_TYPE_OF_AWAITED);
    evr_json_bool(json, "partial", type->layout->partial);
    evr_json_array(json, "fields");
    EVR_EACH_LEAF (leaf, type->layout) {
        evr_json_object(json, NULL);
        evr_json_string(json, "name", leaf->path);
        evr_json_string(json, "kind", evr_kind_name(leaf->kind));
        evr_json_id(json, "count", leaf->count);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_json_end(json);
}

static void write_json(const evr_page *page, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    evr_json json = evr_page_json(page);
    evr_json_object(&json, NULL);
    evr_json_string(&json, "path", evr_recording_path(recording));
    evr_json_uint(&json, "bytes", file_size(recording));
    evr_json_uint(&json, "format", run->setup.format);
    write_setup(&json, &run->setup);
    evr_json_time(&json, "duration_ns", recording, true, run->duration_ns);
    write_counts(&json, run);
    evr_json_id(&json, "unrebuildable_input", run->unrebuildable_input);
    write_names(&json, recording, "buses", EVR_ROLE_BUS);
    write_names(&json, recording, "threads", EVR_ROLE_THREAD);
    write_names(&json, recording, "jobs", EVR_ROLE_JOB);
    write_names(&json, recording, "handlers", EVR_ROLE_HANDLER);
    write_names(&json, recording, "reads", EVR_ROLE_READ);
    write_names(&json, recording, "checks", EVR_ROLE_CHECK);
    write_names(&json, recording, "zones", EVR_ROLE_ZONE);
    evr_json_array(&json, "types");
    const evr_type_info *type;
    for (evr_type_id id = 0; (type = next_type(recording, &id));)
        write_type(&json, recording, type);
    evr_json_end(&json);
    evr_json_ending_members(&json, recording);
    evr_buffer stack = {0};
    evr_recording_stack(recording, &stack);
    evr_json_stack(&json, "stack", evr_buffer_text(&stack));
    evr_buffer_free(&stack);
    evr_json_end(&json);
}

void evr_report_info(evr_page *page, evr_recording *recording, bool as_json)
{
    if (as_json)
        write_json(page, recording);
    else
        print_text(page, recording);
}
