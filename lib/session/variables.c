#include "session/variables.h"

#include "base/quantity.h"
#include "base/quote.h"
#include "effects/effects.h"
#include "platform/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *evr_variable(const char *name)
{
    const char *text = secure_getenv(name);
    return text && *text ? text : NULL;
}

static bool refuse(const char *name, const char *expected, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "%s must be %s, not \"%.100s\"", name, expected,
                    evr_variable(name));
}

static bool read_path(const char *name, char path[PATH_MAX], evr_error *error)
{
    const char *text = evr_variable(name);
    return !text || snprintf(path, PATH_MAX, "%s", text) < PATH_MAX ||
           refuse(name, "a shorter path", error);
}

static bool read_switch(const char *name, bool *on, evr_error *error)
{
    const char *text = evr_variable(name);
    *on = text && strcmp(text, "1") == 0;
    return !text || *on || strcmp(text, "0") == 0 || refuse(name, "0 or 1", error);
}

static bool read_size(const char *name, uint64_t *bytes, evr_error *error)
{
    const char *text = evr_variable(name);
    return !text || evr_parse_size(text, bytes) || refuse(name, "a size such as 500M", error);
}

static bool read_keep_last(double *keep_s, evr_error *error)
{
    const char *text = evr_variable("EVR_KEEP_LAST");
    uint64_t keep_ns = 0;
    if (text && (!evr_parse_duration_ns(text, &keep_ns) || !keep_ns))
        return refuse("EVR_KEEP_LAST", "a time such as 5m", error);
    *keep_s = (double)keep_ns / 1e9;
    return true;
}

static bool read_speed(double *speed, evr_error *error)
{
    const char *text = evr_variable("EVR_SPEED");
    return !text || evr_parse_real(text, speed) ||
           refuse("EVR_SPEED", "a number, where 1 is real time", error);
}

static bool read_hang_timeout(evr_request *request, evr_error *error)
{
    const char *text = evr_variable("EVR_HANG_TIMEOUT");
    uint64_t timeout_ns;
    if (!text)
        return true;
    if (!evr_parse_duration_ns(text, &timeout_ns))
        return refuse("EVR_HANG_TIMEOUT", "a time such as 30s, or 0 for never", error);
    request->hang_timeout_s = timeout_ns ? (double)timeout_ns / 1e9 : -1;
    return true;
}

static bool read_take_over(evr_request *request, evr_error *error)
{
    const char *text = evr_variable("EVR_TAKE_OVER");
    request->takes_over = text && request->mode == EVR_MODE_REPLAY;
    request->take_over_frame = EVR_RECORDING_END;
    return !text || strcmp(text, "end") == 0 || evr_parse_count(text, &request->take_over_frame) ||
           refuse("EVR_TAKE_OVER", "a frame's number or \"end\"", error);
}

static bool read_allowed(evr_request *request, evr_error *error)
{
    const char *text = evr_variable("EVR_ALLOW");
    return !text || evr_gaps_parse(text, &request->allowed, error) ||
           EVR_FAIL(error, EVR_ERROR_ARGUMENT, "EVR_ALLOW: %s", error->message);
}

static bool read_ignored(evr_request *request, evr_error *error)
{
    return evr_request_set_ignore(request, evr_variable("EVR_IGNORE"), error) ||
           EVR_FAIL(error, EVR_ERROR_ARGUMENT, "EVR_IGNORE: %s", error->message);
}

static bool read_keep_path(evr_request *request, evr_error *error)
{
    const char *name = evr_variable("EVR_KEEP_FILES");
    if (!name || request->mode == EVR_MODE_RECORD)
        return true;
    if (request->allowed & EVR_ALLOW_EFFECTS)
        return refuse("EVR_KEEP_FILES", "unset when effects are allowed", error);
    return evr_effects_make_keep_folder(name, request->keep_path, error);
}

bool evr_variables_read_debugging(evr_request *request, evr_error *error)
{
    evr_buffer command = {0}, quoted = {0};
    evr_identity_command(&command);
    evr_quote_command(&quoted, evr_buffer_bytes(&command));
    const bool fits = quoted.size < sizeof request->shown_command;
    snprintf(request->shown_command, sizeof request->shown_command, "%s",
             fits ? evr_buffer_text(&quoted) : "PROGRAM...");
    evr_buffer_free(&command);
    evr_buffer_free(&quoted);

    const char *text = evr_variable("EVR_BREAK");
    request->break_at_divergence = text && strcmp(text, "diverge") == 0;
    return !text || request->break_at_divergence || evr_parse_count(text, &request->break_event) ||
           refuse("EVR_BREAK", "an event's id or \"diverge\"", error);
}

bool evr_variables_read(evr_request *request, double *speed, evr_error *error)
{
    request->mode = evr_variable("EVR_REPLAY") ? EVR_MODE_REPLAY : EVR_MODE_RECORD;
    return read_path("EVR_RECORD", request->record_path, error) &&
           read_path("EVR_REPLAY", request->replay_path, error) &&
           read_path("EVR_REPLAY", request->shown_path, error) &&
           read_switch("EVR_LEAN", &request->record.lean, error) &&
           read_switch("EVR_CAPTURE", &request->record.capture, error) &&
           read_size("EVR_MAX_SIZE", &request->record.max_bytes, error) &&
           read_keep_last(&request->record.keep_last_s, error) &&
           read_size("EVR_RING_SIZE", &request->record.ring_bytes, error) &&
           read_switch("EVR_LOOSE", &request->loose, error) && read_speed(speed, error) &&
           read_hang_timeout(request, error) && read_allowed(request, error) &&
           read_take_over(request, error) && read_ignored(request, error) &&
           evr_variables_read_debugging(request, error) && read_keep_path(request, error);
}

void evr_variables_clear(void)
{
    static const char *const names[] = {
        EVR_CHANNEL_VARIABLE, "EVR_RECORD",    "EVR_REPLAY",    "EVR_LEAN",
        "EVR_MAX_SIZE",       "EVR_RING_SIZE", "EVR_LOOSE",     "EVR_SPEED",
        "EVR_HANG_TIMEOUT",   "EVR_BREAK",     "EVR_ALLOW",     "EVR_IGNORE",
        "EVR_KEEP_FILES",     "EVR_CAPTURE",   "EVR_KEEP_LAST", "EVR_TAKE_OVER"};
    for (size_t i = 0; i < EVR_COUNT_OF(names); i++)
        unsetenv(names[i]);
}
