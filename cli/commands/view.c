#include "cli/command.h"
#include "cli/input.h"
#include "cli/launching.h"
#include "cli/messages.h"
#include "tools/control/checkpoints.h"
#include "viewer/loop.h"

enum {
    LOOSE,
    IGNORE,
    ALLOW,
    CHECKPOINT_MEMORY
};

static const evr_option options[] = {
    [LOOSE] = EVR_LOOSE_OPTION,
    [IGNORE] = EVR_IGNORE_OPTION,
    [ALLOW] = EVR_ALLOW_OPTION,
    [CHECKPOINT_MEMORY] = {.name = "checkpoint-memory",
                           .kind = EVR_OPTION_SIZE,
                           .argument = "SIZE",
                           .preset = "1G",
                           .help = "the most that checkpoints may take; with 0, going back runs "
                                   "the program again"},
    {0},
};

static const evr_example examples[] = {
    {"evr view run.evr", "Look through a recording, or follow one that is being written."},
    {"evr view run.evr -- ./game", "Step through its replay in the real program."},
    {0},
};

static int run(const evr_invocation *call)
{
    const evr_checkpoint_limits limits =
        evr_checkpoint_limits_for(call->options[CHECKPOINT_MEMORY].number);
    const viewer_options wanted = {.name = call->operands[0],
                                   .program = call->program,
                                   .checkpoints = limits.bytes ? &limits : NULL,
                                   .loose = call->options[LOOSE].given,
                                   .ignore = call->options[IGNORE].text,
                                   .allowed = (evr_gap_set)call->options[ALLOW].number};
    for (size_t i = 0; options[i].name; i++)
        if (call->options[i].given && !wanted.program)
            return evr_usage_error(call->command, "--%s needs a program to replay",
                                   options[i].name);
    evr_recording *const recording = evr_input_open(wanted.name);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    evr_error error;
    int status = EVR_EXIT_OK;
    if (!viewer_run(recording, wanted, &error))
        status = evr_trouble("%s; \"evr dump %s\" prints the recording as text", error.message,
                             wanted.name);
    return evr_input_close(recording, status);
}

const evr_command evr_view_command = {
    .name = "view",
    .summary = "explore a recording in the terminal, and drive its replay",
    .usage = "FILE [OPTION...] [-- PROGRAM...]",
    .description =
        "Shows frames, events and handler calls as a tree, with their causes, a flame chart, "
        "statistics, lint findings and SQL. Press ? for the keys and q to leave.\n"
        "With a program, the recording is replayed through it: play, pause, step in either "
        "direction, and stop at a filter or at the first divergence.",
    .exits = {[EVR_EXIT_OK] = "the viewer was closed",
              [EVR_EXIT_TROUBLE] = "there is no terminal, or the recording cannot be read"},
    .options = options,
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .program = EVR_PROGRAM_OPTIONAL,
    .run = run,
};
