#include "cli/command.h"
#include "cli/dump/printer.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/run_json.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FOLLOW,
    LAST,
    BRIEF,
    SITES,
    FULL,
    JSON
};

enum {
    PAYLOAD_LIMIT = 160,
    POLL_MS = 50
};

static const evr_option options[] = {
    [FOLLOW] = {.name = "follow", .help = "go on showing a live recording until its program ends"},
    [LAST] = {.name = "last",
              .kind = EVR_OPTION_COUNT,
              .argument = "N",
              .help = "start N frames before the end"},
    [BRIEF] = {.name = "brief", .help = "show only events, calls and failures"},
    [SITES] = {.name = "sites", .help = "add the file and line of each thing"},
    [FULL] = {.name = "full", .help = "never cut a payload or a run of reads short"},
    [JSON] = EVR_JSON_OPTION,
    {0}};

typedef struct dumping {
    evr_dump dump;
    const evr_dump_printer *printer;
    const evr_run *run;
    bool follows;
    bool is_brief;
    uint64_t first_frame;
    uint64_t shown;
    bool has_heading;
    uint64_t heading;
    uint64_t swap;
    EVR_ARRAY(uint64_t) unsettled; /* events of a live recording that are waiting or running */
} dumping;

static bool can_go_on(const dumping *d)
{
    return !ferror(stdout) && !d->dump.page.out_of_memory &&
           !evr_recording_error(d->dump.recording);
}

/* Sleeps on stdout, so that `| head` ends the command even while the recording is quiet. */
static bool wait_for_more(dumping *d)
{
    if (!d->follows || !d->run->live)
        return false;
    do {
        fflush(stdout);
        evr_progress_clear();
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, POLL_MS) > 0) {
            raise(SIGPIPE);
            return false;
        }
    } while (!evr_recording_refresh(d->dump.recording) && d->run->live && can_go_on(d));
    return can_go_on(d);
}

static void show_heading(dumping *d, uint64_t number)
{
    evr_stored_frame frame;
    d->shown++;
    if (d->has_heading && d->heading == number)
        return;
    d->has_heading = true;
    d->heading = number;
    if (evr_recording_frame(d->dump.recording, number, &frame))
        d->printer->frame(&d->dump, &frame);
}

/* An event that is delivered by the swap that took it in needs only one line. */
static bool is_shown(const dumping *d, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return !record->event->swap || record->event->swap != d->swap;
    case EVR_RECORD_DELIVER:
    case EVR_RECORD_CALL:
        return true;
    case EVR_RECORD_SWAP:
        return !d->is_brief || record->swap->delivered || !record->swap->finished;
    case EVR_RECORD_FAILURE:
        return true;
    default:
        return !d->is_brief && evr_record_is_mark(record);
    }
}

static void show_record(dumping *d, const evr_record *record)
{
    if (record->kind == EVR_RECORD_SWAP)
        d->swap = record->swap->id;
    if (record->kind == EVR_RECORD_FRAME && !d->is_brief &&
        evr_filter_frame(d->dump.filter, record->ended))
        show_heading(d, record->ended->number);
    if (is_shown(d, record) && evr_filter_moment(d->dump.filter, record->frame, record->time_ns)) {
        show_heading(d, record->frame);
        d->printer->record(&d->dump, record);
    }
}

/* Returns whether it reached the end of what the recording holds. */
static bool show_records(dumping *d, evr_trace *trace)
{
    const uint64_t last_frame = evr_filter_frames(d->dump.filter, d->dump.recording).last;
    for (const evr_record *record; can_go_on(d) && (record = evr_trace_next(trace));) {
        if (record->frame > last_frame)
            return false;
        show_record(d, record);
        if (record->kind == EVR_RECORD_FRAME && !d->dump.page.is_terminal)
            evr_progress_step("dumping", record->frame, last_frame);
    }
    return can_go_on(d);
}

static bool show_flow(dumping *d)
{
    uint64_t first = evr_filter_frames(d->dump.filter, d->dump.recording).first;
    first = first > d->first_frame ? first : d->first_frame;
    evr_trace *trace =
        evr_trace_open(d->dump.recording, first < d->run->frames ? first : d->run->frames);
    if (!trace)
        return false;
    bool reached_end = show_records(d, trace);
    while (reached_end && wait_for_more(d))
        reached_end = show_records(d, trace);
    evr_trace_close(trace);
    return reached_end;
}

/* While following, an event is judged once its outcome is known. */
static void show_match(dumping *d, const evr_stored_event *event)
{
    if (d->follows && d->run->live && event->outcome <= EVR_OUTCOME_RUNNING) {
        uint64_t *id = EVR_ARRAY_PUSH(&d->unsettled);
        d->dump.page.out_of_memory |= !id;
        if (id)
            *id = event->id;
    } else if (evr_filter_event(d->dump.filter, event)) {
        show_heading(d, event->frame);
        d->printer->match(&d->dump, event);
    }
}

static void show_settled(dumping *d)
{
    const size_t count = d->unsettled.count;
    d->unsettled.count = 0;
    evr_stored_event event;
    for (size_t i = 0; i < count; i++)
        if (evr_recording_event(d->dump.recording, d->unsettled.items[i], &event))
            show_match(d, &event);
}

/* JSON leaves its line open between records, and a progress line would wipe it out. */
static evr_monitor monitor_of(const dumping *d)
{
    const bool is_quiet = d->dump.page.is_terminal && d->printer == &evr_dump_as_json;
    return is_quiet ? (evr_monitor){0} : evr_progress_monitor("searching");
}

static void show_matches(dumping *d)
{
    evr_recording *recording = d->dump.recording;
    evr_stored_frame frame;
    uint64_t next = evr_recording_frame(recording, d->first_frame, &frame) ? frame.first_event : 1;
    do {
        show_settled(d);
        evr_search search = evr_search_begin(recording, d->dump.filter, monitor_of(d));
        search.ids.first = next > search.ids.first ? next : search.ids.first;
        search.filter = d->follows ? NULL : search.filter;
        for (evr_stored_event event; can_go_on(d) && evr_search_next(&search, &event);)
            show_match(d, &event);
        next = d->run->events + 1;
    } while (wait_for_more(d));
    free(d->unsettled.items);
}

static void show_ending(dumping *d)
{
    evr_page *page = &d->dump.page;
    const bool crashed = d->run->ending.kind == EVR_END_SIGNAL || d->run->cut;
    if (!d->run->live && !d->run->cut && !d->run->ending.kind)
        return;
    evr_page_emphasise(page, crashed ? EVR_EMPHASIS_ALARM : EVR_EMPHASIS_STRONG);
    if (d->run->cut) {
        evr_buffer_printf(&page->line, "the recording stops here, because %s",
                          evr_cut_reason(d->run->cut));
    } else {
        evr_buffer_add_text(&page->line, "the program ");
        evr_say_ending(&page->line, d->dump.recording);
    }
    evr_page_end_line(page);
}

static void show(dumping *d)
{
    const bool is_json = d->printer == &evr_dump_as_json;
    if (is_json && !d->follows) {
        d->dump.json = EVR_JSON_REPORT(stdout);
        evr_json_object(&d->dump.json, NULL);
        evr_json_array(&d->dump.json, "records");
    }
    if (evr_filter_picks_events(d->dump.filter))
        show_matches(d);
    else if (show_flow(d) && !is_json && (d->shown || evr_filter_is_empty(d->dump.filter)))
        show_ending(d);
    if (is_json && !d->follows) {
        evr_json_end(&d->dump.json);
        evr_json_ending_members(&d->dump.json, d->dump.recording);
        evr_json_end(&d->dump.json);
    }
    if (!d->shown && !is_json && can_go_on(d) && !evr_filter_is_empty(d->dump.filter))
        evr_tell("nothing matches among %" PRIu64 " events in frames 0 to %" PRIu64, d->run->events,
                 d->run->frames);
}

static int dump(const evr_invocation *call, evr_recording *recording, evr_filter *filter)
{
    const evr_option_value *given = call->options;
    const evr_run *run = evr_recording_run(recording);
    evr_input_warn_if_lean(recording);
    const bool skips = given[LAST].given && given[LAST].number < run->frames;
    dumping d = {.dump = {.recording = recording,
                          .filter = filter,
                          .payload_limit = given[FULL].given ? 0 : PAYLOAD_LIMIT,
                          .shows_sites = given[SITES].given,
                          .page = evr_page_open(),
                          .json = {.out = stdout}},
                 .printer = given[JSON].given ? &evr_dump_as_json : &evr_dump_as_text,
                 .run = run,
                 .follows = given[FOLLOW].given,
                 .is_brief = given[BRIEF].given,
                 .first_frame = skips ? run->frames - given[LAST].number : 0};
    show(&d);
    return evr_page_close(&d.dump.page, EVR_EXIT_OK);
}

static int run(const evr_invocation *call)
{
    evr_recording *recording = evr_input_open(call->operands[0]);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    evr_filter *filter = evr_input_filter(recording, call->operands + 1, call->operand_count - 1);
    const int status = filter ? dump(call, recording, filter) : EVR_EXIT_TROUBLE;
    evr_filter_destroy(filter);
    return evr_input_close(recording, status);
}

static const evr_example examples[] = {
    {"evr dump run.evr frame=100..102", "Show all that happened in three frames."},
    {"evr dump run.evr --last 2", "See what led up to a crash."},
    {"evr dump run.evr type=Hit 'damage>10'", "Find events by a field."},
    {"evr dump run.evr 'handler=on_* duration>1ms'", "Find slow calls."},
    {"evr dump run.evr --follow kind=input", "Watch a running program's inputs."},
    {0}};

const evr_command evr_dump_command = {
    .name = "dump",
    .summary = "print the flow of events as a tree",
    .usage = "FILE [TERM...] [OPTION...]",
    .description =
        "Prints frames, swaps, events, handler calls, reads and checks, each inside what it "
        "happened in. An event that starts with + was posted there, to be delivered later.\n"
        "Frame and time terms choose a part of that tree. With any other term, it lists the events "
        "that match them all, each with its calls. A term is a key, one of = != < <= > >=, and "
        "values parted by commas:\n"
        "  type handler bus source site cause_handler    a name, with * and ?\n"
        "  kind       input, immediate, queued or timer\n"
        "  outcome    delivered, unheard, consumed, cancelled and so on\n"
        "  frame id cause_event thread    a number, or a range: 100..200\n"
        "  time duration wait             the same with a unit: 1.5ms\n"
        "  FIELD      a payload field, or .FIELD if it is named like a key",
    .exits = {[EVR_EXIT_OK] = "the recording was read, whether or not anything matched",
              [EVR_EXIT_TROUBLE] = "the recording cannot be read, or a term is wrong"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = EVR_ANY_NUMBER,
    .run = run};
