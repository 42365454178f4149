/* An event is often noticed before the field that made it wrong, since fields are checked at the
 * end of the frame. So the replay is run again, loosely and ignoring what differed, until a field
 * differs or that frame ends. An ignored event has no id, so all types go only if one is not
 * enough. */
#include "tools/control/blame.h"

#include "replay/finding.h"
#include "tools/control/blame_run.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    DIVERGENCES_PASSED_MAX = 8
};

/* One that pauses at the options' frame has matched. */
static bool replay(evr_finding *verdict, const evr_blame_options *options, uint64_t frames,
                   evr_error *error)
{
    evr_blame_run run = {0};
    const bool has_ended = evr_blame_run_replay(&run, options, frames, error);
    if (has_ended && run.has_verdict)
        *verdict = evr_launch_finish(run.launch)->finding;
    else
        *verdict = (evr_finding){.kind = EVR_FOUND_MATCH};
    evr_blame_run_free(&run);
    return has_ended;
}

/* False if the divergence has no name to ignore it by. The name is escaped, and may hold a term's
 * punctuation, so it becomes a pattern. */
static bool ignore(evr_launch_options *launch, evr_blame_cause *cause, bool with_all_types)
{
    evr_buffer rules = {0};
    evr_buffer_printf(&rules, "%s\n%s", launch->ignore ? launch->ignore : "",
                      with_all_types ? "type=*\n" : "");
    for (const char *at = cause->field.subject; *at; at++)
        evr_buffer_add(&rules, isalnum((unsigned char)*at) || *at == '_' ? at : "*", 1);
    const bool fits = *cause->field.subject && !rules.failed && rules.size < sizeof cause->ignore;
    if (fits) {
        memcpy(cause->ignore, evr_buffer_text(&rules), rules.size + 1);
        launch->ignore = cause->ignore;
        launch->request.loose = true;
    }
    evr_buffer_free(&rules);
    return fits;
}

static bool explain_failure(const evr_blame_cause *cause, evr_error *error)
{
    const evr_finding *first = &cause->first, *last = &cause->field;
    if (first->kind == EVR_FOUND_UNVERIFIABLE)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s", first->summary);
    if (first->kind != EVR_FOUND_DIVERGENCE)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "name a field, since none differs (%s: %s)",
                        evr_finding_heading(first->kind), first->summary);
    if (evr_found_no_fault(last->kind))
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "no checked field differs by the end of frame %" PRIu64
                        ", so the cause is in something that is not tracked (%s)",
                        first->frame, first->summary);
    return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                    "name a field, since none differs as far as the replay gets (%s: %s)",
                    evr_finding_heading(last->kind), last->summary);
}

bool evr_blame_choose_field(evr_blame_options *options, evr_blame_cause *cause,
                            const evr_finding *known, evr_recording *recording, evr_error *error)
{
    const uint64_t frames = evr_recording_run(recording)->frames;
    evr_finding *found = &cause->field;
    if (known)
        *found = *known;
    else if (!replay(found, options, frames, error))
        return false;
    if (found->kind == EVR_FOUND_MATCH && !*found->summary)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "name a field, since none differs up to there");
    cause->first = *found;
    /* Another thread may come to its check in another of the logic's frames next time. */
    options->frame = found->stream ? UINT64_MAX : found->frame;
    for (int passed = 0; found->kind == EVR_FOUND_DIVERGENCE && !*found->checked_field &&
                         passed < DIVERGENCES_PASSED_MAX;
         passed++) {
        options->passed = cause->first.summary;
        options->checkpoints = NULL;
        if (!ignore(&options->launch, cause, passed && !found->is_captured))
            break;
        if (!replay(found, options, frames, error))
            return false;
    }
    options->field = found->checked_field;
    return *found->checked_field || explain_failure(cause, error);
}
