#include "cli/help.h"
#include "packaging/manuals/manuals.h"

#include <string.h>

/* Prints text for use inside single quotes. Brackets and colons are special to _arguments. */
static void print_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            printf("'\\''");
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_argument(const evr_option *option)
{
    putchar(':');
    print_text(option->argument);
    if (!option->choices) {
        printf(option->kind == EVR_OPTION_PATH ? ":_files" : ": ");
        return;
    }
    printf(":(");
    for (const char *const *choice = option->choices; *choice; choice++)
        printf(" %s", *choice);
    putchar(')');
}

/* An option that takes an argument may be repeated. */
static void print_spelling(const evr_option *option, bool is_short)
{
    printf(" \\\n        '%s", option->argument ? "*" : "");
    if (is_short)
        printf("-%c%s[", option->letter, option->argument ? "+" : "");
    else
        printf("--%s%s[", option->name, option->may_be_bare ? "=-" : option->argument ? "=" : "");
    print_text(option->help);
    putchar(']');
    if (option->may_be_bare)
        putchar(':');
    if (option->argument)
        print_argument(option);
    putchar('\'');
}

static void print_option(const evr_option *option)
{
    print_spelling(option, false);
    if (option->letter)
        print_spelling(option, true);
}

static void print_command(const evr_command *command)
{
    printf("%s)\n", command->name);
    if (command->program != EVR_PROGRAM_NONE)
        puts("    if ((dashes < CURRENT)); then\n"
             "        shift dashes words\n"
             "        ((CURRENT -= dashes))\n"
             "        _normal\n"
             "        return\n"
             "    fi");
    printf("    _arguments -s -S");
    for (const evr_option *option = command->options; option->name; option++)
        print_option(option);
    print_option(&evr_help_option);
    printf("%s\n    ;;\n", command->max_operands ? " \\\n        '*:file:_files'" : "");
}

void print_zsh_completion(void)
{
    puts("#compdef evr\n\nlocal -a evr_commands=(");
    for (const evr_command *const *command = evr_commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        print_text((*command)->summary);
        puts("'");
    }
    puts("    'help:describe a command'\n"
         ")\n"
         "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "    _describe command evr_commands || compadd -- --help --version\n"
         "    return\n"
         "fi\n\n"
         "shift words\n"
         "((CURRENT--))\n"
         "local dashes=$words[(i)--]\n"
         "case $words[1] in");
    for (const evr_command *const *command = evr_commands; *command; command++)
        print_command(*command);
    puts("esac");
}
