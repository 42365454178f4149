/* Reads of the outside: the steps before and after the program's own expression. */
#include "evr/reads.h"

#include "bus/seam.h"
#include "bus/thread.h"
#include "types/number.h"

#include <errno.h>

static bool is_well_formed(const evr_read *read)
{
    if (!read->name || !read->result || read->form > EVR_FORM_CLOCK)
        return false;
    if (read->form != EVR_FORM_BLOB)
        return evr_kind_is_number(read->kind);
    return evr_kind_is_integer(read->kind) && (read->buffer || !read->capacity);
}

static evr_seen_read as_seen(const evr_read *read)
{
    static const evr_read_kind KINDS[] = {
        [EVR_FORM_VALUE] = EVR_READ_VALUE,
        [EVR_FORM_BLOB] = EVR_READ_BLOB,
        [EVR_FORM_POLL] = EVR_READ_POLL,
        [EVR_FORM_CLOCK] = EVR_READ_CLOCK,
    };
    const bool has_idle = read->form == EVR_FORM_POLL && read->idle;
    return (evr_seen_read){
        .kind = KINDS[read->form],
        .name = read->name,
        .site = read->site,
        .number = read->kind,
        .idle = has_idle ? evr_bits_load(read->kind, read->idle) : 0,
        .buffer = read->buffer,
        .capacity = read->capacity,
    };
}

static bool serve(const evr_observer *observer, const evr_read *read)
{
    evr_seen_read seen = as_seen(read);
    if (!observer->serves(&seen))
        return false;
    evr_bits_store(read->kind, seen.bits, read->result);
    observer->read(&seen);
    if (seen.error || read->uses_errno)
        errno = seen.error;
    return true;
}

bool evr_read_begin(evr_read *read)
{
    if (!read)
        return true;
    const evr_observer *observer = evr_this_thread.reading ? NULL : evr_seam();
    read->state_.open = false;
    read->state_.observed = observer && is_well_formed(read);
    if (read->state_.observed) {
        if (serve(observer, read))
            return false;
        /* Only a cleared errno shows that the expression set it to what it already was. */
        read->state_.outer_errno = errno;
        if (!read->uses_errno)
            errno = 0;
    } else if (observer) {
        observer->failed("", EVR_ERROR_ARGUMENT, "a read lacks its name, result, kind or buffer",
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
    const evr_observer *observer = read->state_.observed ? evr_seam() : NULL;
    if (!observer)
        return;
    evr_seen_read seen = as_seen(read);
    seen.bits = evr_bits_load(read->kind, read->result);
    seen.error = error;
    observer->read(&seen);
}

void evr_read_abandon(evr_read *read)
{
    if (read && read->state_.open)
        close_read(read);
}
