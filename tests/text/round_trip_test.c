/* Random recordings survive the trip to text and back. */
#include "tests/support/testing.h"
#include "tests/text/texts.h"

#include "base/hash.h"
#include "store/builder.h"
#include "store/trace.h"
#include "types/compose.h"
#include "types/number.h"

#include <stdlib.h>

enum {
    SEEDS = 60,
    TYPES = 5,
    CHECK_TYPE = TYPES - 1,
    WAITING_MAX = 16,
    DEPTH_MAX = 5
};

typedef struct maker {
    uint64_t dice;
    evr_builder *builder;
    bool lean;
    int steps_left; /* the run ends wherever they run out, as in a crash */
    evr_layout *layouts[TYPES];
    evr_type_info *types[TYPES];
    evr_name_id buses[2];
    uint32_t ordinals[2], segment;
    struct {
        uint64_t ticket;
        int bus;
    } waiting[WAITING_MAX];
    uint32_t waiting_count;
    uint64_t tickets;
    evr_buffer wire;
} maker;

static uint32_t below(maker *m, size_t limit)
{
    return random_below(&m->dice, (uint32_t)limit);
}

#define PICK(m, array) ((array)[below(m, EVR_COUNT_OF(array))])

static const char *const awkward[] = {"plain",    "q\"uo\\te", "line\nbreak", "caf\xc3\xa9",
                                      "\xff\xfe", "\033[2J",   "hex",         "12"};

static evr_name_id random_name(maker *m, evr_name_role role)
{
    return evr_builder_name(m->builder, role, PICK(m, awkward));
}

static uint64_t random_bits(maker *m, evr_kind kind)
{
    static const uint64_t edges[] = {0,          1,          UINT64_MAX,         INT64_MAX,
                                     1ull << 63, 1ull << 53, (1ull << 53) - 1,   (1ull << 53) + 1,
                                     0x80000000, 0x7f800000, 0x7ff0000000000000, 0xfff8000000000000,
                                     0x7fc00000, 0xff800001, 0x7fefffffffffffff, 0x7f7fffff};
    const uint64_t raw = below(m, 2) ? PICK(m, edges) : random_next(&m->dice);
    return kind == EVR_KIND_BOOL ? raw & 1 : evr_bits_load(kind, &raw);
}

static evr_bytes random_bytes(maker *m, uint8_t room[8], bool with_zeroes)
{
    if (below(m, 2)) {
        const char *text = PICK(m, awkward);
        return (evr_bytes){(const uint8_t *)text, strlen(text)};
    }
    for (int i = 0; i < 8; i++)
        room[i] = (uint8_t)(with_zeroes ? below(m, 256) : 1 + below(m, 255));
    return (evr_bytes){room, below(m, 9)};
}

static evr_layout *random_layout(maker *m)
{
    static const char *const fields[] = {"a", "at.x", "hex", "n[1].q\"", "frame", "\xc3\xa9"};
    static const evr_enum_value constants[] = {{"NONE", 0}, {"ONE", 1}, {"ALSO", 1}, {"ALL", -1}};
    static const evr_enum names = {"amount", constants, EVR_COUNT_OF(constants)};
    evr_leaf leaves[EVR_COUNT_OF(fields)];
    const size_t count = below(m, EVR_COUNT_OF(fields) + 1);
    for (size_t i = 0; i < count; i++) {
        const evr_kind kind = (evr_kind)(EVR_KIND_I8 + below(m, EVR_KIND_POINTER));
        leaves[i] =
            (evr_leaf){.name = fields[i],
                       .kind = kind,
                       .count = kind == EVR_KIND_CHARS     ? 10
                                : evr_kind_is_number(kind) ? below(m, 2) * below(m, 4)
                                                           : 0,
                       .flags = below(m, 4) ? 0 : below(m, 4),
                       .tolerance = evr_kind_is_float(kind) && below(m, 3) == 0 ? 0.1 : 0,
                       .names = evr_kind_is_integer(kind) && below(m, 3) == 0 ? &names : NULL};
    }
    evr_error error;
    evr_layout *layout =
        evr_layout_from_leaves(PICK(m, awkward), below(m, 2), leaves, count, &error);
    if (!layout)
        fail_msg("%s", error.message);
    return layout;
}

/* The text leaves out ignored fields unless replay injects them, so elsewhere they stay zero. */
static evr_bytes random_payload(maker *m, const evr_layout *layout, bool injected)
{
    evr_compose_begin(&m->wire, layout);
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count;
         leaf++) {
        uint8_t room[8];
        if (!leaf->wire_size || (leaf->flags & EVR_FIELD_IGNORED && !injected))
            continue;
        if (evr_kind_is_number(leaf->kind)) {
            for (uint32_t i = 0; i == 0 || i < leaf->count; i++)
                assert_true(evr_compose_bits(&m->wire, leaf, i, random_bits(m, leaf->kind)));
            continue;
        }
        const bool is_null = leaf->kind == EVR_KIND_STRING && below(m, 4) == 0;
        const evr_bytes text =
            is_null ? (evr_bytes){0} : random_bytes(m, room, leaf->kind == EVR_KIND_BLOB);
        assert_true(evr_compose_text(&m->wire, layout, leaf, text, NULL));
    }
    return evr_buffer_bytes(&m->wire);
}

static void add_event(maker *m, evr_event_kind kind, int bus)
{
    const bool waits = kind != EVR_EVENT_IMMEDIATE && !m->lean;
    if (waits && m->waiting_count == WAITING_MAX)
        return;
    const uint32_t type = below(m, CHECK_TYPE);
    evr_record event = {
        .kind = EVR_RECORD_EVENT, .event_kind = kind, .type = m->types[type], .bus = m->buses[bus]};
    event.source = below(m, 3) ? 0 : random_name(m, EVR_ROLE_SOURCE);
    event.data = random_payload(m, m->layouts[type], kind == EVR_EVENT_INPUT);
    if (waits) {
        m->waiting[m->waiting_count].bus = bus;
        m->waiting[m->waiting_count++].ticket = event.event_id = ++m->tickets;
    }
    evr_builder_add(m->builder, &event);
}

static uint64_t take_waiting(maker *m, int bus)
{
    const uint32_t index = m->waiting_count ? below(m, m->waiting_count) : 0;
    if (!m->waiting_count || m->waiting[index].bus != bus)
        return 0;
    const uint64_t ticket = m->waiting[index].ticket;
    m->waiting[index] = m->waiting[--m->waiting_count];
    return ticket;
}

static void add_item(maker *m, int depth);

static void add_calls(maker *m, int depth)
{
    evr_call_outcome outcome = EVR_CALL_NONE;
    for (uint32_t calls = below(m, 4); calls && m->steps_left > 0; calls--) {
        const evr_call_phase phase = below(m, 2) ? EVR_CALL_DIRECT : below(m, 4);
        const evr_name_id handler = random_name(m, EVR_ROLE_HANDLER);
        evr_builder_add(m->builder,
                        &(evr_record){.kind = EVR_RECORD_CALL,
                                      .span = EVR_SPAN_CALL,
                                      .outcome = outcome,
                                      .phase = phase,
                                      .name = handler,
                                      .source = phase ? random_name(m, EVR_ROLE_SOURCE) : 0});
        for (uint32_t items = below(m, 3); items; items--)
            add_item(m, depth + 1);
        outcome = below(m, 4) ? EVR_CALL_RETURNED : EVR_CALL_RETURNED + below(m, 4);
    }
    if (m->steps_left > 0)
        evr_builder_add(
            m->builder,
            &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_DELIVERY, .outcome = outcome});
}

static void add_swap(maker *m, int bus, int depth)
{
    const uint32_t unseen = m->lean ? below(m, 3) : 0;
    m->ordinals[bus] += 1 + unseen;
    m->segment += 1 + unseen;
    evr_builder_add(m->builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                              .span = EVR_SPAN_SWAP,
                                              .ordinal = m->ordinals[bus],
                                              .bus = m->buses[bus]});
    for (uint32_t inputs = below(m, 3); inputs; inputs--)
        add_event(m, EVR_EVENT_INPUT, bus);
    for (uint64_t ticket; m->steps_left > 0 && (ticket = take_waiting(m, bus));) {
        evr_builder_add(m->builder, &(evr_record){.kind = EVR_RECORD_DELIVER,
                                                  .span = EVR_SPAN_DELIVERY,
                                                  .event_id = ticket});
        add_calls(m, depth);
    }
    if (m->steps_left > 0)
        evr_builder_add(
            m->builder,
            &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = below(m, 2)});
}

static void add_reads(maker *m)
{
    static const evr_read_kind kinds[] = {EVR_READ_VALUE, EVR_READ_POLL, EVR_READ_CLOCK};
    evr_record read = {
        .kind = EVR_RECORD_READ, .read_kind = PICK(m, kinds), .read.segment = m->segment};
    read.name = random_name(m, EVR_ROLE_READ);
    read.read.number = (evr_kind)(EVR_KIND_I8 + (read.name + m->segment) % EVR_KIND_BOOL);
    read.read.idle = read.read_kind == EVR_READ_POLL && read.name % 2;
    for (uint32_t runs = 1 + (below(m, 50) ? below(m, 3) : 600); runs; runs--) {
        read.read.bits = random_bits(m, read.read.number);
        read.read.count = below(m, 2) ? 1 : 1 + below(m, 1000000);
        read.read.error = below(m, 5) ? 0 : (int32_t)below(m, 100);
        evr_builder_add(m->builder, &read);
    }
}

static void add_mark(maker *m)
{
    uint8_t room[8];
    evr_record mark = {.kind = below(m, 2) ? EVR_RECORD_CHECK : EVR_RECORD_READ};
    if (mark.kind == EVR_RECORD_CHECK) {
        mark.name = random_name(m, EVR_ROLE_CHECK);
        mark.type = m->types[CHECK_TYPE];
        mark.data = random_payload(m, m->layouts[CHECK_TYPE], false);
    } else {
        const bool fails = below(m, 3) == 0;
        mark.name = random_name(m, EVR_ROLE_READ);
        mark.data = fails ? (evr_bytes){0} : random_bytes(m, room, true);
        mark.read_kind = EVR_READ_BLOB;
        mark.read = (evr_reading){.count = 1,
                                  .bits = mark.data.size - fails,
                                  .number = EVR_KIND_I64,
                                  .error = 11 * fails,
                                  .segment = m->segment};
    }
    evr_builder_add(m->builder, &mark);
}

static void end_frame(maker *m)
{
    if (m->lean)
        evr_builder_digests(m->builder, (evr_digests){random_next(&m->dice), m->dice}, 3);
    evr_builder_add(m->builder,
                    &(evr_record){.kind = EVR_RECORD_FRAME, .totals.by_dispatch = below(m, 2)});
    m->ordinals[0] = m->ordinals[1] = m->segment = 0;
}

static void add_item(maker *m, int depth)
{
    const int bus = (int)below(m, 2);
    const uint32_t choice = below(m, m->lean ? 4 : 8);
    uint64_t ticket;
    if (m->steps_left-- <= 0 || depth > DEPTH_MAX)
        return;
    if (choice == 0) {
        add_reads(m);
    } else if (choice == 1) {
        add_mark(m);
    } else if (choice == 2) {
        end_frame(m);
    } else if (choice == 3) {
        add_swap(m, bus, depth);
    } else if (choice == 4) {
        add_event(m, EVR_EVENT_IMMEDIATE, bus);
        add_calls(m, depth);
    } else if (choice == 5 && (ticket = take_waiting(m, bus))) {
        evr_builder_add(
            m->builder,
            &(evr_record){.kind = EVR_RECORD_CANCEL, .event_id = ticket, .bus = m->buses[bus]});
    } else {
        add_event(m, below(m, 2) ? EVR_EVENT_QUEUED : EVR_EVENT_TIMER, bus);
    }
}

static const char *make_recording(uint64_t seed)
{
    static const evr_ending endings[] = {{.kind = EVR_END_EXIT},
                                         {.kind = EVR_END_EXIT, .code = 3},
                                         {.kind = EVR_END_SIGNAL, .code = 11},
                                         {.kind = EVR_END_SIGNAL, .code = 40},
                                         {.kind = EVR_END_STOP},
                                         {.kind = EVR_END_DEATH}};
    const char *path = fresh_path(".evr");
    maker m = {.dice = seed, .lean = seed % 5 == 0, .steps_left = 150};
    evr_error error;
    m.builder = evr_builder_create(
        path, &(evr_setup){.directory = "/somewhere", .build_id = "", .lean = m.lean}, &error);
    assert_non_null(m.builder);
    m.buses[0] = evr_builder_name(m.builder, EVR_ROLE_BUS, "main");
    m.buses[1] = random_name(&m, EVR_ROLE_BUS);
    for (int i = 0; i < TYPES; i++) {
        m.layouts[i] = random_layout(&m);
        const evr_type_use use = (i == CHECK_TYPE ? EVR_TYPE_OF_CHECK : 0) + below(&m, 2);
        m.types[i] = evr_builder_type(m.builder, m.layouts[i], use, random_bits(&m, EVR_KIND_U64));
    }
    while (m.steps_left > 0)
        add_item(&m, 0);
    const evr_truncation truncation =
        below(&m, 3) ? EVR_NOT_TRUNCATED : below(&m, EVR_TRUNCATED_RING_DAMAGED + 1);
    if (!evr_builder_finish(m.builder, PICK(&m, endings), truncation, &error))
        fail_msg("seed %d: %s", (int)seed, error.message);
    for (int i = 0; i < TYPES; i++)
        evr_layout_destroy(m.layouts[i]);
    evr_buffer_free(&m.wire);
    return path;
}

static uint64_t fold_name(uint64_t hash, evr_recording *recording, evr_name_id name)
{
    return evr_hash_word(hash, evr_hash_text(evr_recording_name(recording, name)));
}

static uint64_t fold_record(uint64_t hash, evr_recording *recording, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const evr_record *mark = evr_record_is_mark(record) && !record->swap ? record : NULL;
    hash = evr_hash_word(hash, record->kind + 16 * record->depth + (record->frame << 16));
    if (event) {
        hash = evr_hash_word(hash, event->id + evr_layout_hash(event->type->layout) + event->kind);
        hash = evr_hash_bytes(hash, event->payload.data, event->payload.size);
        hash = fold_name(fold_name(hash, recording, event->bus), recording, event->source);
    }
    if (record->kind == EVR_RECORD_CALL) {
        hash = evr_hash_word(hash, record->call->phase + 8 * record->call->outcome);
        hash = fold_name(hash, recording, record->call->handler);
        hash = fold_name(hash, recording, record->call->node);
    }
    if (record->kind == EVR_RECORD_SWAP)
        hash = evr_hash_word(hash, record->swap->ordinal + (record->swap->left << 32));
    if (record->kind == EVR_RECORD_FRAME)
        hash = evr_hash_word(hash, record->ended->digests.events ^ record->ended->digests.calls ^
                                       record->ended->by_dispatch);
    if (mark)
        hash = evr_hash_bytes(fold_name(hash, recording, mark->name), mark->data.data,
                              mark->data.size);
    if (mark && mark->kind == EVR_RECORD_READ)
        hash = evr_hash_word(hash, mark->read.bits + mark->read.idle + mark->read.count +
                                       mark->read.segment + mark->read.number +
                                       (uint64_t)mark->read.error);
    return hash;
}

/* Equal text alone would not show that nothing was lost on the way out. */
static uint64_t fold_recording(const char *path)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    assert_non_null(recording);
    const evr_run *run = evr_recording_run(recording);
    uint64_t hash = run->ending.kind + 8 * run->truncation + 64 * (uint64_t)run->ending.code;
    evr_trace *trace = evr_trace_open(recording, 0);
    for (const evr_record *record; (record = evr_trace_next(trace));)
        hash = fold_record(hash, recording, record);
    evr_trace_close(trace);
    assert_null(evr_recording_error(recording));
    evr_recording_close(recording);
    return hash;
}

static void export_import_export_gives_the_same_bytes_and_records(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const char *original = make_recording(seed);
        char *first = export_text(original);
        evr_error error;
        const char *copy = import_text(first, strlen(first), &error);
        if (!copy)
            fail_msg("seed %d: %s", (int)seed, error.message);
        char *second = export_text(copy);
        assert_string_equal(first, second);
        if (fold_recording(original) != fold_recording(copy))
            fail_msg("seed %d: the imported recording differs from the original", (int)seed);
        free(first);
        free(second);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(export_import_export_gives_the_same_bytes_and_records)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
