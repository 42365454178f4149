/* Runs offer checkpoints at a steady pace, and the set thins them out. The one to go is the one
 * that leaves the smallest gap, for its distance behind the cursor. So gaps grow with that
 * distance, up to a size that is the same for all the rest of the run. The first goes last.
 *
 * Forks share the pages that they have not changed, so what a checkpoint takes depends on the
 * others. The kernel gives each process its share. Pages that the running program has too cost
 * nothing, so their part is taken off. Asking is slow, so checkpoints are measured in turn. */
#include "tools/control/checkpoints.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "tools/control/process_tree.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NEAR_PARTS = 16,      /* gaps stop growing at this part of the run from the cursor */
    MEASURING_PARTS = 25, /* measuring takes up to this part of the time */
    MEASURED_AT_LEAST = 2,
    NEAR_GAPS = 5, /* how far back a gap is looked for */
    WIDE_GAPS = 2
};

evr_checkpoint_limits evr_checkpoint_limits_for(uint64_t bytes)
{
    return (evr_checkpoint_limits){.spacing_ns = 100000000,
                                   .work_per_cost = 10,
                                   .count = 128,
                                   .bytes = bytes,
                                   .stall_ns = 1000000000};
}

static evr_checkpoint *end_of(const evr_checkpoints *set)
{
    return set->list.count ? set->list.items + set->list.count : set->list.items;
}

static const evr_checkpoint_link *launched_run(const evr_checkpoints *set)
{
    return &evr_launch_channel(set->launch)->checkpoints;
}

void evr_checkpoints_free(evr_checkpoints *set)
{
    for (size_t i = 0; i < set->list.count; i++)
        evr_buffer_free(&set->list.items[i].screen);
    free(set->list.items);
    *set = (evr_checkpoints){0};
}

/* The program wrote the id, so it may be anyone's. */
static void discard(const evr_checkpoints *set, evr_checkpoint dropped)
{
    char folder[PATH_MAX];
    if (evr_is_descendant(dropped.pid))
        kill(dropped.pid, SIGKILL);
    if (snprintf(folder, sizeof folder, "%s/%d", evr_launch_checkpoint_folder(set->launch),
                 (int)dropped.pid) < PATH_MAX)
        evr_folder_remove(folder);
    evr_buffer_free(&dropped.screen);
}

void evr_checkpoints_drop(evr_checkpoints *set, const evr_checkpoint *dropped)
{
    const size_t at = (size_t)(dropped - set->list.items);
    evr_checkpoint *const items = set->list.items;
    /* Most of its share of the pages goes to its neighbours, until they are measured again. */
    if (at) {
        items[at - 1].is_filled = false;
        items[at - 1].is_measured = false;
    }
    if (at + 1 < set->list.count)
        items[at + 1].is_measured = false;
    discard(set, *dropped);
    memmove(items + at, items + at + 1, (--set->list.count - at) * sizeof *items);
}

evr_checkpoint *evr_checkpoints_up_to(const evr_checkpoints *set, uint64_t stop)
{
    for (size_t i = set->list.count; i-- > 0;)
        if (set->list.items[i].stop <= stop)
            return &set->list.items[i];
    return NULL;
}

static bool comes_to(const evr_checkpoint *from, evr_destination place)
{
    if (from->stop == 1)
        return true;
    if (place.until == EVR_UNTIL_DELIVERIES)
        return from->deliveries < place.value;
    return place.until != EVR_UNTIL_NOW && from->frames <= place.frame;
}

evr_checkpoint *evr_checkpoints_before(const evr_checkpoints *set, evr_destination place)
{
    for (size_t i = set->list.count; i-- > 0;)
        if (comes_to(&set->list.items[i], place))
            return &set->list.items[i];
    return NULL;
}

/* After the last checkpoint comes the launched run itself, unless resumed ones have passed it. */
static evr_checkpoint next_after(const evr_checkpoints *set, const evr_checkpoint *one)
{
    const evr_checkpoint_link *launched = launched_run(set);
    if (one + 1 < end_of(set))
        return one[1];
    return launched->stops > one->stop
               ? (evr_checkpoint){.stop = launched->stops, .work_ns = launched->work_ns}
               : *one;
}

/* Runs differ in speed, so all times are put on the scale of the launched one. */
static uint64_t work_at(const evr_checkpoints *set, uint64_t stop)
{
    const evr_checkpoint *before = evr_checkpoints_up_to(set, stop);
    if (!before)
        return 0;
    const evr_checkpoint next = next_after(set, before);
    if (next.stop <= before->stop || next.work_ns <= before->work_ns)
        return before->work_ns;
    const double share = (double)(stop - before->stop) / (double)(next.stop - before->stop);
    return before->work_ns + (uint64_t)(fmin(share, 1) * (double)(next.work_ns - before->work_ns));
}

uint64_t evr_checkpoints_bytes(const evr_checkpoints *set)
{
    uint64_t copied = 0;
    int64_t memory = 0;
    for (const evr_checkpoint *each = set->list.items; each != end_of(set); each++) {
        copied += each->copied_bytes + each->screen.capacity;
        memory += each->memory_bytes;
    }
    return copied + (memory > 0 ? (uint64_t)memory : 0);
}

static void measure(evr_checkpoints *set, evr_checkpoint *one)
{
    const evr_process_memory memory = evr_process_measure(one->pid);
    one->memory_bytes = (int64_t)(memory.share_bytes + memory.page_table_bytes) -
                        (int64_t)(set->common_bytes / set->list.count);
    one->is_measured = true;
    set->has_given_up |= memory.own_bytes > set->limits.bytes;
}

static void measure_changed(evr_checkpoints *set)
{
    for (size_t i = 0; i < set->list.count; i++)
        if (!set->list.items[i].is_measured)
            measure(set, &set->list.items[i]);
}

static void measure_in_turn(evr_checkpoints *set)
{
    const uint64_t began_ns = evr_monotonic_ns();
    const uint64_t allowed_ns = (began_ns - set->measured_ns) / MEASURING_PARTS;
    for (size_t done = 0; done < set->list.count &&
                          (done < MEASURED_AT_LEAST || evr_monotonic_ns() - began_ns < allowed_ns);
         done++)
        measure(set, &set->list.items[set->next_measured++ % set->list.count]);
    set->measured_ns = evr_monotonic_ns();
}

static const evr_checkpoint *least_needed(const evr_checkpoints *set, uint64_t cursor)
{
    const evr_checkpoint *const nearest = evr_checkpoints_up_to(set, cursor);
    const double far_ns = (double)next_after(set, end_of(set) - 1).work_ns / (double)NEAR_PARTS + 1;
    const evr_checkpoint *least = end_of(set) - 1;
    double least_need = INFINITY;
    for (const evr_checkpoint *each = set->list.items + 1; each < end_of(set); each++) {
        const double gap_ns = (double)next_after(set, each).work_ns - (double)each[-1].work_ns;
        const double behind_ns =
            nearest && each < nearest ? (double)nearest->work_ns - (double)each->work_ns : far_ns;
        const double need = gap_ns / fmin(behind_ns + 1, far_ns);
        if (each != nearest && each->pid != set->in_use && need < least_need) {
            least = each;
            least_need = need;
        }
    }
    return least;
}

static void thin_out(evr_checkpoints *set, uint64_t cursor)
{
    for (measure_changed(set); set->list.count > 1; measure_changed(set)) {
        const bool is_too_large = evr_checkpoints_bytes(set) > set->limits.bytes;
        if (!is_too_large && set->list.count <= set->limits.count)
            return;
        set->lacks_memory |= is_too_large;
        evr_checkpoints_drop(set, least_needed(set, cursor));
    }
}

static void drop_all_if_one_is_too_large(evr_checkpoints *set)
{
    if (!set->has_given_up)
        return;
    set->loss = "one checkpoint takes more memory than --checkpoint-memory allows";
    while (set->list.count)
        evr_checkpoints_drop(set, end_of(set) - 1);
}

static uint64_t written_by_threads(const evr_checkpoints *set)
{
    const evr_channel *launched = evr_launch_channel(set->launch);
    return evr_other_threads_written(launched->succession.holder, launched->logic_thread);
}

void evr_checkpoints_watch_threads(evr_checkpoints *set)
{
    if (set->list.count && !set->threads_write)
        set->threads_write = written_by_threads(set) > set->thread_bytes;
    for (size_t i = set->threads_write ? set->list.count : 0; i-- > 0;)
        if (set->list.items[i].had_threads) {
            set->loss = "another thread of the program writes, and a checkpoint lacks that thread";
            evr_checkpoints_drop(set, &set->list.items[i]);
        }
}

void evr_checkpoints_admit(evr_checkpoints *set, evr_channel *channel, evr_buffer screen,
                           uint64_t cursor)
{
    evr_checkpoint_link *link = &channel->checkpoints;
    const evr_position position = evr_channel_position(channel);
    const evr_checkpoint offered = {.pid = link->offered,
                                    .stop = link->stops,
                                    .frames = position.counts.frames,
                                    .deliveries = position.deliveries,
                                    .work_ns = link->stops >= launched_run(set)->stops
                                                   ? link->work_ns
                                                   : work_at(set, link->stops),
                                    .gap_ns = link->gap_ns,
                                    .copied_bytes = link->copied_bytes,
                                    .had_threads = link->had_threads,
                                    .screen = screen};
    if (!set->list.count)
        set->thread_bytes = written_by_threads(set);
    evr_bell_set(&link->stage, EVR_CHECKPOINT_NONE);
    const evr_process_memory running = evr_process_measure(channel->succession.holder);
    set->common_bytes = running.whole_bytes - running.share_bytes;
    evr_checkpoint *before = evr_checkpoints_up_to(set, offered.stop);
    const size_t at = before ? (size_t)(before + 1 - set->list.items) : 0;
    if (before)
        before->is_measured = false;
    if (screen.failed || set->has_given_up || (before && before->stop == offered.stop) ||
        !EVR_ARRAY_RESERVE(&set->list, set->list.count + 1)) {
        discard(set, offered);
        return;
    }
    evr_checkpoint *const items = set->list.items;
    memmove(items + at + 1, items + at, (set->list.count++ - at) * sizeof *items);
    items[at] = offered;
    measure_in_turn(set);
    thin_out(set, cursor);
    drop_all_if_one_is_too_large(set);
}

evr_checkpoint *evr_checkpoints_find_gap(const evr_checkpoints *set, uint64_t cursor)
{
    const evr_checkpoint *const nearest = evr_checkpoints_up_to(set, cursor);
    const uint64_t cursor_ns = work_at(set, cursor);
    for (size_t i = nearest && !set->lacks_memory ? (size_t)(nearest - set->list.items) : 0; i;
         i--) {
        evr_checkpoint *const start = &set->list.items[i - 1];
        const evr_checkpoint *const end = &set->list.items[i];
        if (cursor_ns - end->work_ns > NEAR_GAPS * end->gap_ns)
            break;
        if (!start->is_filled && end->frames - start->frames > 1 &&
            end->work_ns - start->work_ns > WIDE_GAPS * end->gap_ns)
            return start;
    }
    return NULL;
}
