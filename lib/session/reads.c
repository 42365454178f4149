/* Reads of the outside: what happens before and after the program's own expression. */
#include "evr/reads.h"

#include "bus/thread.h"
#include "capture/continued_clocks.h"
#include "stream/hooks.h"
#include "types/number.h"

#include <errno.h>

static const evr_read_kind KINDS[] = {
    [EVR_FORM_VALUE] = EVR_READ_VALUE,
    [EVR_FORM_BLOB] = EVR_READ_BLOB,
    [EVR_FORM_POLL] = EVR_READ_POLL,
    [EVR_FORM_CLOCK] = EVR_READ_CLOCK,
};

static bool is_well_formed(const evr_read *read)
{
    if (!read->name || !read->result || read->form > EVR_FORM_CLOCK)
        return false;
    if (read->form != EVR_FORM_BLOB)
        return evr_kind_is_number(read->kind);
    return evr_kind_is_integer(read->kind) && (read->buffer || !read->capacity);
}

/* The record of a read, as yet without its result. `name` is room for its name. */
static void begin_record(const evr_read *read, evr_name *name, evr_record *record)
{
    *name = evr_name_of(read->name);
    evr_record_clear(record);
    record->kind = EVR_RECORD_READ;
    record->read_kind = KINDS[read->form];
    record->names.name = name;
    record->names.site = read->site;
    record->read.count = 1;
    record->read.number = read->kind;
    if (read->form == EVR_FORM_POLL && read->idle)
        record->read.idle = evr_bits_load(read->kind, read->idle);
}

static void report_result(const evr_read *read, evr_record *record)
{
    if (read->form == EVR_FORM_BLOB) {
        /* As with snprintf, the result may count more than the buffer took. */
        const uint64_t claimed = (int64_t)record->read.bits < 0 ? 0 : record->read.bits;
        record->data =
            (evr_bytes){read->buffer, claimed < read->capacity ? claimed : read->capacity};
    }
    evr_report(record);
}

static bool is_failure(const evr_record *clock)
{
    return clock->read.error && clock->read.bits == UINT64_MAX;
}

static bool serve(const evr_read *read)
{
    if (!evr_current_supplier())
        return false;
    evr_name name;
    evr_record record;
    begin_record(read, &name, &record);
    if (!evr_read_is_served(&record, read->buffer, read->capacity))
        return false;
    evr_bits_store(read->kind, record.read.bits, read->result);
    if (read->form == EVR_FORM_CLOCK && !is_failure(&record))
        evr_clocks_follow(read->name, read->kind, record.read.bits);
    report_result(read, &record);
    if (record.read.error || read->uses_errno)
        errno = record.read.error;
    return true;
}

static void tell_of_evaluation(const evr_read *read, bool begins)
{
    const evr_hook_table *hooks = evr_current_hooks();
    if (hooks && hooks->evaluates_read)
        hooks->evaluates_read(KINDS[read->form], begins);
}

bool evr_read_begin(evr_read *read)
{
    if (!read)
        return true;
    const bool is_watched = !evr_this_thread.reading && evr_is_observed();
    read->state_.open = false;
    read->state_.observed = is_watched && is_well_formed(read);
    if (read->state_.observed) {
        if (serve(read))
            return false;
        tell_of_evaluation(read, true);
        /* Only a cleared errno shows that the expression set it to what it already was. */
        read->state_.outer_errno = errno;
        if (!read->uses_errno)
            errno = 0;
    } else if (is_watched) {
        evr_report_failure("", EVR_ERROR_ARGUMENT, "a read lacks its name, result, kind or buffer",
                           read->site);
    }
    read->state_.open = true;
    read->state_.outer_reads = evr_this_thread.reading++;
    return true;
}

/* Returns the errno to record. */
static int close_read(evr_read *read)
{
    read->state_.open = false;
    /* Not a decrement: the expression may have left an inner read by longjmp. */
    if (evr_this_thread.reading > read->state_.outer_reads)
        evr_this_thread.reading = read->state_.outer_reads;
    if (!read->state_.observed)
        return 0;
    const int error = errno;
    if (!error && !read->uses_errno)
        errno = read->state_.outer_errno;
    return error;
}

void evr_read_end(evr_read *read)
{
    if (!read || !read->state_.open)
        return;
    const int error = close_read(read);
    if (!read->state_.observed)
        return;
    evr_name name;
    evr_record record;
    begin_record(read, &name, &record);
    record.read.bits = evr_bits_load(read->kind, read->result);
    record.read.error = error;
    if (read->form == EVR_FORM_CLOCK && !is_failure(&record)) {
        record.read.bits = evr_clocks_continue(read->name, read->kind, record.read.bits);
        evr_bits_store(read->kind, record.read.bits, read->result);
    }
    report_result(read, &record);
}

void evr_read_abandon(evr_read *read)
{
    if (!read || !read->state_.open)
        return;
    close_read(read);
    if (read->state_.observed)
        tell_of_evaluation(read, false);
}
