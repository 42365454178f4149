/* What a launch writes into the channel before the program starts. */
#include "base/quote.h"
#include "effects/effects.h"
#include "store/recording.h"
#include "tools/control/launch_internal.h"
#include "tools/control/preload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FEWEST_CHECKPOINTS = 4 /* that fit the limit on their size */
};

static bool make_absolute(char absolute[PATH_MAX], const char *path, evr_error *error)
{
    char folder[PATH_MAX] = "";
    if (!path)
        return true;
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return EVR_FAIL(error, EVR_ERROR_IO, "cannot find the current folder: %s", strerror(errno));
    return snprintf(absolute, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) < PATH_MAX ||
           EVR_FAIL(error, EVR_ERROR_IO, "the path is too long: %s", path);
}

static void fill_shown_names(evr_request *request, const evr_launch_options *options)
{
    const char *path = options->shown_path ? options->shown_path : options->replay_path;
    snprintf(request->shown_path, sizeof request->shown_path, "%s", path ? path : "");
    evr_buffer command = {0};
    evr_quote_words(&command, options->program);
    const bool whole = !command.failed && command.size < sizeof request->shown_command;
    snprintf(request->shown_command, sizeof request->shown_command, "%s",
             whole ? evr_buffer_text(&command) : "PROGRAM...");
    evr_buffer_free(&command);
}

/* If the recording cannot be read, the program will say why. */
static bool was_captured(const char *replay_path)
{
    evr_recording *recording = evr_recording_open(replay_path, NULL);
    const bool captured = recording && evr_recording_run(recording)->setup.captured;
    evr_recording_close(recording);
    return captured;
}

static bool prepare_capture(evr_request *request, const char *replay_path, evr_error *error)
{
    if (!(replay_path ? was_captured(replay_path) : request->record.capture))
        return true;
    const char *path = evr_preload_path(EVR_PRELOAD_EVR, error);
    snprintf(request->preload_path, sizeof request->preload_path, "%s", path ? path : "");
    return path;
}

bool evr_launch_open_channel(evr_launch *launch, const evr_launch_options *options,
                             evr_error *error)
{
    evr_channel *channel = launch->channel = evr_channel_create(launch->channel_path, error);
    if (!channel)
        return false;
    channel->request = options->request;
    channel->speed = options->speed;
    fill_shown_names(&channel->request, options);
    for (size_t i = 0; i < EVR_COMMAND_WORDS_KEPT && options->program[i]; i++)
        evr_buffer_add(&launch->command, options->program[i], strlen(options->program[i]) + 1);
    if (options->until != EVR_UNTIL_END || options->checkpoints)
        evr_channel_run_until(channel, options->until, options->until_value);
    return evr_request_set_ignore(&channel->request, options->ignore, error) &&
           prepare_capture(&channel->request, options->replay_path, error) &&
           make_absolute(channel->request.replay_path, options->replay_path, error) &&
           make_absolute(channel->request.record_path, options->record_path, error) &&
           (!options->keep_path ||
            evr_effects_make_keep_folder(options->keep_path, channel->request.keep_path, error));
}

const char *evr_launch_checkpoint_folder(const evr_launch *launch)
{
    return launch->checkpoint_folder;
}

static void fill_link(const evr_launch *launch, const evr_collector *collector,
                      evr_checkpoint_link *link)
{
    struct stat output = {0};
    fstat(collector->program_end, &output);
    link->spacing_ns = launch->limits.spacing_ns;
    link->work_per_cost = launch->limits.work_per_cost;
    link->copied_bytes_max = launch->limits.bytes / FEWEST_CHECKPOINTS;
    memcpy(link->folder, launch->checkpoint_folder, sizeof link->folder);
    link->has_terminal = !ttyname_r(collector->program_end, link->output, sizeof link->output);
    link->output_device = output.st_dev;
    link->output_inode = output.st_ino;
}

bool evr_launch_open_like(const evr_launch *launch, const char *pipe_path, evr_collector *collector,
                          evr_checkpoint_link *link)
{
    const evr_launch_options options = {
        .streams = EVR_STREAMS_PTY, .rows = launch->rows, .columns = launch->columns};
    if (!(isatty(launch->collector.program_end) ? evr_collector_open(collector, &options)
                                                : evr_collector_open_named(collector, pipe_path)))
        return false;
    fill_link(launch, collector, link);
    return link->has_terminal || snprintf(link->output, PATH_MAX, "%s", pipe_path) < PATH_MAX;
}

bool evr_launch_prepare_checkpoints(evr_launch *launch, const evr_launch_options *options)
{
    launch->rows = options->rows;
    launch->columns = options->columns;
    launch->limits = *options->checkpoints;
    const int size = snprintf(launch->checkpoint_folder, PATH_MAX,
                              "%s" EVR_PRIVATE_SUFFIX "/.checkpoints", launch->channel_path);
    fill_link(launch, &launch->collector, &launch->channel->checkpoints);
    return size < PATH_MAX;
}
