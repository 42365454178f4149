#include "replay/gaps.h"

#include "replay/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(EVR_GAP_KINDS <= EVR_GAPS_MAX, "a verdict has room for all of its gaps");

static const struct {
    const char *name, *text;
} kinds[EVR_GAP_KINDS] = {
    [EVR_GAP_CRASH] = {"crash", "whether the recorded failure is gone"},
    [EVR_GAP_HANG] = {"hang", "whether the recorded hang is gone"},
    [EVR_GAP_THREADS] = {"threads", "events and checks on threads with no name of their own"},
    [EVR_GAP_CHILDREN] = {"children", "events and checks in a child process"},
    [EVR_GAP_SECOND_COPY] = {"second-copy", "whatever went to a second copy of libevr"},
    [EVR_GAP_NEW_READS] = {"new-reads", "reads that the recording lacks, which were made up"},
    [EVR_GAP_UNUSED_READS] = {"unused-reads",
                              "values that were skipped, so that later ones may be wrong"},
    [EVR_GAP_POLLS] = {"polls",
                       "polls whose results were not idle, and were repeated, dropped or withheld"},
    [EVR_GAP_POSTS] = {"posts", "what other threads did that the recording does not have"},
    [EVR_GAP_INPUT_FIELDS] = {"input-fields", "new fields of inputs, which had to be zero"},
    [EVR_GAP_SCRIPTS] = {"scripts", "scripts that have changed, and were served as recorded"},
    [EVR_GAP_FIELDS] = {"fields", "fields that the source leaves out"},
    [EVR_GAP_UNLISTED] = {"unlisted", "unlisted members of partly compared types"},
    [EVR_GAP_ONE_SIDED] = {"one-sided", "fields that only one side compares"},
    [EVR_GAP_NEW] = {"new", "what is new, until evr accept adds it"},
    [EVR_GAP_IGNORED] = {"ignored", "what was ignored"},
    [EVR_GAP_READ_COUNTS] = {"read-counts", "reads that were made more or less often"},
    [EVR_GAP_THREAD_READS] = {"thread-reads", "reads on threads with no name, which were live"},
    [EVR_GAP_LATE_POSTS] = {"late-posts",
                            "what other threads did that may belong after the recording's end"},
    [EVR_GAP_PAST_END] =
        {"past-end", "reads after the recording's end, where polls are idle and clocks advance"},
    [EVR_GAP_CHANGED] = {"changed", "what has changed outside since the recording"},
    [EVR_GAP_DRAWING] = {"drawing", "drawing that evr cannot check"},
    [EVR_GAP_TRACKED] = {"tracked",
                         "tracked structs that were never checked, for lack of a frame or swap"},
    [EVR_GAP_LOOSE] = {"loose", "handler calls and the order of reads (loose)"},
    [EVR_GAP_FORMAT_1] = {"format-1", "what format 1 never stored"},
};

static const char effects_name[] = "effects";

static bool is_only_named(evr_gap_kind kind)
{
    return !evr_gaps_block(1u << kind, 0);
}

const char *evr_gap_name(evr_gap_kind kind)
{
    return kinds[kind].name;
}

/* EVR_GAP_KINDS when there is none. */
static evr_gap_kind find(const char *name, size_t size)
{
    evr_gap_kind kind = 0;
    while (kind < EVR_GAP_KINDS &&
           (strlen(kinds[kind].name) != size || strncasecmp(kinds[kind].name, name, size) != 0))
        kind++;
    return kind;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void evr_gaps_lock(void)
{
    pthread_mutex_lock(&lock);
}

void evr_gaps_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void evr_gap_list(evr_gap_details *details, evr_gap_kind kind, const char *format, ...)
{
    char item[EVR_GAP_DETAIL];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    evr_gaps_lock();
    EVR_LIST_NAME(details->of[kind], item);
    evr_gaps_unlock();
}

bool evr_gap_is_listed(const evr_gap_details *details, evr_gap_kind kind)
{
    evr_gaps_lock();
    const bool is_listed = *details->of[kind];
    evr_gaps_unlock();
    return is_listed;
}

static void list_ignored_field(void *details, evr_subject subject, const char *field)
{
    evr_gap_list(details, EVR_GAP_IGNORED, "%s.%s", subject.check ? subject.check : subject.type,
                 field);
}

bool evr_gaps_list_fields(evr_gap_details *details, const evr_comparator *comparator,
                          const evr_record *expected, const evr_plan *plan)
{
    const bool is_injected =
        evr_record_is_input(expected) && expected->type->use != EVR_TYPE_OF_AWAITED;
    bool has_new = false;
    for (const evr_pair *pair = plan->pairs; pair < plan->pairs + plan->pair_count; pair++) {
        const bool is_new = evr_field_is_new(comparator, expected, pair);
        const evr_gap_kind kind = !is_new ? EVR_GAP_ONE_SIDED
                                  : is_injected && pair->live->kind != EVR_KIND_CASE
                                      ? EVR_GAP_INPUT_FIELDS
                                      : EVR_GAP_NEW;
        has_new |= is_new;
        if (!is_new && pair->pairing != EVR_PAIR_UNVERIFIED)
            continue;
        const evr_subject subject = evr_subject_of(expected, plan->live);
        if (evr_ignores(&comparator->selection->ignore, subject, pair->name))
            list_ignored_field(details, subject, pair->name);
        else
            evr_gap_list(details, kind, "%s.%s", plan->live->name, pair->name);
    }
    return has_new;
}

void evr_gaps_follow_ignored(evr_gap_details *details, evr_comparator *comparator)
{
    comparator->on_ignored = list_ignored_field;
    comparator->context = details;
}

void evr_gaps_list_ignored(char list[EVR_GAP_DETAIL], evr_recording *recording,
                           const evr_selection *selection)
{
    if (!selection->ignore.count)
        return;
    const evr_run *run = evr_recording_run(recording);
    for (evr_type_id id = 0; id < run->types && !evr_recording_error(recording); id++) {
        const evr_type_info *type = evr_recording_type(recording, id + 1);
        if (type && evr_use_is_event(type->use) &&
            evr_standing_of_type(selection, type) == EVR_STANDING_IGNORED)
            evr_text_list(list, EVR_GAP_DETAIL, type->layout->name);
    }
    for (evr_name_id id = 0; id < run->names && !evr_recording_error(recording); id++) {
        const evr_name_role role = evr_recording_name_role(recording, id + 1);
        if (role != EVR_ROLE_CHECK && role != EVR_ROLE_THREAD)
            continue;
        const char *name = evr_recording_name(recording, id + 1);
        char item[EVR_GAP_DETAIL];
        snprintf(item, sizeof item, "%s%s", role == EVR_ROLE_THREAD ? "thread " : "", name);
        if (role == EVR_ROLE_THREAD
                ? evr_ignores_thread(&selection->ignore, name)
                : evr_ignores(&selection->ignore, (evr_subject){name, ""}, NULL))
            evr_text_list(list, EVR_GAP_DETAIL, item);
    }
}

void evr_gaps_list_allowable(evr_buffer *out)
{
    for (evr_gap_kind kind = 0; !is_only_named(kind); kind++)
        evr_buffer_printf(out, "%s%s", kind ? ", " : "", kinds[kind].name);
    evr_buffer_printf(out, ", %s", effects_name);
}

bool evr_gaps_parse(const char *names, evr_gap_set *set, evr_error *error)
{
    static const char separators[] = ", ";
    for (size_t size; *(names += strspn(names, separators)); names += size) {
        size = strcspn(names, separators);
        const evr_gap_kind kind = find(names, size);
        if (kind < EVR_GAP_KINDS) {
            *set |= 1u << kind;
            continue;
        }
        if (size == strlen(effects_name) && strncasecmp(names, effects_name, size) == 0) {
            *set |= EVR_ALLOW_EFFECTS;
            continue;
        }
        evr_buffer known = {0};
        evr_gaps_list_allowable(&known);
        evr_error_set(
            error, EVR_ERROR_ARGUMENT, "there is no gap \"%.*s\" to allow (there are: %s)",
            size < EVR_GAP_DETAIL ? (int)size : EVR_GAP_DETAIL, names, evr_buffer_text(&known));
        evr_buffer_free(&known);
        return false;
    }
    return true;
}

/* The count of gaps if it has none of that kind. */
static uint32_t place_of(const evr_verdict *verdict, evr_gap_kind kind)
{
    uint32_t at = 0;
    while (at < verdict->gap_count && strcmp(verdict->gaps[at].name, kinds[kind].name) != 0)
        at++;
    return at;
}

bool evr_verdict_has_gap(const evr_verdict *verdict, evr_gap_kind kind)
{
    return place_of(verdict, kind) < verdict->gap_count;
}

void evr_verdict_add_gap(evr_verdict *verdict, evr_gap_kind kind, evr_gap_set allowed,
                         const char *detail)
{
    const uint32_t at = place_of(verdict, kind);
    if (at == EVR_GAPS_MAX)
        return;
    verdict->gap_count += at == verdict->gap_count;
    evr_gap *gap = &verdict->gaps[at];
    snprintf(gap->name, sizeof gap->name, "%s", kinds[kind].name);
    gap->passes = is_only_named(kind) || evr_gap_is_in(allowed, kind);
    EVR_SET_TEXT(gap->text, "%s%s%.*s", kinds[kind].text, *detail ? ": " : "", EVR_GAP_DETAIL - 1,
                 detail);
}

const evr_gap *evr_verdict_blocking_gap(const evr_verdict *verdict)
{
    for (uint32_t i = 0; i < verdict->gap_count; i++)
        if (!verdict->gaps[i].passes)
            return &verdict->gaps[i];
    return NULL;
}

void evr_gap_describe(evr_buffer *out, const evr_gap *gap)
{
    const bool is_allowed = gap->passes && !is_only_named(find(gap->name, strlen(gap->name)));
    evr_buffer_printf(out, "not verified: %s%s", gap->text, is_allowed ? " (allowed)" : "");
}
