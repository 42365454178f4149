#include "cli/running/diagnosis.h"

#include <string.h>

static const evr_diagnosis repeatable = {
    .name = "repeatable",
    .explanation = "every replay matched, with the heap and addresses disturbed too",
    .result = EVR_MATCHED};

static const evr_diagnosis unverifiable = {
    .name = "unverifiable", .explanation = "a replay gave no verdict", .result = EVR_CANNOT_VERIFY};

static const evr_diagnosis memory = {
    .name = "memory",
    .rests_on_agreement = true,
    .explanation = "the replays agree with each other until the heap and addresses are disturbed",
    .fix = "look for memory that is read before it is set or after it is freed (valgrind or a "
           "sanitizer finds it), and for a pointer that is hashed, sorted or used as a number",
    .result = EVR_DIVERGED};

static const evr_diagnosis unrecorded = {
    .name = "unrecorded",
    .explanation = "the replays differ from each other even when nothing is disturbed",
    .fix = "something comes from outside unrecorded: wrap a random number, seed or process id in "
           "EVR_VALUE and a time in EVR_CLOCK, and pass another thread's results through evr_input",
    .result = EVR_DIVERGED};

static const evr_diagnosis changed = {
    .name = "changed",
    .explanation = "the replays agree with each other, but not with the recording",
    .fix = "if the program and its arguments are the same, it read something that has changed "
           "since: wrap a file, variable, key state or date in EVR_BLOB, EVR_VALUE or EVR_POLL",
    .result = EVR_DIVERGED};

static const evr_diagnosis failing = {
    .name = "failing",
    .explanation = "every replay crashes or hangs in the same place, so that failure is repeatable",
    .result = EVR_DIVERGED};

/* How far a replay got, to order two that went wrong in one frame. */
static uint64_t steps_taken(const evr_finding *finding)
{
    const evr_counts *counts = &finding->verdict.counts;
    return counts->events + counts->calls + counts->checks;
}

static bool fails_sooner(const evr_finding *a, const evr_finding *b)
{
    if (a->verdict.result != b->verdict.result)
        return a->verdict.result > b->verdict.result;
    return a->frame != b->frame ? a->frame < b->frame : steps_taken(a) < steps_taken(b);
}

static bool agree(const evr_finding *a, const evr_finding *b)
{
    if (a->verdict.result == EVR_MATCHED || b->verdict.result == EVR_MATCHED)
        return a->verdict.result == b->verdict.result;
    return a->kind == b->kind && a->frame == b->frame && a->event == b->event &&
           a->ending.code == b->ending.code && !strcmp(a->subject, b->subject) &&
           !strcmp(a->field, b->field) && !strcmp(a->actual, b->actual);
}

static evr_diagnosis classify(const evr_finding *findings, size_t count, size_t planned,
                              const evr_finding *worst)
{
    if (worst->verdict.result != EVR_DIVERGED)
        return worst->verdict.result == EVR_MATCHED ? repeatable : unverifiable;
    for (size_t i = 1; i < count; i++)
        if (!evr_trial_is_disturbed(i, planned) && !agree(&findings[0], &findings[i]))
            return unrecorded;
    for (size_t i = 1; i < count; i++)
        if (!agree(&findings[0], &findings[i]))
            return memory;
    return worst->kind == EVR_FOUND_CRASH || worst->kind == EVR_FOUND_HANG ? failing : changed;
}

evr_diagnosis evr_diagnose(const evr_finding *findings, size_t count, size_t planned)
{
    size_t earliest = 0;
    for (size_t i = 1; i < count; i++)
        if (fails_sooner(&findings[i], &findings[earliest]))
            earliest = i;
    evr_diagnosis diagnosis = classify(findings, count, planned, &findings[earliest]);
    diagnosis.earliest = earliest;
    return diagnosis;
}
