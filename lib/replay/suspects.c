#include "replay/suspects.h"

#include "platform/file_stamp.h"
#include "replay/text.h"
#include "stream/site.h"

#include <fcntl.h>

/* 0 if the recorded run did not read that file. */
static uint64_t recorded_stamp(const evr_unrecorded_list *recorded, const char *path)
{
    for (size_t i = 0; i < recorded->calls.count; i++)
        if (recorded->calls.items[i].stamp && strcmp(recorded->calls.items[i].subject, path) == 0)
            return recorded->calls.items[i].stamp;
    return 0;
}

void evr_suspects_list(evr_unrecorded_list *list, const evr_channel *channel,
                       evr_recording *recording)
{
    evr_unrecorded_list recorded = {0};
    evr_unrecorded_copy(list, &channel->unrecorded);
    if (recording && list->calls.count)
        evr_recording_unrecorded(recording, &recorded);
    size_t kept = 0;
    for (size_t i = 0; i < list->calls.count; i++) {
        evr_unrecorded_call *call = &list->calls.items[i];
        const uint64_t stamp = call->stamp ? recorded_stamp(&recorded, call->subject) : 0;
        const evr_file_likeness likeness =
            evr_file_stamps_compare(stamp, call->stamp, AT_FDCWD, call->subject);
        call->has_changed = stamp && likeness == EVR_FILE_CHANGED;
        if (!stamp || likeness != EVR_FILE_UNTOUCHED)
            list->calls.items[kept++] = *call;
    }
    list->calls.count = kept;
    evr_unrecorded_sort(list);
    evr_unrecorded_free(&recorded);
}

/* A program that hangs is likely to be in its last call, or looping around it. */
static void put_latest_first(evr_unrecorded_list *list, const evr_unrecorded_table *table)
{
    const uint32_t latest = table->latest - 1;
    evr_unrecorded_call *calls = list->calls.items;
    for (size_t i = 0; latest < EVR_UNRECORDED_MAX && i < list->calls.count; i++) {
        if (calls[i].id != table->calls[latest].id)
            continue;
        const evr_unrecorded_call moved = calls[i];
        memmove(calls + 1, calls, i * sizeof *calls);
        calls[0] = moved;
    }
}

void evr_finding_add_suspects(evr_finding *finding, const evr_channel *channel,
                              evr_recording *recording)
{
    evr_unrecorded_list list = {0};
    evr_suspects_list(&list, channel, recording);
    if (finding->kind == EVR_FOUND_HANG)
        put_latest_first(&list, &channel->unrecorded);
    finding->suspect_count = (uint32_t)list.calls.count;
    for (size_t i = 0; i < list.calls.count && i < EVR_SUSPECTS_KEPT; i++)
        finding->suspects[i] = list.calls.items[i];
    evr_unrecorded_free(&list);
}

#define NAME_SITES(array) name_sites(array, sizeof(array))

static void name_sites(char *text, size_t capacity)
{
    text[capacity - 1] = '\0';
    if (!strchr(text, '@'))
        return;
    evr_buffer named = {0};
    evr_sites_say_in(&named, text);
    if (!named.failed)
        evr_text_fit(text, capacity, &named);
    evr_buffer_free(&named);
}

void evr_finding_name_sites(evr_finding *finding)
{
    evr_verdict *verdict = &finding->verdict;
    finding->stack[sizeof finding->stack - 1] = '\0';
    NAME_SITES(finding->summary);
    NAME_SITES(finding->site);
    NAME_SITES(finding->recorded_site);
    NAME_SITES(finding->hint);
    NAME_SITES(verdict->report);
    for (size_t i = 0; i < verdict->gap_count && i < EVR_GAPS_MAX; i++)
        NAME_SITES(verdict->gaps[i].text);
    for (size_t i = 0; i < finding->suspect_count && i < EVR_SUSPECTS_KEPT; i++) {
        finding->suspects[i] = evr_unrecorded_sound_copy(&finding->suspects[i]);
        evr_unrecorded_name_site(&finding->suspects[i]);
    }
}
