#include "packaging/manuals/manuals.h"

#include <stdio.h>

/* The fixed part of the script. It calls _evr_describe, which is generated from the commands, to
 * learn their names, options and choices. Where it offers nothing, bash offers files. */
static const char completion_function[] =
    "_evr() {\n"
    "    local word=$2 previous=$3 commands options choices runs i\n"
    "    # Bash makes three words of --format=csv.\n"
    "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $word != = ]] || word=\n"
    "    _evr_describe \"${COMP_WORDS[1]}\" \"$previous\"\n"
    "    COMPREPLY=()\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        if [[ $runs ]] && declare -F _command_offset >/dev/null; then\n"
    "            _command_offset $((i + 1))\n"
    "        elif [[ $runs && $word != */* ]] && ((i + 1 == COMP_CWORD)); then\n"
    "            mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        fi\n"
    "        return\n"
    "    done\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        choices=\"$commands help --help --version\"\n"
    "    elif [[ ${COMP_WORDS[1]} == help ]]; then\n"
    "        choices=$commands\n"
    "    elif [[ ! $choices && $word == -* ]]; then\n"
    "        choices=\"$options --help\"\n"
    "    fi\n"
    "    [[ ! $choices ]] || mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
    "}\n"
    "complete -o bashdefault -o default -F _evr evr\n";

static void print_choices(const evr_option *option)
{
    printf("        [[ $2 != --%s", option->name);
    if (option->letter)
        printf(" && $2 != -%c", option->letter);
    printf(" ]] || choices='");
    for (const char *const *choice = option->choices; *choice; choice++)
        printf(" %s", *choice);
    puts("'");
}

static void print_command(const evr_command *command)
{
    printf("    %s)\n        runs=%s options='", command->name,
           command->program == EVR_PROGRAM_NONE ? "''" : "1");
    for (const evr_option *option = command->options; option->name; option++)
        printf(" --%s", option->name);
    puts("'");
    for (const evr_option *option = command->options; option->name; option++)
        if (option->choices)
            print_choices(option);
    puts("        ;;");
}

void print_bash_completion(void)
{
    printf("# shellcheck shell=bash\n%s\n_evr_describe() {\n    commands='", completion_function);
    for (const evr_command *const *command = evr_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n    case $1 in");
    for (const evr_command *const *command = evr_commands; *command; command++)
        print_command(*command);
    puts("    esac\n}");
}
