#include "store/ring/sink.h"

#include "store/resume.h"
#include "store/rows/write/stretch.h"

void evr_sink_abandon(evr_sink *sink)
{
    evr_flight_destroy(sink->flight);
    evr_builder_abandon(sink->builder);
    *sink = (evr_sink){0};
}

bool evr_sink_resume(evr_sink *sink, const char *path, evr_ring_position *position,
                     evr_error *error)
{
    *sink = (evr_sink){.builder = evr_builder_resume(path, position, error)};
    if (!sink->builder || !evr_builder_run(sink->builder)->setup.keep_ns ||
        (sink->flight = evr_flight_resume(sink->builder)))
        return sink->builder;
    if (error)
        *error = *evr_builder_error(sink->builder);
    evr_sink_abandon(sink);
    return false;
}

bool evr_sink_commit(const evr_sink *sink, const evr_ring_position *position)
{
    return sink->flight ? evr_flight_commit(sink->flight, position)
                        : evr_builder_commit(sink->builder, *position);
}

bool evr_sink_unpack(const evr_sink *sink, const evr_ring_position *position)
{
    return !sink->flight || evr_flight_unpack(sink->flight, position);
}

void evr_sink_add(const evr_sink *sink, evr_record *record)
{
    if (sink->flight)
        evr_flight_add_last(sink->flight, record);
    else
        evr_builder_add(sink->builder, record);
}

bool evr_sink_finish(evr_sink *sink, evr_ending ending, evr_truncation truncation, evr_error *error)
{
    const evr_sink finished = *sink;
    *sink = (evr_sink){0};
    if (finished.flight)
        ending.flags |= evr_flight_run_flags(finished.flight);
    evr_flight_destroy(finished.flight);
    return evr_builder_finish(finished.builder, ending, truncation, error);
}

static bool unpack_file(const char *path, evr_ending ending, evr_truncation truncation,
                        bool gives_up_log, evr_error *error)
{
    evr_ring_position position;
    evr_sink sink;
    if (!evr_sink_resume(&sink, path, &position, error))
        return false;
    if (sink.flight && gives_up_log)
        evr_flight_give_up_log(sink.flight);
    evr_sink_unpack(&sink, &position);
    return evr_sink_finish(&sink, ending, truncation, error);
}

bool evr_sink_close_file(const char *path, evr_ending ending, evr_truncation truncation,
                         evr_error *error)
{
    evr_file_state state;
    evr_error cause;
    if (!evr_file_state_read(path, &state, error))
        return false;
    const evr_ending merged = evr_ending_merge(state.ending, ending);
    if (state.has_log &&
        (unpack_file(path, merged, state.closed ? state.truncation : truncation, false, &cause) ||
         (cause.status == EVR_ERROR_FORMAT &&
          unpack_file(path, merged, EVR_TRUNCATED_RING_DAMAGED, true, NULL))))
        return true;
    /* With no room to unpack it here, each reader does that in a copy. */
    return evr_file_seal(path, ending, truncation, error);
}
