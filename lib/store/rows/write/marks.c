/* Rows of _mark, and the packing of reads into them. */
#include "store/rows/write/building.h"

#include "types/wire.h"

#include <stdlib.h>

enum {
    GROUP_MAX_BYTES = 64 << 10,
    GROUPS_MAX = 256
};

static evr_cell number_cell(evr_kind kind, uint64_t bits)
{
    float single;
    double real;
    const uint32_t low_bits = (uint32_t)bits;
    memcpy(&single, &low_bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    if (kind == EVR_KIND_F32)
        return EVR_REAL(single);
    return kind == EVR_KIND_F64 ? EVR_REAL(real) : EVR_INT(bits);
}

static evr_cell check_cell(const evr_built_type *type, evr_bytes wire)
{
    if (type->use != EVR_TYPE_OF_SCALAR || type->layout->leaf_count != 1 ||
        !type->layout->leaves[0].wire_size)
        return EVR_NULL;
    const evr_leaf *leaf = &type->layout->leaves[0];
    if (evr_kind_size(leaf->kind))
        return number_cell(leaf->kind, evr_wire_bits(leaf, wire, 0));
    const evr_bytes text = evr_wire_text(type->layout, leaf, wire);
    return text.data ? EVR_TEXT_CELL(text) : EVR_NULL;
}

static bool write_mark(evr_builder *builder, const evr_stored_mark *mark, evr_place place,
                       evr_cell value)
{
    const evr_mark_details details = evr_mark_pack(mark);
    builder->row.frame_sum += evr_checksum_mark(mark, place);
    return evr_database_run(
        &builder->database, "INSERT INTO _mark VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        EVR_CELLS(EVR_INT(mark->id), EVR_INT(mark->kind), EVR_INT(mark->frame),
                  EVR_INT(mark->thread), EVR_INT(mark->time_ns), EVR_INT(mark->after_event),
                  EVR_INT_IF(place.event, place.event), EVR_INT(mark->cause.handler),
                  EVR_INT(place.level), EVR_INT(place.position), EVR_INT(mark->site),
                  EVR_INT(mark->bus), EVR_INT(mark->name), EVR_INT(mark->type),
                  EVR_INT(mark->source), EVR_INT(details.a), EVR_INT(details.b), EVR_INT(details.c),
                  EVR_BLOB_CELL(mark->data), value));
}

static evr_place place_mark(evr_builder *builder, evr_stored_mark *mark)
{
    mark->id = ++builder->row.run.marks;
    mark->frame = builder->frame.number;
    mark->thread = builder->thread->number;
    mark->time_ns = builder->thread->now_ns;
    mark->after_event = builder->row.run.events;
    return evr_flow_place(builder, &mark->cause.handler);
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
        write_mark(builder, &group->mark, group->place,
                   number_cell(group->mark.read.number, group->first_bits));
    }
    builder->groups.count = 0;
    evr_map_clear(&builder->groups_by_name);
    return !builder->database.failed;
}

static void open_group(evr_builder *builder, const evr_new_read *read)
{
    if (builder->groups.count == GROUPS_MAX)
        evr_marks_close_groups(builder);
    evr_read_group *group = EVR_ARRAY_PUSH(&builder->groups);
    if (!group || !evr_map_put(&builder->groups_by_name, read->name, builder->groups.count)) {
        EVR_NO_MEMORY(&builder->database);
        return;
    }
    group->mark = (evr_stored_mark){
        .kind = EVR_MARK_READ,
        .name = read->name,
        .site = read->site,
        .read = {read->kind, read->number, read->segment, 0, read->count, read->idle}};
    group->place = place_mark(builder, &group->mark);
    evr_buffer_clear(&group->runs);
    group->first_bits = read->bits;
    group->written_bits = 0;
    group->run = (evr_read_run){read->bits, read->count, read->error};
}

static bool can_join(const evr_builder *builder, const evr_read_group *group,
                     const evr_new_read *read)
{
    const evr_stored_mark *mark = &group->mark;
    if (mark->read.kind != read->kind || mark->read.number != read->number ||
        mark->read.segment != read->segment || mark->read.bits != read->idle ||
        mark->thread != builder->thread->number || group->runs.size >= GROUP_MAX_BYTES)
        return false;
    return read->kind != EVR_READ_VALUE ||
           (builder->last_value_step == builder->steps && mark->site == read->site &&
            mark->id == builder->last_value_mark);
}

void evr_builder_read(evr_builder *builder, const evr_new_read *read)
{
    if (builder->database.failed)
        return;
    if (read->kind == EVR_READ_BLOB || read->kind > EVR_READ_BUDGET || !read->count ||
        read->count > EVR_ID_MAX - builder->row.run.reads || !evr_kind_size(read->number)) {
        EVR_MISFIT(builder, "a read is not valid");
        return;
    }
    builder->row.run.reads += read->count;
    const uint64_t found = evr_map_get(&builder->groups_by_name, read->name);
    if (!found || !can_join(builder, &builder->groups.items[found - 1], read)) {
        open_group(builder, read);
        if (read->kind == EVR_READ_VALUE) {
            builder->last_value_step = builder->steps;
            builder->last_value_mark = builder->row.run.marks;
        }
        return;
    }
    evr_read_group *group = &builder->groups.items[found - 1];
    group->mark.read.count += read->count;
    if (group->run.bits == read->bits && group->run.error == read->error) {
        group->run.count += read->count;
    } else {
        end_run(group);
        group->run = (evr_read_run){read->bits, read->count, read->error};
    }
}

static bool count_check(evr_builder *builder, const evr_stored_mark *mark, evr_cell *value)
{
    if (!mark->type || mark->type > builder->types.count ||
        !evr_wire_is_valid(builder->types.items[mark->type - 1].layout, mark->data))
        return EVR_MISFIT(builder, "a check does not fit its type");
    builder->row.run.checks++;
    builder->row.run.side_checks += builder->thread->number != 0;
    *value = check_cell(&builder->types.items[mark->type - 1], mark->data);
    return true;
}

void evr_builder_mark(evr_builder *builder, const evr_stored_mark *mark)
{
    evr_stored_mark placed = *mark;
    evr_cell value = EVR_NULL;
    if (builder->database.failed ||
        (mark->kind == EVR_MARK_CHECK && !count_check(builder, mark, &value)))
        return;
    if (mark->kind == EVR_MARK_READ) {
        placed.read.count = 1;
        builder->row.run.reads++;
    } else if (mark->kind == EVR_MARK_FAILURE) {
        builder->row.run.failures++;
        value = EVR_TEXT_CELL(evr_text_bytes(evr_status_name(mark->failure)));
    }
    builder->steps++;
    const evr_place place = place_mark(builder, &placed);
    write_mark(builder, &placed, place, value);
}

void evr_marks_free(evr_builder *builder)
{
    for (size_t i = 0; i < builder->groups.capacity; i++)
        evr_buffer_free(&builder->groups.items[i].runs);
    free(builder->groups.items);
    evr_map_free(&builder->groups_by_name);
}
