/* No replay can give an unrecorded call the result that it had, so these replays are compared with
 * each other. In the first, every source is held at a fixed value. Then all are varied together,
 * with new seeds until the replay ends in another way, and then each alone with that seed. */
#include "tools/testing/culprits.h"

#include "replay/finding.h"

#include <stdlib.h>
#include <time.h>

enum {
    /* A result may be used only as heads or tails. */
    SEEDS = 6,
    /* A varied clock may keep a loop waiting for months. */
    PATIENCE_S = 5,
    PATIENCE_FACTOR = 5
};

typedef struct search {
    const evr_test_case *test;
    evr_standard_streams streams;
    int64_t held_unix_s;
    double timeout_s;
    evr_finding held;
    evr_unrecorded_list calls; /* that the held replay made */
} search;

typedef enum effect {
    SAME,
    OTHER,
    UNCLEAR
} effect;

bool evr_findings_agree(const evr_finding *a, const evr_finding *b)
{
    if (!evr_found_failure(a->kind) || !evr_found_failure(b->kind))
        return evr_found_failure(a->kind) == evr_found_failure(b->kind);
    /* An endless loop that calls evr is stopped at whichever call it has come to. */
    if (a->kind == EVR_FOUND_HANG && b->kind == EVR_FOUND_HANG)
        return a->frame == b->frame;
    return a->kind == b->kind && a->frame == b->frame && a->event == b->event &&
           a->ending.code == b->ending.code && !strcmp(a->subject, b->subject) &&
           !strcmp(a->field, b->field) && !strcmp(a->actual, b->actual);
}

bool evr_call_can_be_varied(const evr_unrecorded_call *call)
{
    return call->kind <= EVR_OUTSIDE_CLOCK && !call->is_on_other_thread;
}

/* NULL if it gives no clear verdict. */
static evr_launch *replay(const search *self, uint64_t varied, uint64_t seed)
{
    const evr_test_options *options = self->test->options;
    evr_launch_options wanted = evr_test_case_launch_options(self->test);
    wanted.streams = self->streams;
    wanted.fixed_addresses = true;
    wanted.timeout_s = self->timeout_s;
    wanted.request.disturbance =
        (evr_disturbance){EVR_SOURCES_HELD, seed, varied, self->held_unix_s};
    options->show_progress("looking for the call to blame");
    evr_launch *launch = options->interrupted() ? NULL : evr_launch_start(&wanted, NULL);
    if (!launch)
        return NULL;
    const evr_finding_kind kind = evr_launch_await(launch, options->interrupted)->finding.kind;
    if (kind != EVR_FOUND_HANG && kind != EVR_FOUND_UNVERIFIABLE)
        return launch;
    evr_launch_destroy(launch);
    return NULL;
}

static effect effect_of_varying(const search *self, uint64_t varied, uint64_t seed)
{
    evr_launch *launch = replay(self, varied, seed);
    if (!launch)
        return UNCLEAR;
    const bool agrees = evr_findings_agree(&self->held, &evr_launch_finish(launch)->finding);
    evr_launch_destroy(launch);
    return agrees ? SAME : OTHER;
}

static bool replay_held(search *self)
{
    evr_launch *launch = replay(self, 0, 0);
    if (!launch)
        return false;
    const evr_outcome *outcome = evr_launch_finish(launch);
    self->held = outcome->finding;
    self->timeout_s =
        (double)PATIENCE_S + (double)PATIENCE_FACTOR * (double)outcome->duration_ns / 1e9;
    evr_unrecorded_copy(&self->calls, &evr_launch_channel(launch)->unrecorded);
    evr_launch_destroy(launch);
    return true;
}

/* Something that cannot be held may differ by chance, so the held replay must come out the same
 * a few more times before a call is blamed. */
static bool is_steady(const search *self)
{
    for (int i = 0; i < SEEDS / 2; i++)
        if (effect_of_varying(self, 0, 0) != SAME)
            return false;
    return true;
}

static void vary_each(const search *self, uint64_t seed, evr_unrecorded_list *culprits)
{
    for (size_t i = 0; i < self->calls.calls.count; i++) {
        const evr_unrecorded_call *call = &self->calls.calls.items[i];
        if (!evr_call_can_be_varied(call) || effect_of_varying(self, call->id, seed) != OTHER)
            continue;
        evr_unrecorded_call *culprit = EVR_ARRAY_PUSH(&culprits->calls);
        if (culprit)
            *culprit = *call;
    }
}

void evr_find_culprits(evr_unrecorded_list *culprits, const evr_test_case *test,
                       evr_standard_streams streams)
{
    search self = {.test = test, .streams = streams, .held_unix_s = time(NULL)};
    effect found = replay_held(&self) ? SAME : UNCLEAR;
    for (uint64_t seed = 1; found != UNCLEAR && !culprits->calls.count && seed <= SEEDS; seed++) {
        found = effect_of_varying(&self, EVR_VARY_ALL, seed);
        if (found != SAME)
            vary_each(&self, seed, culprits);
    }
    if (culprits->calls.count && !is_steady(&self))
        culprits->calls.count = 0;
    evr_unrecorded_free(&self.calls);
}
