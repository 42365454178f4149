/* Within a frame, the nth record of a subject in one run is held to the nth in the other. If the
 * counts differ, those that agree at either end are set aside first, so that one record more or
 * less does not shift all that follow it. */
#include "tools/analysis/changes/tally.h"

#include "base/escape.h"
#include "replay/fields.h"
#include "store/rows.h"
#include "stream/runs.h"
#include "types/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    VALUE_SHOWN = 60
};

/* The order of the results is not kept. A rerun never changes it. */
static void add_results(evr_tally_side *side, const evr_record *read)
{
    if (read->read_kind == EVR_READ_BLOB) {
        side->reads++;
        side->reads_hash += evr_hash_bytes(read->read.bits, read->data.data, read->data.size);
        return;
    }
    for (evr_read_runs runs = {.scanner = {.rest = read->data}}; evr_read_runs_next(&runs);) {
        if (read->read_kind == EVR_READ_POLL && runs.run.bits == read->read.idle)
            continue;
        const evr_kind kind = read->read.number;
        const uint64_t value =
            evr_kind_is_float(kind)
                ? evr_bits_from_double(EVR_KIND_F64, evr_bits_to_double(kind, runs.run.bits))
                : runs.run.bits;
        side->reads += runs.run.count;
        side->reads_hash += evr_hash_word(1, value) * runs.run.count;
    }
}

static uint64_t number_of(const evr_record *record)
{
    if (record->kind == EVR_RECORD_CALL)
        return record->call->outcome;
    if (evr_record_is_input(record))
        return record->posting.ordinal;
    if (record->kind == EVR_RECORD_RECEIVE)
        return record->posting.with_bus ? 0 : record->posting.ordinal;
    return record->kind == EVR_RECORD_DELAY ? record->number : 0;
}

/* A post that a stream made is compared there. */
static bool has_payload(const evr_record *record)
{
    return evr_record_has_payload(record) || (record->kind == EVR_RECORD_RECEIVE &&
                                              evr_receipt_sender(record) == EVR_SENT_ANONYMOUSLY);
}

void evr_tally_stream_describe(evr_buffer *out, evr_tally_stream stream)
{
    if (!stream.name)
        return;
    evr_buffer_add_text(out, stream.kind == EVR_SENT_BY_JOB ? "job " : "thread ");
    evr_escape_text(out, stream.name->text);
}

bool evr_tally_add(evr_tally *tally, size_t side_index, const evr_record *record)
{
    evr_tally_side *side = &tally->sides[side_index];
    if (record->kind == EVR_RECORD_READ) {
        if (evr_read_is_counted(record->read_kind) || record->read_kind == EVR_READ_POLL)
            add_results(side, record);
        return true;
    }
    evr_tally_item *item = EVR_ARRAY_PUSH(&side->items);
    if (!item)
        return false;
    const size_t size = has_payload(record) ? record->data.size : 0;
    const uint64_t job_key = record->kind == EVR_RECORD_RECEIVE ? record->posting.job_key : 0;
    *item = (evr_tally_item){record->kind,         record->variant,
                             number_of(record),    job_key,
                             record->names.bus,    record->names.name,
                             record->names.source, record->type,
                             side->payloads.size,  size};
    evr_buffer_add(&side->payloads, record->data.data, size);
    return !side->payloads.failed;
}

void evr_tally_free(evr_tally *tally)
{
    for (size_t i = 0; i < 2; i++) {
        free(tally->sides[i].items.items);
        evr_buffer_free(&tally->sides[i].payloads);
    }
    evr_plan_destroy(tally->plan);
}

/* Every element of an array goes under one name. */
static void add_field_name(evr_buffer *out, const char *field)
{
    for (const char *index; (index = strchr(field, '['));) {
        evr_escape(out, (evr_bytes){(const uint8_t *)field, (size_t)(index - field)});
        evr_buffer_add_text(out, "[*");
        field = index + 1 + strspn(index + 1, "*0123456789");
    }
    evr_escape_text(out, field);
}

static uint64_t hash_field_name(const char *field)
{
    uint64_t hash = 0;
    for (bool in_index = false; *field; field++) {
        in_index = *field == '[' || (in_index && isdigit((unsigned char)*field));
        hash = in_index ? hash : evr_hash_word(hash, (uint8_t)*field);
    }
    return hash;
}

static uint64_t key_of(const evr_tally *tally, evr_change_kind kind, const char *field)
{
    const uint64_t subject = evr_hash_text(tally->name) + evr_tally_stream_hash(tally->stream);
    return evr_hash_word(evr_hash_word(subject, hash_field_name(field)),
                         (uint64_t)tally->noun << 8 | kind);
}

void evr_tally_withdraw(const evr_tally *tally, evr_changes *changes)
{
    for (evr_change_kind kind = EVR_CHANGE_MISSING; kind <= EVR_CHANGE_EXTRA; kind++) {
        const uint64_t place = evr_map_get(&changes->places, key_of(tally, kind, ""));
        if (place)
            changes->list.items[place - 1].count = 0;
    }
}

evr_summed_change *evr_tally_count(const evr_tally *tally, const evr_tally_context *context,
                                   evr_change_kind kind, const char *field, uint64_t count)
{
    evr_changes *changes = context->changes;
    const uint64_t key = key_of(tally, kind, field);
    const uint64_t place = evr_map_get(&changes->places, key);
    if (place) {
        evr_summed_change *known = &changes->list.items[place - 1];
        known->count += count;
        /* Jobs are not met in the order of their frames. */
        if (context->frame >= known->first_frame)
            return NULL;
        known->first_frame = context->frame;
        known->first_key = context->job_key;
        evr_buffer_clear(&known->values[EVR_OLD]);
        evr_buffer_clear(&known->values[EVR_NEW]);
        return known;
    }
    evr_summed_change *change = EVR_ARRAY_PUSH(&changes->list);
    changes->lacks_memory |= !change || !evr_map_put(&changes->places, key, changes->list.count);
    if (!change)
        return NULL;
    *change = (evr_summed_change){.kind = kind,
                                  .noun = tally->noun,
                                  .count = count,
                                  .first_frame = context->frame,
                                  .first_key = context->job_key,
                                  .has_key = context->stream.kind == EVR_SENT_BY_JOB,
                                  .serial = changes->list.count};
    evr_escape_text(&change->name, tally->name);
    add_field_name(&change->field, field);
    if (tally->noun != EVR_NOUN_JOB)
        evr_tally_stream_describe(&change->stream, tally->stream);
    return change;
}

static void describe_leaf(evr_buffer *out, const evr_leaf *leaf)
{
    evr_print_leaf_type(out, leaf);
    if (leaf->flags & EVR_FIELD_INHERITED)
        evr_buffer_add_text(out, leaf->flags & EVR_FIELD_SECRET ? ", secret" : ", ignored");
    if (leaf->tolerance > 0)
        evr_buffer_printf(out, ", within %g", leaf->tolerance);
}

/* Returns the change to the field's presence or description, the first time that it is listed. */
static evr_summed_change *list_pair(const evr_tally *tally, const evr_tally_context *context,
                                    const evr_pair *pair, const char *field)
{
    const evr_leaf *leaves[] = {pair->recorded, pair->live};
    if (!pair->recorded || !pair->live)
        return evr_tally_count(tally, context, pair->live ? EVR_CHANGE_ADDED : EVR_CHANGE_GONE,
                               pair->name, 0);
    evr_summed_change *renamed = evr_pair_is_renamed(pair)
                                     ? evr_tally_count(tally, context, EVR_CHANGE_RENAMED, field, 0)
                                     : NULL;
    for (size_t i = 0; renamed && i < 2; i++)
        add_field_name(&renamed->values[i], leaves[i]->path);
    const bool is_same = leaves[0]->kind == leaves[1]->kind &&
                         leaves[0]->count == leaves[1]->count &&
                         !((leaves[0]->flags ^ leaves[1]->flags) & EVR_FIELD_INHERITED) &&
                         leaves[0]->tolerance == leaves[1]->tolerance;
    evr_summed_change *redescribed =
        is_same ? NULL : evr_tally_count(tally, context, EVR_CHANGE_REDESCRIBED, field, 0);
    for (size_t i = 0; redescribed && i < 2; i++)
        describe_leaf(&redescribed->values[i], leaves[i]);
    return redescribed;
}

/* A checked number or string has no field worth naming. */
static const char *field_of(const evr_record *old, const evr_pair *pair)
{
    return old->type->use == EVR_TYPE_OF_SCALAR && pair->recorded ? "" : pair->name;
}

void evr_tally_list_structure(const evr_tally *tally, const evr_tally_context *context,
                              const evr_record *old, const evr_plan *plan)
{
    evr_summed_change *renamed =
        tally->noun != EVR_NOUN_CHECK && strcmp(plan->recorded->name, plan->live->name) != 0
            ? evr_tally_count(tally, context, EVR_CHANGE_RENAMED, "", 0)
            : NULL;
    if (renamed) {
        evr_escape_text(&renamed->values[EVR_OLD], plan->recorded->name);
        evr_escape_text(&renamed->values[EVR_NEW], plan->live->name);
    }
    if (evr_layout_is_checked_text(plan->recorded) && evr_layout_is_checked_text(plan->live))
        return;
    for (const evr_pair *pair = plan->pairs; pair < plan->pairs + plan->pair_count; pair++) {
        evr_summed_change *change = list_pair(tally, context, pair, field_of(old, pair));
        if (change && (pair->pairing == EVR_PAIR_GONE || pair->pairing == EVR_PAIR_RETYPED))
            change->hides_values = evr_leaf_is_compared(pair->recorded) &&
                                   evr_compares_field(context->comparator, old, plan, pair);
    }
}

static evr_record record_at(const evr_tally *tally, size_t side, size_t index)
{
    const evr_tally_item *item = &tally->sides[side].items.items[index];
    const evr_bytes payloads = evr_buffer_bytes(&tally->sides[side].payloads);
    evr_record record = {.kind = item->kind,
                         .variant = item->variant,
                         .names = {item->bus, item->name, item->source, NULL},
                         .type = item->type,
                         .data = {item->size ? payloads.data + item->offset : NULL, item->size},
                         .number = item->number};
    record.posting.job_key = item->job_key;
    return record;
}

static bool same_manner(const evr_record *a, const evr_record *b)
{
    /* A call that never returned has no outcome to compare. */
    const bool has_numbers = a->kind != EVR_RECORD_CALL || (a->number && b->number);
    const bool has_same_sender = a->kind != EVR_RECORD_RECEIVE ||
                                 (a->posting.job_key == b->posting.job_key &&
                                  evr_name_hash(a->names.name) == evr_name_hash(b->names.name));
    return has_same_sender && a->variant == b->variant &&
           (a->number == b->number || !has_numbers) &&
           evr_name_hash(a->names.bus) == evr_name_hash(b->names.bus) &&
           evr_name_hash(a->names.source) == evr_name_hash(b->names.source);
}

static void describe_receipt(evr_buffer *out, const evr_record *receipt)
{
    evr_buffer_add_text(out, "from ");
    evr_sender_describe(out, evr_receipt_sender(receipt), receipt->names.name,
                        receipt->posting.job_key);
    if (receipt->number)
        evr_buffer_printf(out, " in dispatch %" PRIu64, receipt->number);
    else
        evr_buffer_add_text(out, ", dropped");
}

static void describe_manner(evr_buffer *out, const evr_record *record)
{
    if (record->kind == EVR_RECORD_DELAY)
        evr_delay_describe(out, record);
    else if (record->kind == EVR_RECORD_CALL)
        evr_buffer_printf(out, "%s, %s", evr_call_phase_name(record->phase),
                          evr_call_outcome_name((evr_call_outcome)record->number));
    else if (record->kind == EVR_RECORD_RECEIVE)
        describe_receipt(out, record);
    else if (evr_record_is_input(record))
        evr_buffer_printf(out, "in dispatch %" PRIu64, record->number);
    else
        evr_buffer_add_text(out, record->kind == EVR_RECORD_CANCEL
                                     ? "cancelled"
                                     : evr_event_kind_name(record->event_kind));
    evr_buffer_add_text(out, record->names.bus ? " on " : "");
    evr_escape_text(out, evr_name_text(record->names.bus));
    evr_buffer_add_text(out, record->names.source ? " at " : "");
    evr_escape_text(out, evr_name_text(record->names.source));
}

/* NULL if they have no payloads. */
static const evr_plan *plan_for(evr_tally *tally, const evr_tally_context *context,
                                const evr_record pair[2])
{
    if (!has_payload(&pair[EVR_OLD]) || !has_payload(&pair[EVR_NEW]))
        return NULL;
    const bool is_known = tally->plan && tally->plan->recorded == pair[EVR_OLD].type->layout &&
                          tally->plan->live == pair[EVR_NEW].type->layout;
    context->changes->lacks_memory |=
        !evr_plan_update(&tally->plan, pair[EVR_OLD].type, pair[EVR_NEW].type);
    if (tally->plan && !is_known)
        evr_tally_list_structure(tally, context, pair, tally->plan);
    return tally->plan;
}

/* A field that is gone or retyped has been listed as structure. */
static bool is_structure(void *unused, const evr_difference *difference)
{
    (void)unused;
    return difference->how == EVR_MISMATCH_TYPE;
}

static bool agree(evr_tally *tally, const evr_tally_context *context, size_t old, size_t new)
{
    const evr_record pair[] = {record_at(tally, EVR_OLD, old), record_at(tally, EVR_NEW, new)};
    if (!same_manner(&pair[EVR_OLD], &pair[EVR_NEW]))
        return false;
    const evr_plan *plan = plan_for(tally, context, pair);
    return !plan || evr_each_difference(context->comparator, &pair[EVR_OLD], plan,
                                        pair[EVR_NEW].data, is_structure, NULL);
}

typedef struct counting {
    const evr_tally *tally;
    const evr_tally_context *context;
    const evr_record *old;
    evr_map counted; /* a field of a list's elements counts once in each payload */
} counting;

static bool count_value_change(void *context, const evr_difference *difference)
{
    counting *self = context;
    if (is_structure(NULL, difference) || evr_map_get(&self->counted, (uintptr_t)difference->pair))
        return true;
    if (difference->trail.depth)
        self->context->changes->lacks_memory |=
            !evr_map_put(&self->counted, (uintptr_t)difference->pair, 1);
    evr_summed_change *change = evr_tally_count(self->tally, self->context, EVR_CHANGE_VALUE,
                                                field_of(self->old, difference->pair), 1);
    for (evr_payload_side side = EVR_RECORDED; change && side <= EVR_LIVE; side++)
        evr_fields_print_value(&change->values[side], difference, side, VALUE_SHOWN);
    return true;
}

static void compare(evr_tally *tally, const evr_tally_context *context, size_t index)
{
    const evr_record pair[] = {record_at(tally, EVR_OLD, index), record_at(tally, EVR_NEW, index)};
    evr_summed_change *change = same_manner(&pair[EVR_OLD], &pair[EVR_NEW])
                                    ? NULL
                                    : evr_tally_count(tally, context, EVR_CHANGE_VALUE, "", 1);
    for (size_t i = 0; change && i < 2; i++)
        describe_manner(&change->values[i], &pair[i]);
    const evr_plan *plan = plan_for(tally, context, pair);
    if (!plan || evr_plan_matches(plan, pair[EVR_OLD].data, pair[EVR_NEW].data))
        return;
    counting changed = {.tally = tally, .context = context, .old = &pair[EVR_OLD]};
    evr_each_difference(context->comparator, &pair[EVR_OLD], plan, pair[EVR_NEW].data,
                        count_value_change, &changed);
    evr_map_free(&changed.counted);
}

static void count_surplus(const evr_tally *tally, const evr_tally_context *context, uint64_t old,
                          uint64_t new)
{
    if (old > new && !context->is_cut[EVR_NEW])
        evr_tally_count(tally, context, EVR_CHANGE_MISSING, "", old - new);
    if (new > old && !context->is_cut[EVR_OLD])
        evr_tally_count(tally, context, EVR_CHANGE_EXTRA, "", new - old);
}

/* A frame that hung has far more results than any other run asks for. */
static void settle_reads(evr_tally *tally, const evr_tally_context *context)
{
    evr_tally_side *old = &tally->sides[EVR_OLD], *new = &tally->sides[EVR_NEW];
    if (!context->is_cut[EVR_OLD] || !context->frame)
        count_surplus(tally, context, old->reads, new->reads);
    if (old->reads == new->reads && old->reads_hash != new->reads_hash)
        evr_tally_count(tally, context, EVR_CHANGE_VALUE, "", 1);
    old->reads = new->reads = old->reads_hash = new->reads_hash = 0;
}

static void forget_first(evr_tally_side *side, size_t count)
{
    const size_t left = side->items.count - count;
    const size_t bytes = left ? side->items.items[count].offset : side->payloads.size;
    for (size_t i = 0; i < left; i++) {
        side->items.items[i] = side->items.items[count + i];
        side->items.items[i].offset -= bytes;
    }
    side->items.count = left;
    side->payloads.size -= bytes;
    if (side->payloads.size)
        memmove(side->payloads.data, side->payloads.data + bytes, side->payloads.size);
}

void evr_tally_settle(evr_tally *tally, const evr_tally_context *context, bool frame_has_ended)
{
    const size_t old = tally->sides[EVR_OLD].items.count, new = tally->sides[EVR_NEW].items.count;
    const size_t shared = old < new ? old : new;
    size_t first = 0, last = 0;
    if (frame_has_ended && old != new && !context->is_cut[EVR_OLD] && !context->is_cut[EVR_NEW]) {
        while (first < shared && agree(tally, context, first, first))
            first++;
        while (first + last < shared && agree(tally, context, old - 1 - last, new - 1 - last))
            last++;
    }
    for (size_t i = first; i < shared - last; i++)
        compare(tally, context, i);

    const bool is_one_sided = !tally->sides[EVR_OLD].total || !tally->sides[EVR_NEW].total;
    const bool ends = frame_has_ended || is_one_sided;
    if (ends)
        count_surplus(tally, context, old, new);
    if (frame_has_ended)
        settle_reads(tally, context);
    forget_first(&tally->sides[EVR_OLD], ends ? old : shared);
    forget_first(&tally->sides[EVR_NEW], ends ? new : shared);
    tally->is_balanced = old == new;
}
