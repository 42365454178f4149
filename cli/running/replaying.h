/* What the commands that replay have in common: their options, and how a finding is shown. */
#ifndef EVR_CLI_REPLAYING_H
#define EVR_CLI_REPLAYING_H

#include "cli/shell/command.h"
#include "cli/shell/json.h"
#include "cli/shell/replayable.h"
#include "launch/launch.h"
#include "replay/report.h"

#define EVR_LOOSE_OPTION                                                                           \
    {                                                                                              \
        .name = "loose", .help = "compare only events and checks, not handler calls or reads"      \
    }
#define EVR_HANG_TIMEOUT_OPTION                                                                    \
    {                                                                                              \
        .name = "hang-timeout", .kind = EVR_OPTION_DURATION, .argument = "TIME", .preset = "10s",  \
        .help = "call it a hang when the replay gets nowhere for this long, plus ten times the "   \
                "recorded gap; 0 is never"                                                         \
    }

/* A replay of `recording`, as those two options ask. */
evr_launch_options evr_replay_launch_options(const evr_replayable *recording, char *const *program,
                                             const evr_option_value *loose,
                                             const evr_option_value *hang_timeout);

/* "matched", "failed" or "unverified" */
const char *evr_result_word(evr_result result);
/* "match", "divergence" and so on. */
const char *evr_finding_kind_word(evr_finding_kind kind);

/* Adds the members of a finding, as schemas/replay.schema.json has them, to the open object. */
void evr_finding_write_json(const evr_finding *finding, evr_json *json);

/* Adds each line of untrusted text, escaped, with `prefix` before it. */
void evr_add_lines(evr_buffer *out, const char *prefix, evr_bytes text);

/* The last few lines of a program's output. */
evr_bytes evr_output_tail(evr_launch *launch);

#endif
