/* Writes the man pages, commands.md and the shells' completion into the folder that it is given. */
#include "packaging/manuals/manuals.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void require(bool done, const char *name)
{
    if (!done) {
        perror(name);
        exit(EXIT_FAILURE);
    }
}

static void finish_file(void)
{
    require(!fflush(stdout) && !ferror(stdout), "write");
}

static void begin_file(const char *name)
{
    finish_file();
    require(freopen(name, "w", stdout), name);
}

int main(int count, char **arguments)
{
    const char *folder = count > 1 ? arguments[1] : ".";
    require(!chdir(folder), folder);
    for (const evr_command *const *command = evr_commands; *command; command++) {
        char name[64];
        snprintf(name, sizeof name, "evr-%s.1", (*command)->name);
        begin_file(name);
        print_command_page(*command);
    }
    begin_file("commands.md");
    print_commands_page();
    begin_file("evr.bash");
    print_bash_completion();
    begin_file("evr.zsh");
    print_zsh_completion();
    begin_file("evr.1");
    print_overview_page();
    finish_file();
}
