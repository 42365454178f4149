/* The struct is encoded and walked, so that a path means just what it does in a report. */
#include "blame/field.h"

#include "base/hash.h"
#include "replay/text.h"
#include "types/locate.h"
#include "types/print.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct search {
    evr_found_field *found;
    const evr_layout *layout;
    const void *native;
    const char *wanted;
    uintptr_t starts[EVR_BLAME_PARTS_MAX];
    bool has_unstored;
} search;

/* What follows `outer` in a path that is the same or lies inside it; or NULL. */
static const char *rest_after(const char *path, const char *outer)
{
    const size_t size = strlen(outer);
    if (strncmp(path, outer, size) != 0)
        return NULL;
    return !size || !path[size] || path[size] == '.' || path[size] == '[' ? path + size : NULL;
}

bool evr_field_may_be_in(const evr_layout *layout, const char *path)
{
    for (uint32_t i = 0; i < layout->leaf_count; i++)
        if (rest_after(path, layout->leaves[i].name) || rest_after(layout->leaves[i].name, path))
            return true;
    return false;
}

/* `leaf` is the value's own, or stands for the element of it at `index`. */
static void add_part(search *self, const evr_value *value, evr_leaf leaf, uint32_t index)
{
    evr_found_field *found = self->found;
    evr_blame_target *target = &found->target;
    evr_location location;
    found->has_no_place |= evr_leaf_is_variable(&leaf) || target->part_count == EVR_BLAME_PARTS_MAX;
    if (found->has_no_place || !evr_locate(self->layout, self->native, value, &location))
        return;
    if (location.is_temporary)
        found->problem = EVR_BLAME_COMPUTED;
    self->starts[target->part_count] = (uintptr_t)location.at + (size_t)index * leaf.wire_size;
    found->leaves[target->part_count] = (evr_leaf){.name = *leaf.name ? leaf.name : "value",
                                                   .kind = leaf.kind,
                                                   .count = leaf.count,
                                                   .names = leaf.names};
    target->parts[target->part_count++] = (evr_blame_part){
        .size = leaf.wire_size, .bits = location.bits, .is_text = leaf.kind == EVR_KIND_CHARS};
}

static void add_leaf(search *self, const evr_value *value, const char *rest)
{
    evr_found_field *found = self->found;
    self->has_unstored |= !value->leaf->wire_size;
    if (!value->leaf->wire_size)
        return;
    if (*rest)
        evr_buffer_printf(&found->text, "%s%s=", found->exists ? " " : "", rest + (*rest == '.'));
    evr_print_leaf(&found->text, value->layout, value->leaf, value->wire, 0);
    found->exists = true;
    add_part(self, value, *value->leaf, 0);
}

static void add_number_of_array(search *self, const evr_value *value, const char *rest)
{
    evr_leaf leaf = *value->leaf;
    char *end;
    const unsigned long index = strtoul(rest + 1, &end, 10);
    if (*rest != '[' || end == rest + 1 || strcmp(end, "]") != 0 || index >= leaf.count ||
        !evr_kind_is_number(leaf.kind))
        return;
    self->has_unstored |= !leaf.wire_size;
    self->found->exists = leaf.wire_size;
    leaf.wire_size /= leaf.count;
    leaf.count = 0;
    if (leaf.wire_size)
        add_part(self, value, leaf, (uint32_t)index);
}

/* Such an element matters for when it comes and goes, which is no write to it. */
static bool names_whole_element(const evr_leaf *container, const char *rest)
{
    const char *close = strchr(rest, ']');
    return container->kind == EVR_KIND_LIST && close && !close[1] &&
           !evr_layout_is_bare(container->element);
}

static evr_walking visit(void *context, const evr_value *value)
{
    search *self = context;
    evr_buffer *path = &self->found->path;
    /* An element that has a key may be given by its index too. */
    for (unsigned by_index = 0; by_index <= (value->trail->depth > 0); by_index++) {
        evr_buffer_clear(path);
        evr_print_path_as(path, value->trail, value->leaf, 0u - by_index);
        const char *inside = rest_after(evr_buffer_text(path), self->wanted);
        const char *beyond = rest_after(self->wanted, evr_buffer_text(path));
        if (inside) {
            add_leaf(self, value, inside);
            break;
        }
        if (beyond && value->leaf->element) {
            self->found->has_no_place |= names_whole_element(value->leaf, beyond);
            return EVR_WALK_ON;
        }
        if (beyond) {
            add_number_of_array(self, value, beyond);
            break;
        }
    }
    return EVR_WALK_PAST;
}

static uint32_t native_size_of(const evr_blame_part *part)
{
    return part->bits.width ? (part->bits.shift + part->bits.width + 7u) / 8 : part->size;
}

/* False if the parts lie too far apart, or are too large. */
static bool join_parts(evr_blame_target *target, const uintptr_t *starts)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    size_t value_size = 0;
    for (uint32_t i = 0; i < target->part_count; i++) {
        const uintptr_t part_end = starts[i] + native_size_of(&target->parts[i]);
        start = starts[i] < start ? starts[i] : start;
        end = part_end > end ? part_end : end;
        value_size += target->parts[i].size;
    }
    if (!end || end - start > EVR_BLAME_VALUE_BYTES || value_size > EVR_BLAME_VALUE_BYTES)
        return false;
    for (uint32_t i = 0; i < target->part_count; i++)
        target->parts[i].offset = (uint32_t)(starts[i] - start);
    target->start = start;
    target->span = (uint32_t)(end - start);
    target->value_size = (uint32_t)value_size;
    return true;
}

void evr_field_find(evr_found_field *found, const evr_layout *layout, const void *native,
                    const char *path)
{
    search self = {.found = found, .layout = layout, .native = native, .wanted = path};
    found->problem = EVR_BLAME_FINE;
    found->exists = found->has_no_place = false;
    found->target.start = found->target.part_count = 0;
    evr_buffer_clear(&found->text);
    if (evr_wire_encode_into(&found->wire, layout, native))
        evr_walk(layout, evr_buffer_bytes(&found->wire), visit, &self);
    if (!found->exists && self.has_unstored)
        found->problem = EVR_BLAME_NOT_STORED;
    if (found->exists && !found->has_no_place)
        found->has_no_place = !join_parts(&found->target, self.starts);
}

void evr_field_save_layout(const evr_found_field *found, evr_blame_log *log)
{
    evr_buffer saved = {0};
    evr_layout *layout =
        evr_layout_from_leaves("field", false, found->leaves, found->target.part_count, NULL);
    if (layout)
        evr_layout_save(layout, &saved);
    log->layout_size = saved.size <= sizeof log->layout ? (uint32_t)saved.size : 0;
    if (log->layout_size)
        memcpy(log->layout, saved.data, saved.size);
    evr_buffer_free(&saved);
    evr_layout_destroy(layout);
}

bool evr_field_read(const evr_blame_target *target, uint8_t value[EVR_BLAME_VALUE_BYTES])
{
    static uint8_t bytes[EVR_BLAME_VALUE_BYTES];
    /* The memory may be unmapped, or poisoned by a sanitizer. */
    const struct iovec to = {bytes, target->span};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct iovec from = {(void *)(uintptr_t)target->start, target->span};
    if (!target->start ||
        syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1, &from, 1, 0) != target->span)
        return false;
    for (const evr_blame_part *part = target->parts; part < target->parts + target->part_count;
         value += part++->size) {
        const uint8_t *native = bytes + part->offset;
        if (part->bits.width)
            memcpy(value, &(uint64_t){evr_bit_field_load(part->bits, native)}, part->size);
        else if (part->is_text)
            strncpy((char *)value, (const char *)native, part->size);
        else
            memcpy(value, native, part->size);
    }
    return true;
}

/* The text is cut to fit, and its hash after it shows a change in the rest. */
void evr_field_read_text(evr_found_field *found, uint8_t value[EVR_BLAME_VALUE_BYTES])
{
    if (!found->exists)
        evr_buffer_add_text(&found->text, "no such element");
    const uint64_t hash = evr_hash_text(evr_buffer_text(&found->text));
    const size_t room = EVR_BLAME_VALUE_BYTES - sizeof hash;
    memset(value, 0, room);
    evr_text_fit((char *)value, room, &found->text);
    memcpy(value + room, &hash, sizeof hash);
}

uint32_t evr_field_offset_of(const evr_blame_target *target, uint32_t value_offset)
{
    const evr_blame_part *part = target->parts;
    for (; part + 1 < target->parts + target->part_count && value_offset >= part->size; part++)
        value_offset -= part->size;
    return part->offset + (part->bits.width ? 0 : value_offset);
}
