/* Judges a replay that ended without diverging, from two facts: how the program ended (the halt),
 * and how much of the recording it had behind it (the reach). A crash or a hang always fails.
 * Otherwise only a program that reached the end, and then ended as recorded, has matched. */
#include "replay/ending.h"

#include "base/quantity.h"
#include "replay/report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

typedef struct ended_run {
    evr_halt halt;
    const evr_channel *channel;
    evr_recording *recording;
    const evr_run *run;
    evr_position position;
    evr_reach reach;
    char recorded[EVR_FINDING_TEXT]; /* how the recorded run ended */
    char happened[EVR_FINDING_TEXT]; /* how this one did */
    evr_finding *finding;
} ended_run;

#define SET_VERDICT(self, found, ...)                                                              \
    ((self)->finding->kind = (found), EVR_SET_TEXT((self)->finding->summary, __VA_ARGS__))

static void describe_ending(char text[EVR_FINDING_TEXT], evr_ending ending)
{
    evr_buffer words = {0};
    evr_ending_describe(ending, &words);
    evr_text_set(text, EVR_FINDING_TEXT, "%s", evr_buffer_text(&words));
    evr_buffer_free(&words);
}

static void describe_halt(ended_run *self)
{
    const evr_halt halt = self->halt;
    if (halt.kind == EVR_HALT_EXIT || halt.kind == EVR_HALT_SIGNAL) {
        const evr_end_kind kind = halt.kind == EVR_HALT_EXIT ? EVR_END_EXIT : EVR_END_SIGNAL;
        self->finding->ending = (evr_ending){kind, halt.code};
        describe_ending(self->happened, self->finding->ending);
    } else if (halt.kind == EVR_HALT_HANG) {
        EVR_SET_TEXT(self->happened, "made no progress");
    } else {
        EVR_SET_TEXT(self->happened, halt.kind == EVR_HALT_FINISH ? "finished" : "ended");
    }
}

static const char *name_of_next(evr_recording *recording, evr_record_kind kind, uint32_t id)
{
    const evr_run *run = evr_recording_run(recording);
    if (kind != EVR_RECORD_EVENT && kind != EVR_RECORD_DELIVER && kind != EVR_RECORD_END &&
        kind != EVR_RECORD_CANCEL)
        return id <= run->names ? evr_recording_name(recording, id) : "";
    const evr_type_info *type = id <= run->types ? evr_recording_type(recording, id) : NULL;
    return type ? type->layout->name : "";
}

/* Fills in what was expected, and what happened instead. */
static void contrast(ended_run *self)
{
    evr_finding *finding = self->finding;
    if (self->channel->request.mode == EVR_MODE_RERUN) {
        /* A rerun expects nothing. */
    } else if (self->reach == EVR_REACH_SHORT) {
        const uint64_t next = self->channel->progress.next;
        const uint32_t code = (uint32_t)(next >> 32);
        const evr_record_kind kind = evr_code_kind(code);
        evr_buffer words = {0};
        evr_record_describe(&words, kind, evr_code_span(code),
                            name_of_next(self->recording, kind, (uint32_t)next));
        EVR_SET_TEXT(finding->expected, "%s", evr_buffer_text(&words));
        evr_buffer_free(&words);
    } else if (self->run->ending.kind == EVR_END_EXIT) {
        EVR_SET_TEXT(finding->expected, "it %s", self->recorded);
    }
    EVR_SET_TEXT(finding->actual, "it %s, after %s", self->happened,
                 evr_record_activity(self->position.kind, self->position.span));
}

static bool is_at_recorded_end(const ended_run *self)
{
    return self->reach == EVR_REACH_END && self->position.frame == self->run->frames &&
           evr_run_is_whole(self->run) && self->channel->request.mode != EVR_MODE_RERUN;
}

static void judge_crash(ended_run *self)
{
    const evr_ending recorded = self->run->ending;
    const bool same = recorded.kind == EVR_END_DEATH ||
                      (recorded.kind == EVR_END_SIGNAL && recorded.code == self->halt.code);
    SET_VERDICT(self, EVR_FOUND_CRASH, "the program %s%s", self->happened,
                same && is_at_recorded_end(self) ? ", as recorded" : "");
    contrast(self);
}

static void judge_hang(ended_run *self)
{
    const bool same = is_at_recorded_end(self) && self->run->ending.kind != EVR_END_EXIT &&
                      self->run->ending.kind != EVR_END_STOP;
    SET_VERDICT(self, EVR_FOUND_HANG, "the program stopped making progress%s%s",
                same ? ", as recorded: this is where the recorded run " : "",
                same ? self->recorded : "");
    contrast(self);
    if (!same)
        EVR_SET_TEXT(self->finding->hint,
                     "if it waits for a key, a socket or a thread, wrap that call in EVR_VALUE or "
                     "EVR_BLOB; if it is only slow, raise the timeout");
}

static void count_unused_inputs(ended_run *self)
{
    evr_finding *finding = self->finding;
    const uint64_t injected = self->position.counts.inputs;
    const uint64_t last_injected = self->channel->progress.last_input;
    uint64_t inputs = 0;
    evr_stored_event event;
    if (injected == self->run->inputs)
        return;
    for (uint64_t id = 1; evr_recording_event(self->recording, id, &event); id++) {
        if (event.kind != EVR_EVENT_INPUT || event.thread)
            continue;
        inputs++;
        if (id > last_injected && !finding->first_unused_input)
            finding->first_unused_input = id;
    }
    finding->unused_inputs = inputs > injected ? inputs - injected : 0;
}

static void judge_gap(ended_run *self)
{
    char reason[sizeof self->finding->summary];
    if (self->halt.gap)
        EVR_SET_TEXT(reason, "%s", self->halt.gap);
    else if (self->run->live)
        EVR_SET_TEXT(reason, "a program is still writing the recording");
    else if (self->run->truncation != EVR_NOT_TRUNCATED)
        EVR_SET_TEXT(reason, "the recording is incomplete: %s",
                     evr_truncation_reason(self->run->truncation));
    else
        EVR_SET_TEXT(reason, "the rest of the recording cannot be read");
    SET_VERDICT(self, EVR_FOUND_UNVERIFIABLE, "%s (nothing differed up to frame %" PRIu64 ")",
                reason, self->position.frame);
}

static void judge_unseen(ended_run *self)
{
    SET_VERDICT(self, EVR_FOUND_UNVERIFIABLE,
                "the program ended without a verdict, and nobody saw how");
    EVR_SET_TEXT(
        self->finding->hint,
        "end it with exit() and not _exit(), or have its wrapper script start it with exec");
}

static void judge_rerun(ended_run *self)
{
    if (self->halt.gap || self->reach == EVR_REACH_GAP) {
        judge_gap(self);
    } else if (self->halt.kind == EVR_HALT_UNSEEN) {
        judge_unseen(self);
    } else {
        SET_VERDICT(self, EVR_FOUND_RERUN_ENDED, "the program %s in frame %" PRIu64,
                    self->halt.kind == EVR_HALT_EXIT ? self->happened : "was stopped",
                    self->position.frame);
        count_unused_inputs(self);
    }
}

static void judge_shortfall(ended_run *self)
{
    evr_finding *finding = self->finding;
    if (self->reach == EVR_REACH_BUT_INPUTS) {
        count_unused_inputs(self);
        SET_VERDICT(self, EVR_FOUND_DIVERGENCE,
                    "%" PRIu64
                    " of the recorded inputs were never injected, for want of a dispatch",
                    finding->unused_inputs);
    } else if (self->reach == EVR_REACH_BUT_DIGEST) {
        SET_VERDICT(self, EVR_FOUND_DIVERGENCE, "the last frame's events or handler calls differ");
    } else {
        SET_VERDICT(self, EVR_FOUND_EXIT,
                    "the program %s early; the recording ends in frame %" PRIu64, self->happened,
                    self->run->frames);
        contrast(self);
    }
    EVR_SET_TEXT(finding->hint, "%s", evr_hint_path);
}

/* The program did all that was recorded, and then ended or was stopped. */
static void judge_complete_run(ended_run *self)
{
    const evr_ending recorded = self->run->ending;
    const evr_counts *counts = &self->position.counts;
    const bool crashed = evr_ending_is_crash(recorded);
    const bool compared = counts->events || counts->calls || counts->checks;
    const bool steered = counts->frames || counts->inputs || counts->reads;
    const int status = recorded.kind == EVR_END_EXIT ? recorded.code : 0;
    evr_buffer words = {0};
    evr_say_counted(&words, counts->frames, "frame");
    const char *frames = evr_buffer_text(&words);

    if (self->halt.kind == EVR_HALT_EXIT && self->halt.code != status) {
        SET_VERDICT(self, EVR_FOUND_EXIT, "the program %s, but the recorded run %s", self->happened,
                    self->recorded);
        contrast(self);
    } else if (!compared && !(crashed && steered)) {
        SET_VERDICT(self, EVR_FOUND_UNVERIFIABLE, "there is nothing to compare in the recording");
        EVR_SET_TEXT(self->finding->hint,
                     "publish events or add an EVR_CHECK on the logic thread, and record again");
    } else if (crashed) {
        SET_VERDICT(self, EVR_FOUND_SURVIVAL,
                    "%s, and survived the place where the recorded run %s", frames, self->recorded);
    } else if (recorded.kind == EVR_END_SIGNAL) {
        SET_VERDICT(self, EVR_FOUND_MATCH, "%s, up to where the recorded run %s", frames,
                    self->recorded);
    } else {
        SET_VERDICT(self, EVR_FOUND_MATCH, "%s", frames);
    }
    evr_buffer_free(&words);
}

void evr_judge_halt(evr_halt halt, const evr_channel *channel, evr_recording *recording,
                    evr_finding *finding)
{
    ended_run self = {.halt = halt,
                      .channel = channel,
                      .recording = recording,
                      .run = evr_recording_run(recording),
                      .position = evr_channel_position(channel),
                      .reach = (evr_reach)channel->progress.reach,
                      .finding = finding};
    evr_finding_begin(finding, EVR_FOUND_UNVERIFIABLE, channel);
    describe_ending(self.recorded, self.run->ending);
    describe_halt(&self);

    if (halt.kind == EVR_HALT_SIGNAL)
        judge_crash(&self);
    else if (halt.kind == EVR_HALT_HANG)
        judge_hang(&self);
    else if (channel->request.mode == EVR_MODE_RERUN)
        judge_rerun(&self);
    else if (self.reach == EVR_REACH_GAP)
        judge_gap(&self);
    else if (self.reach != EVR_REACH_END)
        judge_shortfall(&self);
    else if (halt.kind == EVR_HALT_UNSEEN)
        judge_unseen(&self);
    else
        judge_complete_run(&self);
}

static evr_halt halt_of(evr_fate fate, int wait_status)
{
    if (fate == EVR_FATE_HUNG)
        return (evr_halt){.kind = EVR_HALT_HANG};
    if (fate == EVR_FATE_UNKNOWN)
        return (evr_halt){.kind = EVR_HALT_UNSEEN};
    if (WIFSIGNALED(wait_status))
        return (evr_halt){.kind = EVR_HALT_SIGNAL, .code = WTERMSIG(wait_status)};
    const int status = WEXITSTATUS(wait_status);
    if (fate == EVR_FATE_WAITED)
        return (evr_halt){.kind = EVR_HALT_EXIT, .code = status};
    /* A shell passes a crash on as 128 plus the signal. Any other status may be its own. */
    if (status > 128 && status < 128 + NSIG)
        return (evr_halt){.kind = EVR_HALT_SIGNAL, .code = status - 128};
    return (evr_halt){.kind = EVR_HALT_UNSEEN};
}

/* A pass that was given at exit does not cover the destructors that run after it. */
static bool library_has_last_word(const evr_channel *channel, evr_fate fate, evr_halt halt)
{
    const bool failed_later =
        fate == EVR_FATE_HUNG || (fate == EVR_FATE_WAITED && halt.kind == EVR_HALT_SIGNAL);
    return channel->concluded && !(failed_later && channel->finding.ending.kind == EVR_END_EXIT &&
                                   channel->finding.verdict.result == EVR_MATCHED);
}

static void refuse_attached(evr_finding *finding, uint32_t attached)
{
    char reason[256];
    snprintf(reason, sizeof reason,
             "%" PRIu32 " programs attached, and a recording replays only one; "
             "run that program alone",
             attached);
    evr_finding_refuse(finding, attached ? reason
                                         : "no program attached; it must be linked with libevr, "
                                           "not libevr-bare, and inherit the environment");
}

void evr_channel_conclude(const evr_channel *channel, evr_fate fate, int wait_status,
                          evr_finding *finding)
{
    const evr_halt halt = halt_of(fate, wait_status);
    if (channel->attached != 1) {
        refuse_attached(finding, channel->attached);
        return;
    }
    if (library_has_last_word(channel, fate, halt)) {
        *finding = channel->finding;
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", PATH_MAX - 1, channel->request.replay_path);
    evr_error error;
    evr_recording *recording = evr_recording_open(path, &error);
    if (!recording) {
        evr_finding_refuse(finding, error.message);
        return;
    }
    evr_judge_halt(halt, channel, recording, finding);
    evr_report_write(finding, channel, recording);
    evr_recording_close(recording);
}
