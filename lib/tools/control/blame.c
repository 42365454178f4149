/* A write that traps costs as much as thousands that do not, so the first replay watches only the
 * last few frames. It also learns where the field is, which nothing says before its first check.
 *
 * If that gives too few writes, a second replay watches the same address from the program's start,
 * with address randomisation off. If the field turns out to be elsewhere this time, a third follows
 * it from its first check.
 *
 * Where there are checkpoints, those come first. Ever longer stretches before the frame are
 * replayed from them, until one has a write. */
#include "tools/control/blame.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "platform/watchpoints.h"
#include "replay/finding.h"
#include "tools/control/blame_run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAST_FRAMES = 64,
    LONG_RUN_FRAMES = 1000,
    COPY_LINES = 12,
    STRETCH_GROWTH = 8,
    SAVED_GAPS = 10, /* a checkpoint must save this many times the work between two */
    OTHER_FIELDS_WRITES = 4,
    WATCHED_BYTES = EVR_WATCHPOINTS * EVR_WATCHPOINT_BYTES
};

typedef struct search {
    const evr_blame_options *options;
    uint64_t frames;
    evr_blame_run run, pinned;
    evr_error *error;
} search;

static void free_write(const evr_write *write)
{
    char *const texts[] = {write->field, write->old,    write->new,  write->handler,
                           write->type,  write->thread, write->stack};
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++)
        free(texts[i]);
}

void evr_blame_free(evr_blame *blame)
{
    for (size_t i = 0; i < blame->writes.count; i++)
        free_write(&blame->writes.items[i]);
    free(blame->writes.items);
    evr_buffer_free(&blame->field);
    evr_buffer_free(&blame->notes);
    memset(blame, 0, sizeof *blame);
}

static const evr_finding *finding_of(const evr_blame_run *run)
{
    return &evr_launch_finish(run->launch)->finding;
}

static bool explain_absence(const search *self)
{
    const evr_blame_run *run = &self->run;
    const evr_finding *finding = finding_of(run);
    const char *field = self->options->field;
    if (run->has_verdict && finding->kind == EVR_FOUND_UNVERIFIABLE)
        return EVR_FAIL(self->error, EVR_ERROR_IO, "%s", finding->summary);
    if (run->has_verdict && evr_found_failure(finding->kind))
        return EVR_FAIL(self->error, EVR_ERROR_NOT_FOUND,
                        "the replay %s in frame %" PRIu64 ", before any check had a field \"%s\"",
                        evr_finding_heading(finding->kind), run->frame, field);
    return EVR_FAIL(self->error, EVR_ERROR_NOT_FOUND,
                    "no check has a field \"%s\" up to frame %" PRIu64, field, run->frame);
}

static bool has_stable_address(const search *self)
{
    static const char cure[] = "track the struct that the program works on, with EVR_TRACK";
    const evr_blame_log *log = self->run.log;
    const char *field = self->options->field;
    evr_error *error = self->error;
    if (!log->is_found)
        return explain_absence(self);
    if (log->problem == EVR_BLAME_AMBIGUOUS)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "two checks have that field; say %s.%s or %s.%s",
                        log->check, field, log->other_check, field);
    if (log->problem == EVR_BLAME_NOT_STORED)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "%s is a secret or a pointer, which evr never shows", field);
    if (log->problem == EVR_BLAME_UNREADABLE)
        return EVR_FAIL(error, EVR_ERROR_IO,
                        "%s cannot be followed, since the system refuses process_vm_readv", field);
    if (log->problem == EVR_BLAME_COMPUTED)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "%s has no stable address, since a getter returns it by value; describe "
                        "the member, or return a reference",
                        field);
    if (log->problem)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "%s has no stable address, since the check at %s gets only its value; %s",
                        field, log->check_site, cure);
    return !log->is_copy ||
           EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                    "%s has no stable address, since the check at %s gets a copy on the stack; %s",
                    field, log->check_site, cure);
}

static bool watch_up_to(search *self, uint64_t frame)
{
    const uint64_t first = frame > LAST_FRAMES ? frame - LAST_FRAMES : 0;
    return evr_blame_run_make(&self->run, self->options, self->frames, first, NULL, self->error) &&
           has_stable_address(self);
}

static bool is_enough(const evr_blame_run *run)
{
    return run->log->count >= run->capacity && !run->log->is_partly_watched;
}

/* Another thread's writes would be missed, since a checkpoint lacks it. */
static const evr_checkpoint *find_checkpoint(const evr_checkpoints *set, uint64_t frame)
{
    const evr_checkpoint_link *launched = &evr_launch_channel(set->launch)->checkpoints;
    const evr_checkpoint *from =
        evr_checkpoints_before(set, (evr_destination){EVR_UNTIL_FRAME_END, frame - 1, frame});
    return from && !from->had_threads && !(*launched->refusal && launched->is_unfit) &&
                   from->work_ns >= SAVED_GAPS * set->limits.spacing_ns
               ? from
               : NULL;
}

/* Whether `run` has the answer. */
static bool search_from_checkpoints(search *self)
{
    const evr_blame_options *options = self->options;
    const uint64_t frame = options->frame < self->frames ? options->frame : self->frames;
    for (uint64_t back = LAST_FRAMES; options->checkpoints && back < frame;
         back *= STRETCH_GROWTH) {
        const evr_checkpoint *from = find_checkpoint(options->checkpoints, frame - back);
        if (!from || !evr_blame_run_resume(&self->run, options, self->frames, frame - back, from,
                                           self->error))
            return false;
        const evr_blame_log *log = self->run.log;
        if (!log->is_found || log->problem || log->is_copy || log->is_partly_watched)
            return false;
        if (log->count)
            return true;
    }
    return false;
}

/* Returns the run that has the answer, or NULL. */
static const evr_blame_run *search_runs(search *self)
{
    const evr_blame_run *run = &self->run;
    const uint64_t frame = self->options->frame;
    self->error->status = EVR_OK;
    if (search_from_checkpoints(self))
        return run;
    if (self->error->status == EVR_ERROR_STATE ||
        !watch_up_to(self, frame < self->frames ? frame : self->frames))
        return NULL;
    if (run->frame < run->first_frame && run->frame > LONG_RUN_FRAMES &&
        !watch_up_to(self, run->frame))
        return NULL;
    /* Only a look at all its changes tells which part of a wide field to watch. */
    if (!run->log->count && run->first_frame && run->log->target.span > WATCHED_BYTES &&
        !watch_up_to(self, 0))
        return NULL;
    if (is_enough(run))
        return run;
    if (!run->log->has_no_place) {
        if (!evr_blame_run_make(&self->pinned, self->options, self->frames, 0, run, self->error))
            return NULL;
        if (self->pinned.log->is_at_target)
            return &self->pinned;
    }
    return !run->first_frame || watch_up_to(self, 0) ? run : NULL;
}

static void note_precision(evr_blame *blame, const evr_blame_log *log)
{
    evr_buffer *out = &blame->notes;
    if (log->has_no_place)
        evr_buffer_add_text(out, "it is not a small field of fixed size, so each change is known "
                                 "only by its handler; a number in it would have lines\n");
    else if (log->refusal == EBUSY)
        evr_buffer_add_text(
            out, "a watchpoint cannot be used in a debugger, in a static executable "
                 "or under ThreadSanitizer, so each change is known only by its handler\n");
    else if (log->refusal)
        evr_buffer_printf(
            out,
            "the system gives no hardware watchpoint (%s), so each change is known "
            "only by its handler%s\n",
            strerror(log->refusal),
            log->refusal == EACCES ? "; sysctl kernel.perf_event_paranoid=2 allows one" : "");
    else if (log->is_partly_watched)
        evr_buffer_printf(out,
                          "only %d of its %" PRIu32 " bytes can be watched, up to its last change; "
                          "a change to the others has no line, unless you name that part\n",
                          WATCHED_BYTES, log->target.span);
}

/* Such a copy is not found out if its function never returns. */
static bool looks_like_copy(const evr_blame *blame, const evr_blame_log *log)
{
    evr_stack_frame first, other;
    const evr_write *writes = blame->writes.items;
    if (!log->target.owner || !blame->writes.count || !evr_stack_find_place(writes->stack, &first))
        return false;
    const char *line = strrchr(first.site, ':'), *check_line = strrchr(log->check_site, ':');
    const long distance =
        line && check_line ? strtol(check_line + 1, NULL, 10) - strtol(line + 1, NULL, 10) : -1;
    for (size_t i = 0; i < blame->writes.count; i++)
        if (*writes[i].handler || !evr_stack_find_place(writes[i].stack, &other) ||
            strcmp(other.site, first.site) != 0)
            return false;
    return distance >= 0 && distance <= COPY_LINES &&
           strncmp(basename(first.site), basename(log->check_site),
                   strcspn(basename(first.site), ":")) == 0;
}

static void note_reach(evr_blame *blame, const evr_blame_run *run)
{
    const evr_blame_log *log = run->log;
    const uint64_t frame = log->placed_frame - (log->placed_frame > 0);
    evr_buffer *out = &blame->notes;
    if (looks_like_copy(blame, log))
        evr_buffer_add_text(out,
                            "it is on the stack, and is written only just before its check; if "
                            "it is a copy, track the original with EVR_TRACK\n");
    if (run->resumed && log->count < run->capacity)
        evr_buffer_printf(out,
                          "it was replayed from a checkpoint, so writes up to frame %" PRIu64
                          " are not listed; evr blame lists them\n",
                          run->first_frame);
    if (log->lost_frame)
        evr_buffer_printf(out, "it has been gone since frame %" PRIu64 "\n", log->lost_frame - 1);
    if (blame->has_older)
        return;
    if (log->has_moved)
        evr_buffer_printf(out,
                          "it has been at this address since frame %" PRIu64
                          ", and writes to where it was before are not listed\n",
                          frame);
    else if (!log->is_pinned)
        evr_buffer_printf(
            out, "writes before its first check, in frame %" PRIu64 ", are not listed\n", frame);
}

static bool fill_in(evr_blame *blame, const evr_blame_run *run, const evr_blame_options *options)
{
    const evr_blame_log *log = run->log;
    if (!log->is_qualified) {
        evr_escape_text(&blame->field, log->check);
        evr_buffer_add_text(&blame->field, ".");
    }
    evr_escape_text(&blame->field, options->field);
    blame->frame = run->frame;
    blame->has_watchpoint = !options->without_watchpoint && !log->refusal && !log->has_no_place;
    blame->has_older = log->count >= run->capacity || run->resumed;
    blame->has_verdict = run->has_verdict;
    if (run->launch || run->has_verdict)
        blame->finding = run->launch ? *finding_of(run) : *options->divergence;
    blame->differs_in_field = run->has_verdict && strcmp(blame->finding.checked_field,
                                                         evr_buffer_text(&blame->field)) == 0;
    if (!evr_blame_run_collect(run, blame))
        return false;
    if (options->passed)
        evr_buffer_printf(&blame->notes, "the replay went on past its first divergence: %s\n",
                          options->passed);
    note_precision(blame, log);
    note_reach(blame, run);
    return !blame->field.failed && !blame->notes.failed;
}

/* Keeps those from `first` on that changed the field in the last frame, and moves them to `place`.
 */
static bool keep_last_changes(evr_blame *blame, size_t first, size_t *place, const char *field)
{
    evr_write *writes = blame->writes.items;
    const size_t end = blame->writes.count;
    bool is_whole = true;
    blame->writes.count = first;
    for (size_t i = first; i < end; i++) {
        evr_write write = writes[i];
        if (write.frame != blame->frame || !write.is_changed) {
            free_write(&write);
            continue;
        }
        is_whole &= (write.field = strdup(field)) != NULL;
        memmove(writes + *place + 1, writes + *place,
                (blame->writes.count++ - *place) * sizeof write);
        writes[(*place)++] = write;
    }
    return is_whole;
}

/* A report names the first field that differs, which may only have followed from another. */
static bool add_other_fields(search *self, evr_blame *blame)
{
    evr_blame_options options = *self->options;
    char names[sizeof blame->finding.other_fields], *rest = names;
    snprintf(names, sizeof names, "%.*s", (int)sizeof names - 1, blame->finding.other_fields);
    options.limit = OTHER_FIELDS_WRITES;
    size_t place = 0;
    while (place < blame->writes.count && blame->writes.items[place].frame == blame->frame)
        place++;
    while ((options.field = strsep(&rest, "\n")) && *options.field) {
        evr_blame_run *run = &self->run;
        const size_t first = blame->writes.count;
        if (!evr_blame_run_make(run, &options, self->frames, blame->frame - (blame->frame > 0),
                                NULL, self->error))
            return false;
        if (run->log->problem || !run->log->is_qualified || run->frame != blame->frame ||
            (!run->log->has_no_place && !run->log->layout_size))
            continue;
        const bool is_collected = evr_blame_run_collect(run, blame);
        const char *path = options.field + strnlen(run->log->check, strlen(options.field));
        if (!keep_last_changes(blame, first, &place, path + (*path == '.')) || !is_collected)
            return EVR_FAIL_MEMORY(self->error);
    }
    return true;
}

bool evr_blame_find(evr_blame *blame, evr_recording *recording, const evr_blame_options *options,
                    evr_error *error)
{
    search self = {
        .options = options, .frames = evr_recording_run(recording)->frames, .error = error};
    if (!*options->field || strlen(options->field) >= EVR_BLAME_TEXT)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "a field's name has from 1 to %d bytes",
                        EVR_BLAME_TEXT - 1);
    const evr_blame_run *run = search_runs(&self);
    const bool is_found = run && (fill_in(blame, run, options) || EVR_FAIL_MEMORY(error)) &&
                          (!blame->differs_in_field || add_other_fields(&self, blame));
    evr_blame_run_free(&self.run);
    evr_blame_run_free(&self.pinned);
    return is_found;
}

void evr_blame_say_heading(evr_buffer *out, const evr_blame *blame)
{
    const evr_finding *finding = &blame->finding;
    evr_buffer_add(out, blame->field.data, blame->field.size);
    evr_buffer_printf(out, " up to frame %" PRIu64, blame->frame);
    if (blame->differs_in_field)
        evr_buffer_printf(out, ", where it is %s and was recorded as %s", finding->actual,
                          finding->expected);
    else if (blame->has_verdict && evr_found_failure(finding->kind))
        evr_buffer_printf(out, ", where the replay %s: %s", evr_finding_heading(finding->kind),
                          finding->summary);
    else if (blame->has_verdict && finding->kind == EVR_FOUND_UNVERIFIABLE)
        evr_buffer_printf(out, ", where the replay stopped: %s", finding->summary);
}

void evr_write_say_change(evr_buffer *out, const evr_write *write)
{
    if (write->field)
        evr_buffer_printf(out, "%s ", write->field);
    if (write->is_changed)
        evr_buffer_printf(out, "%s -> %s", *write->old ? write->old : "?", write->new);
    else
        evr_buffer_printf(out, "%s again", write->new);
    if (write->times > 1)
        evr_say_counted_after(out, ", ", write->times, "time");
}

void evr_write_say_place(evr_buffer *out, const evr_write *write)
{
    if (*write->handler)
        evr_buffer_printf(out, "in %s handling ", write->handler);
    if (*write->handler && write->event)
        evr_buffer_printf(out, "#%" PRIu64 " ", write->event);
    evr_buffer_add_text(out, *write->handler ? write->type : "in no handler");
    if (*write->thread)
        evr_buffer_printf(out, ", on %s", write->thread);
    evr_buffer_add_text(out, write->is_early ? ", before its first check there" : "");
    evr_buffer_add_text(out, write->is_late ? ", after its last check there" : "");
}
