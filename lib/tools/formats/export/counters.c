#include "tools/formats/export/counters.h"

#include "base/hash.h"
#include "tools/analysis/state/field_names.h"

#include <math.h>

static bool add_value(void *context, const evr_part *value, const evr_part *unused)
{
    (void)unused;
    evr_counters *self = context;
    uint64_t bits;
    if (!evr_part_number(value, &bits))
        return true;
    evr_kind kind = evr_part_leaf(value)->kind;
    const uint64_t field = evr_hash_bytes(self->key, self->path.data, self->path.size);
    const uint64_t digest = evr_part_digest(value), written = evr_map_get(&self->values, field);
    const double number = evr_bits_to_double(kind, bits);
    if (written == digest || !isfinite(number))
        return true;
    if (!written && self->values.count == EVR_COUNTERS_MAX) {
        self->has_left_out = true;
        return true;
    }
    /* Perfetto would take the largest for negative numbers. */
    if (kind == EVR_KIND_BOOL || (kind == EVR_KIND_U64 && bits > INT64_MAX)) {
        kind = EVR_KIND_F64;
        bits = evr_bits_from_double(kind, number);
    }
    self->name.size = 0;
    evr_add_field_name(&self->name, self->recording, self->key, evr_buffer_text(&self->path));
    evr_say_key_thread(&self->name, self->recording, self->key);
    self->write(self->context, self->mark, evr_buffer_text(&self->name), kind, bits);
    return evr_map_put(&self->values, field, digest) && !self->name.failed;
}

void evr_counters_add(evr_counters *counters, const evr_record *mark)
{
    evr_samples *samples = &counters->samples;
    bool has_memory = true;
    counters->mark = mark;
    counters->key = evr_state_key_of(counters->recording, mark);
    for (evr_samples_begin(samples, mark); has_memory && evr_samples_next(samples);)
        has_memory = evr_part_each_value(&samples->value, &(evr_part){0}, &counters->path,
                                         add_value, counters);
    if (!has_memory || samples->text.failed)
        evr_recording_lacks_memory(counters->recording);
}

void evr_counters_free(evr_counters *counters)
{
    evr_samples_free(&counters->samples);
    evr_buffer_free(&counters->path);
    evr_buffer_free(&counters->name);
    evr_map_free(&counters->values);
}
