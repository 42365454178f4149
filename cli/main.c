#include "base/nearest.h"
#include "cli/command_list.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "tools/files/temporary.h"
#include "tools/symbols/lines.h"

#include <errno.h>
#include <string.h>

static const evr_command *find_command(const char *name)
{
    evr_nearest nearest = {.wanted = name};
    for (const evr_command *const *command = evr_commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        evr_nearest_offer(&nearest, (*command)->name);
    }
    evr_buffer advice = {0};
    evr_nearest_describe(&nearest, "", &advice);
    evr_tell("there is no command \"%s\"%s", name,
             nearest.count ? evr_buffer_text(&advice) : "; \"evr --help\" lists them");
    evr_buffer_free(&advice);
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int show_help(const char *topic)
{
    if (!topic || asks_for_help(topic)) {
        evr_help_overview(stdout, evr_commands);
        return EVR_EXIT_OK;
    }
    const evr_command *command = find_command(topic);
    if (command)
        evr_help_command(command);
    return command ? EVR_EXIT_OK : EVR_EXIT_TROUBLE;
}

static int run(int count, char **arguments)
{
    if (count < 1) {
        evr_help_overview(stderr, evr_commands);
        return EVR_EXIT_TROUBLE;
    }
    if (asks_for_help(arguments[0]))
        return show_help(arguments[1]);
    if (!strcmp(arguments[0], "--version")) {
        puts("evr " EVR_VERSION);
        return EVR_EXIT_OK;
    }
    const evr_command *command = find_command(arguments[0]);
    return command ? evr_command_run(command, count, arguments) : EVR_EXIT_TROUBLE;
}

int main(int count, char **arguments)
{
    evr_signals_install();
    evr_sites_find_with(evr_say_code_place);
    evr_stacks_name_with(evr_name_frames);
    int status = run(count - 1, arguments + 1);
    evr_progress_clear();
    evr_temporary_remove_all();
    errno = 0;
    const bool written = !fflush(stdout) && !ferror(stdout);
    if (evr_interrupted())
        evr_die_by_signal(evr_interrupted());
    if (!written)
        status = evr_trouble("stdout cannot be written: %s", strerror(errno ? errno : EIO));
    return status;
}
