#include "replay/take_over_report.h"

#include "base/quantity.h"
#include "replay/finding.h"
#include "replay/report.h"

#include <inttypes.h>

static void describe_live_part(evr_buffer *out, const evr_finding *finding,
                               const evr_channel *channel)
{
    evr_say_counted_after(out, "  live      ", channel->progress.frame - channel->take_over.frame,
                          "frame");
    if (finding->ending.kind != EVR_END_NONE) {
        evr_buffer_add_text(out, ", and then the program ");
        evr_ending_describe(finding->ending, out);
    }
    evr_buffer_add_text(out, "\n");
    char lost[sizeof channel->take_over.lost];
    EVR_SET_TEXT(lost, "%.*s", (int)sizeof lost - 1, channel->take_over.lost);
    if (*lost)
        evr_buffer_printf(out, "  lost      %s\n", lost);
}

void evr_take_over_report(evr_finding *finding, const evr_channel *channel, evr_halt halt)
{
    if (halt.kind == EVR_HALT_EXIT || halt.kind == EVR_HALT_SIGNAL)
        finding->ending = (evr_ending){
            .kind = halt.kind == EVR_HALT_EXIT ? EVR_END_EXIT : EVR_END_SIGNAL, .code = halt.code};
    /* Of the usual report, all but the heading applies. */
    finding->kind = EVR_FOUND_UNVERIFIABLE;
    evr_report_write(finding, channel, NULL);
    if (evr_ending_is_crash(finding->ending)) {
        finding->kind = EVR_FOUND_CRASH;
        finding->verdict.result = EVR_DIVERGED;
    }
    finding->frame = channel->progress.frame;
    EVR_SET_TEXT(finding->summary, "taken over in frame %" PRIu64 "%s; the rest is not verified",
                 channel->take_over.frame,
                 channel->has_gone_on ? "" : ", and nothing differed up to there");
    evr_buffer out = {0};
    if (evr_found_failure(finding->kind))
        evr_buffer_printf(&out, "%s while live: ", evr_finding_heading(finding->kind));
    evr_buffer_printf(&out, "%s%s", finding->summary, strchrnul(finding->verdict.report, '\n'));
    describe_live_part(&out, finding, channel);
    evr_text_fit(finding->verdict.report, sizeof finding->verdict.report, &out);
    evr_buffer_free(&out);
}
