/* Divergences in which the program cannot be given what was recorded: an input, a read or a post.
 */
#include "replay/divergence.h"

#include "platform/process.h"
#include "replay/divergence_internal.h"
#include "replay/fields.h"
#include "replay/finding.h"
#include "replay/live.h"
#include "replay/verdict.h"
#include "store/streams.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void begin_in_supply(evr_replay *replay, evr_finding *finding, uint64_t event,
                            const char *subject)
{
    evr_divergence_begin(replay, finding, subject);
    finding->kind = replay->is_rerun ? EVR_FOUND_UNVERIFIABLE : EVR_FOUND_DIVERGENCE;
    finding->event = event ? event : finding->event;
}

void evr_diverge_in_supply(evr_replay *replay, uint64_t event, const char *subject,
                           const char *format, ...)
{
    if (replay->concluded)
        return;
    evr_finding finding;
    begin_in_supply(replay, &finding, event, subject);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.summary, sizeof finding.summary, format, arguments);
    va_end(arguments);
    EVR_SET_TEXT(finding.summary, "%s", finding.summary);
    if (!replay->is_rerun)
        evr_finding_hint(&finding, EVR_DIFFERS_IN_PATH);
    evr_replay_conclude(replay, &finding);
}

void evr_diverge_in_input_type(evr_replay *replay, const evr_record *input, const evr_name *bus)
{
    if (replay->concluded)
        return;
    const char *name = input->type->layout->name;
    evr_finding finding;
    begin_in_supply(replay, &finding, input->event_id, name);
    EVR_SET_TEXT(finding.summary, "input #%" PRIu64 " %s is of a type that bus %s does not have",
                 input->event_id, name, bus->text);
    evr_divergence_hint_at_renaming(&finding, "NewName", name);
    evr_replay_conclude(replay, &finding);
}

void evr_diverge_in_input_fields(evr_replay *replay, const evr_record *input, const evr_plan *plan)
{
    if (replay->concluded)
        return;
    const char *name = input->type->layout->name;
    const evr_pair *pair = evr_plan_first_change(plan);
    evr_finding finding;
    begin_in_supply(replay, &finding, input->event_id, name);
    evr_buffer words = {0};
    evr_pair_explain(&words, pair);
    EVR_SET_TEXT(finding.summary, "input #%" PRIu64 " %s has changed: %s", input->event_id, name,
                 evr_buffer_text(&words));
    evr_buffer_free(&words);
    EVR_SET_TEXT(finding.field, "%s", pair->name);
    evr_fields_hint_at_change(&finding, plan, pair);
    evr_replay_conclude(replay, &finding);
}

static void begin_in_post(evr_replay *replay, evr_finding *finding, const evr_record *receipt,
                          evr_buffer *sender)
{
    begin_in_supply(replay, finding, receipt->event_id, receipt->type->layout->name);
    evr_sender_describe(sender, evr_receipt_sender(receipt), receipt->names.name,
                        receipt->posting.job_key);
    evr_buffer receiver = {0};
    evr_channel_describe_stream(replay->channel, replay->place, &receiver);
    EVR_SET_TEXT(finding->thread, "%s", evr_buffer_text(&receiver));
    EVR_SET_TEXT(finding->peer, "receiving on bus %s from %s", evr_name_text(receipt->names.bus),
                 evr_buffer_text(sender));
    evr_buffer_free(&receiver);
    EVR_SET_TEXT(finding->recorded_site, "%s", receipt->names.site);
}

void evr_diverge_in_post(evr_replay *replay, const evr_record *receipt,
                         const evr_unlike_post *other)
{
    if (replay->concluded)
        return;
    evr_finding finding;
    evr_buffer sender = {0}, fields = {0};
    begin_in_post(replay, &finding, receipt, &sender);
    evr_record posted = *receipt;
    posted.kind = EVR_RECORD_EVENT;
    posted.names.name = NULL;
    evr_difference differences[EVR_FIELDS_NAMED];
    const size_t count = other ? evr_list_differences(&replay->comparator, &posted, other->plan,
                                                      other->wire, differences, EVR_FIELDS_NAMED)
                               : 0;
    if (count) {
        evr_fields_list(&fields, differences, count);
        evr_fields_show(&finding, differences);
        EVR_SET_TEXT(finding.site, "%s", other->site ? other->site : "");
        finding.recorded_site[0] = 0;
    } else {
        evr_divergence_describe(finding.expected, &posted, &posted);
        const evr_overdue_job job =
            evr_feed_overdue_job(&replay->shared->feed, evr_logic_frame(replay));
        finding.overdue_job.key = job.key;
        finding.overdue_job.name = job.name ? evr_live_share_name(replay, job.name->text) : 0;
    }
    EVR_SET_TEXT(finding.summary, "event %s from %s %s%s", finding.subject,
                 evr_buffer_text(&sender), count ? "differs" : "was not posted",
                 evr_buffer_text(&fields));
    if (!count && evr_holds_wanted_mutex())
        EVR_SET_TEXT(finding.hint,
                     "this thread holds a mutex that another is waiting for, and evr "
                     "cannot replay the order of locks; unlock it before dispatching");
    else if (evr_receipt_sender(receipt) == EVR_SENT_ANONYMOUSLY &&
             finding.build != EVR_BUILD_OTHER)
        evr_finding_hint_at_post(&finding, receipt->names.site);
    else
        evr_finding_hint(&finding, count ? EVR_DIFFERS_IN_VALUE : EVR_DIFFERS_IN_PATH);
    evr_buffer_free(&sender);
    evr_buffer_free(&fields);
    evr_replay_conclude(replay, &finding);
}
