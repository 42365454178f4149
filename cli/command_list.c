#include "cli/command_list.h"

/* In the order that the help shows. X(name) stands for evr_name_command, in commands/name.c. */
/* clang-format off */
#define COMMANDS(X) \
    /* Recording and replaying */ \
    X(record) \
    X(save) \
    X(replay) \
    X(verify) X(blame) \
    /* Looking at a recording */ \
    X(view) X(info) X(dump) X(state) X(why) X(sql) X(diff) \
    /* Measuring */ \
    X(stats) X(lint) \
    /* Testing */ \
    X(test) X(accept) X(shrink) \
    /* Converting */ \
    X(export) X(import) \
    /* The end of the list */
/* clang-format on */

#define DECLARE(name) extern const evr_command evr_##name##_command;
#define LIST(name) &evr_##name##_command,
COMMANDS(DECLARE)
const evr_command *const evr_commands[] = {COMMANDS(LIST) NULL};
