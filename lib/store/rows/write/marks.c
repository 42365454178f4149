/* Rows of _mark.
 *
 * Reads of numbers are too many for a row each, so they are gathered into groups of one name, as
 * runs of equal results. All of one segment's reads of a poll or clock share a group, which stands
 * at the place of the first. Reads of a value share one only while nothing comes between them,
 * since their place is compared. A swap, a frame's end and a commit close all groups. */
#include "store/rows/write/builder_internal.h"

#include "types/wire.h"

#include <stdlib.h>

enum {
    GROUP_MAX_BYTES = 64 << 10,
    GROUPS_MAX = 256
};

bool evr_marks_write(evr_builder *builder, const evr_record *mark, evr_place place)
{
    if (evr_sums_by_frame(&builder->row.run))
        builder->row.frame_sum += evr_checksum_mark(mark, place);
    return evr_write_mark(&builder->tables, mark, place);
}

evr_place evr_marks_place(evr_builder *builder, evr_record *mark)
{
    mark->id = ++builder->row.run.marks;
    mark->frame = builder->frame.number;
    mark->thread = builder->thread->number;
    mark->time_ns = builder->thread->now_ns;
    mark->after_event = builder->row.run.events;
    return evr_current_place(builder, &mark->cause.handler);
}

static void end_run(evr_read_group *group)
{
    evr_read_runs_add(&group->runs, group->written_bits, group->run);
    group->written_bits = group->run.bits;
}

bool evr_marks_close_groups(evr_builder *builder)
{
    for (size_t i = 0; i < builder->groups.count; i++) {
        evr_read_group *group = &builder->groups.items[i];
        end_run(group);
        if (group->runs.failed)
            EVR_NO_MEMORY(&builder->database);
        group->mark.data = evr_buffer_bytes(&group->runs);
        evr_marks_write(builder, &group->mark, group->place);
    }
    builder->groups.count = 0;
    evr_map_clear(&builder->groups_by_name);
    return !builder->database.failed;
}

static evr_read_run run_of(const evr_record *read)
{
    return (evr_read_run){read->read.bits, read->read.count, read->read.error};
}

static uint64_t group_key(const evr_record *read)
{
    return (uint64_t)read->thread << 32 | read->name;
}

static void open_group(evr_builder *builder, const evr_record *read)
{
    if (builder->groups.count == GROUPS_MAX)
        evr_marks_close_groups(builder);
    evr_read_group *group = EVR_ARRAY_PUSH(&builder->groups);
    if (!group || !evr_map_put(&builder->groups_by_name, group_key(read), builder->groups.count)) {
        EVR_NO_MEMORY(&builder->database);
        return;
    }
    group->mark = *read;
    group->mark.read.error = 0; /* each run has its own */
    group->place = evr_marks_place(builder, &group->mark);
    evr_buffer_clear(&group->runs);
    group->written_bits = 0;
    group->run = run_of(read);
    if (read->read_kind == EVR_READ_VALUE)
        builder->joinable_value = group->mark.id;
}

static bool can_join(const evr_builder *builder, const evr_read_group *group,
                     const evr_record *read)
{
    const evr_record *mark = &group->mark;
    if (mark->read_kind != read->read_kind || mark->read.number != read->read.number ||
        mark->read.segment != read->read.segment || mark->read.idle != read->read.idle ||
        group->runs.size >= GROUP_MAX_BYTES)
        return false;
    return read->read_kind != EVR_READ_VALUE ||
           (mark->id == builder->joinable_value && mark->site == read->site);
}

void evr_marks_add_reads(evr_builder *builder, const evr_record *read)
{
    const evr_read_run run = run_of(read);
    if (read->read_kind > EVR_READ_BUDGET || !run.count ||
        run.count > EVR_ID_MAX - builder->row.run.reads || !evr_kind_size(read->read.number)) {
        EVR_INVALID_STREAM(builder, "a read is not valid");
        return;
    }
    builder->row.run.reads += run.count;
    const uint64_t found = evr_map_get(&builder->groups_by_name, group_key(read));
    if (!found || !can_join(builder, &builder->groups.items[found - 1], read)) {
        open_group(builder, read);
        return;
    }
    evr_read_group *group = &builder->groups.items[found - 1];
    group->mark.read.count += run.count;
    if (group->run.bits == run.bits && group->run.error == run.error) {
        group->run.count += run.count;
    } else {
        end_run(group);
        group->run = run;
    }
}

void evr_marks_add(evr_builder *builder, const evr_record *mark)
{
    evr_record placed = *mark;
    if (evr_record_has_payload(mark) &&
        (!mark->type || !evr_wire_is_valid(mark->type->layout, mark->data))) {
        EVR_INVALID_STREAM(builder, "a %s does not fit its type", evr_traits[mark->kind].word);
        return;
    }
    if (mark->kind == EVR_RECORD_CHECK) {
        builder->row.run.checks++;
        builder->row.run.side_checks += builder->thread->number != 0;
    } else if (mark->kind == EVR_RECORD_READ) {
        placed.read.count = 1;
        builder->row.run.reads++;
    } else if (mark->kind == EVR_RECORD_FAILURE) {
        builder->row.run.failures++;
    }
    const evr_place place = evr_marks_place(builder, &placed);
    evr_marks_write(builder, &placed, place);
}

void evr_marks_free(evr_builder *builder)
{
    for (size_t i = 0; i < builder->groups.capacity; i++)
        evr_buffer_free(&builder->groups.items[i].runs);
    free(builder->groups.items);
    evr_map_free(&builder->groups_by_name);
}
