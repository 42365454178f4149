/* A read that gives a struct is stored as one ordinary read for each of its parts: a value for each
 * number, such as "pad.x", and a blob for each text, long array and container. So a recording shows
 * them, and a changed struct is met as changed reads are.
 *
 * The parts are begun in order for as long as a replay supplies them. The first that it does not
 * stays open while the expression runs, and the result then gives that part and the rest. */
#include "evr/reads.h"

#include "bus/thread.h"
#include "session/checks.h"
#include "stream/hooks.h"
#include "types/compose.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NUMBERS_APART_MAX = 16
};

typedef struct struct_read {
    const evr_layout *layout;
    const evr_leaf *leaf; /* of the current part, or the end */
    uint32_t element;
    evr_read part;
    uint64_t result; /* the part's number or size, in its own kind */
    evr_buffer name;
    evr_buffer wire;   /* the parts so far */
    uint8_t *supplied; /* room for a blob, in a replay */
    bool has_supplied;
    evr_error error;
} struct_read;

static bool is_blob(const evr_leaf *leaf)
{
    return !evr_kind_is_number(leaf->kind) || leaf->count > NUMBERS_APART_MAX;
}

static bool has_parts_left(const struct_read *self)
{
    return self->leaf < self->layout->leaves + self->layout->leaf_count;
}

/* A blob says nothing of what it holds, so its name does. */
static const char *name_part(struct_read *self, const char *name)
{
    const evr_leaf *leaf = self->leaf;
    evr_buffer_clear(&self->name);
    evr_buffer_printf(&self->name, "%s.%s", name, leaf->name);
    if (leaf->element)
        evr_buffer_printf(&self->name, ":%08" PRIx32, (uint32_t)leaf->element->signature);
    else if (evr_kind_is_number(leaf->kind) && is_blob(leaf))
        evr_buffer_printf(&self->name, ":%s[%" PRIu32 "]", evr_kind_name(leaf->kind), leaf->count);
    else if (evr_kind_is_number(leaf->kind) && leaf->count)
        evr_buffer_printf(&self->name, "[%" PRIu32 "]", self->element);
    return evr_buffer_text(&self->name);
}

/* As evr_read_begin. */
static bool begin_part(struct_read *self, const evr_read *whole)
{
    const bool has_bytes = is_blob(self->leaf);
    if (has_bytes && !self->supplied && evr_current_supplier())
        self->supplied = malloc(EVR_PAYLOAD_MAX);
    self->result = 0;
    self->part = (evr_read){.form = has_bytes ? EVR_FORM_BLOB : EVR_FORM_VALUE,
                            .name = name_part(self, whole->name),
                            .site = whole->site,
                            .kind = has_bytes ? EVR_KIND_U64 : self->leaf->kind,
                            .result = &self->result,
                            .buffer = self->supplied,
                            .capacity = self->supplied ? EVR_PAYLOAD_MAX : 0,
                            .uses_errno = whole->uses_errno && self->leaf == self->layout->leaves &&
                                          !self->element};
    const bool is_live = evr_read_begin(&self->part);
    self->has_supplied |= !is_live;
    return is_live;
}

static void end_part(struct_read *self, evr_bytes live)
{
    const evr_leaf *leaf = self->leaf;
    if (!is_blob(leaf)) {
        self->result = evr_wire_bits(leaf, live, self->element);
    } else {
        const evr_bytes bytes = evr_kind_is_number(leaf->kind)
                                    ? (evr_bytes){live.data + leaf->wire_offset, leaf->wire_size}
                                    : evr_wire_text(self->layout, leaf, live);
        self->part.buffer = (void *)(uintptr_t)bytes.data;
        self->result = self->part.capacity = bytes.size;
    }
    evr_read_end(&self->part);
}

static void keep_part(struct_read *self)
{
    const evr_leaf *leaf = self->leaf;
    const evr_bytes bytes = {self->part.buffer,
                             self->result <= self->part.capacity ? self->result : 0};
    if (!is_blob(leaf))
        evr_compose_bits(&self->wire, leaf, self->element,
                         evr_bits_load(leaf->kind, &self->result));
    else if (!evr_kind_is_number(leaf->kind))
        evr_compose_text(&self->wire, self->layout, leaf, bytes, &self->error);
    else if (bytes.size == leaf->wire_size && !self->wire.failed)
        memcpy(self->wire.data + leaf->wire_offset, bytes.data, bytes.size);
    else
        evr_error_set(&self->error, EVR_ERROR_FORMAT, "the recorded %.200s is damaged", leaf->name);
    if (is_blob(leaf) || ++self->element == evr_leaf_elements(leaf)) {
        self->leaf++;
        self->element = 0;
    }
}

static bool make(const evr_layout *layout, evr_bytes wire, void *room, evr_error *error)
{
    if (!evr_wire_is_valid(layout, wire))
        return EVR_FAIL(error, EVR_ERROR_FORMAT, "the recorded %.200s is damaged", layout->name);
    if (layout->is_indirect)
        return evr_members_rebuild(layout, wire, room, error);
    memset(room, 0, layout->native_size);
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count; leaf++)
        evr_native_set_fixed(leaf, wire, (uint8_t *)room + leaf->native_offset);
    return true;
}

static void refuse(const evr_read *read, const evr_error *cause)
{
    evr_error error;
    evr_error_set(&error, cause->status, "cannot read \"%.200s\": %s", read->name, cause->message);
    evr_report_failure("", error.status, error.message, read->site);
    const evr_supplier *supplier = evr_current_supplier();
    if (supplier && supplier->refuses)
        supplier->refuses(error.message);
}

static bool make_supplied(struct_read *self, const evr_read *whole, void *room)
{
    EVR_KEEP_ERRNO;
    if (!room || self->wire.failed)
        (void)EVR_FAIL_MEMORY(&self->error);
    if (!self->error.status &&
        make(self->layout, evr_buffer_bytes(&self->wire), room, &self->error))
        return true;
    refuse(whole, &self->error);
    return false;
}

/* The result must stay an object, so making the new one is tried elsewhere first. */
static void replace_result(struct_read *self, const evr_read *whole)
{
    EVR_KEEP_ERRNO;
    const evr_layout *layout = self->layout;
    void *trial = aligned_alloc(layout->native_alignment, layout->native_size);
    if (make_supplied(self, whole, trial)) {
        evr_native_destroy(layout, trial);
        evr_native_destroy(layout, whole->result);
        make_supplied(self, whole, whole->result);
    }
    free(trial);
}

/* NULL for a read that is not recorded. */
static struct_read *create(const evr_struct_read *read)
{
    EVR_KEEP_ERRNO;
    if (evr_this_thread.reading || !evr_is_observed() || !read->read.name || !read->read.result)
        return NULL;
    const evr_type_info *type = evr_known_type(read->type, EVR_TYPE_OF_CHECK, read->read.site);
    if (!type || !type->layout->leaf_count)
        return NULL;
    const evr_layout *layout = type->layout;
    evr_error error = {EVR_ERROR_MEMORY, "out of memory"};
    struct_read *self = NULL;
    if (layout->partial || layout->has_unstored || evr_native_has_views(layout))
        evr_error_set(&error, EVR_ERROR_DESCRIPTION,
                      "%.200s cannot be rebuilt, because it has a pointer, a view, a secret or "
                      "members that are not listed",
                      layout->name);
    else
        self = calloc(1, sizeof *self);
    if (!self) {
        refuse(&read->read, &error);
        return NULL;
    }
    self->layout = layout;
    self->leaf = layout->leaves;
    evr_compose_begin(&self->wire, layout);
    return self;
}

/* Opens a read that nothing records, so that the usual rules hold inside the expression. */
static bool begin_unrecorded(evr_read *read)
{
    read->state_.observed = false;
    read->state_.open = true;
    read->state_.outer_reads = evr_this_thread.reading++;
    return true;
}

bool evr_struct_read_begin(evr_struct_read *read)
{
    if (!read)
        return true;
    struct_read *self = read->state_ = create(read);
    if (!self)
        return begin_unrecorded(&read->read);
    for (; has_parts_left(self); keep_part(self))
        if (begin_part(self, &read->read))
            return true;
    const bool is_made = make_supplied(self, &read->read, read->read.result);
    evr_struct_read_abandon(read);
    return !is_made && begin_unrecorded(&read->read);
}

static bool encode_result(const struct_read *self, const evr_read *whole, evr_buffer *live)
{
    EVR_KEEP_ERRNO;
    return evr_wire_encode_into(live, self->layout, whole->result);
}

void evr_struct_read_end(evr_struct_read *read)
{
    struct_read *self = read ? read->state_ : NULL;
    evr_buffer live = {0};
    if (self && encode_result(self, &read->read, &live)) {
        for (bool is_open = true; has_parts_left(self); is_open = false) {
            if (is_open || begin_part(self, &read->read))
                end_part(self, evr_buffer_bytes(&live));
            keep_part(self);
        }
        if (self->has_supplied)
            replace_result(self, &read->read);
    } else if (self) {
        evr_read_abandon(&self->part);
        refuse(&read->read, &(evr_error){EVR_ERROR_TOO_LARGE, "it is past the limit of 4 MiB"});
    }
    EVR_KEEP_ERRNO;
    evr_buffer_free(&live);
    evr_struct_read_abandon(read);
}

void evr_struct_read_abandon(evr_struct_read *read)
{
    if (!read)
        return;
    evr_read_abandon(&read->read);
    struct_read *self = read->state_;
    if (!self)
        return;
    evr_read_abandon(&self->part);
    EVR_KEEP_ERRNO;
    evr_buffer_free(&self->name);
    evr_buffer_free(&self->wire);
    free(self->supplied);
    free(self);
    read->state_ = NULL;
}
