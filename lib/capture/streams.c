/* The place where stdio's buffers meet the kernel, whichever call fills or empties them. */
#include "capture/streams.h"

#include "base/own_calls.h"
#include "capture/families.h"
#include "capture/output.h"
#include "intercept/stdio_tables.h"

_Thread_local const evr_call *evr_printing_call __attribute__((tls_model("initial-exec")));

EVR_WRAPPER(ssize_t, flush, (FILE * stream, const void *data, ssize_t size))
{
    if (stream != stdout && !evr_is_shown(stream->_fileno))
        return EVR_REAL(flush)(stream, data, size);
    const evr_call call = evr_call_here();
    EVR_OWN_CALLS;
    evr_output_take_flushed(evr_printing_call ? evr_printing_call : &call, stream, data,
                            (size_t)size);
    return EVR_REAL(flush)(stream, data, size);
}

void evr_capture_streams(void)
{
    static const evr_interception table[] = {EVR_WRAPS_AS(_IO_file_write, flush)};
    evr_intercept_stdio(table, EVR_COUNT_OF(table));
}
