/* A read has no type in a recording. It is given one here, so that it can be treated as a check. */
#include "tools/analysis/state/samples.h"

#include "store/threads.h"

/* Each is made when it is first needed, and lasts as long as the process. */
static const evr_layout *layout_of_read(evr_samples *samples, evr_kind kind)
{
    static const evr_layout *_Atomic layouts[EVR_KIND_TEXT + 1];
    if (!layouts[kind])
        layouts[kind] = evr_layout_from_leaves("read", false,
                                               &(evr_leaf){.name = "value", .kind = kind}, 1, NULL);
    samples->text.failed |= !layouts[kind];
    return layouts[kind];
}

evr_state_key evr_state_key_of(evr_recording *recording, const evr_record *mark)
{
    if (!mark->thread)
        return mark->name;
    const uint64_t thread = evr_recording_thread_name(recording, mark->thread, mark->time_ns);
    return (thread + 1) << 32 | mark->name;
}

void evr_samples_begin(evr_samples *samples, const evr_record *mark)
{
    samples->mark = mark;
    samples->runs = (evr_read_runs){.scanner = {.rest = mark->data}};
    samples->count = 0;
}

/* The wire form is little-endian, as the machine is, so a narrow number is the first of the bits.
 */
static bool take_number(evr_samples *samples, evr_kind kind, const uint64_t *bits)
{
    const evr_layout *layout =
        layout_of_read(samples, evr_kind_is_number(kind) ? kind : EVR_KIND_I64);
    if (layout)
        samples->value =
            evr_part_of_scalar(layout, (evr_bytes){(const uint8_t *)bits, layout->fixed_size});
    return layout;
}

static bool take_text(evr_samples *samples, evr_bytes text)
{
    const uint32_t size = (uint32_t)text.size;
    samples->text.size = 0;
    evr_buffer_add(&samples->text, &size, sizeof size);
    evr_buffer_add(&samples->text, text.data, text.size);
    const evr_layout *layout = layout_of_read(samples, EVR_KIND_TEXT);
    if (layout)
        samples->value = evr_part_of_scalar(layout, evr_buffer_bytes(&samples->text));
    return !samples->text.failed;
}

bool evr_samples_next(evr_samples *samples)
{
    const evr_record *mark = samples->mark;
    const bool is_read = mark->kind == EVR_RECORD_READ;
    if (is_read && mark->read_kind != EVR_READ_BLOB) {
        if (!evr_read_runs_next(&samples->runs))
            return false;
        samples->is_scalar = true;
        samples->count = samples->runs.run.count;
        return take_number(samples, mark->read.number, &samples->runs.run.bits);
    }
    if (samples->count++)
        return false;
    samples->is_scalar = true;
    if (is_read && (int64_t)mark->read.bits < 0)
        return take_number(samples, EVR_KIND_I64, &mark->read.bits);
    if (!evr_record_has_payload(mark))
        return (is_read || mark->kind == EVR_RECORD_LOG || mark->kind == EVR_RECORD_FAILURE) &&
               take_text(samples, mark->data);
    const evr_layout *layout = mark->type->layout;
    samples->is_scalar = mark->type->use == EVR_TYPE_OF_SCALAR && layout->leaf_count == 1;
    samples->value =
        (samples->is_scalar ? evr_part_of_scalar : evr_part_of_payload)(layout, mark->data);
    return true;
}

void evr_samples_free(evr_samples *samples)
{
    evr_buffer_free(&samples->text);
}
