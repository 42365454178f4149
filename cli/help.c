#include "cli/help.h"

#include <string.h>

enum {
    WIDTH = 80,
    OPTION_HELP_COLUMN = 26
};

const evr_option evr_help_option = {.name = "help", .letter = 'h', .help = "show this help"};

/* Prints up to the end of the line, starting with the cursor at `indent`. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text && *text != '\n') {
        const int size = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + size > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", size, text);
        text += size;
        text += strspn(text, " ");
    }
    putchar('\n');
}

bool evr_help_next_line(evr_help_line *line)
{
    const char *text = line->rest + strspn(line->rest, "\n");
    const int size = (int)strcspn(text, "\n");
    *line = (evr_help_line){.text = text,
                            .rest = text + size,
                            .size = size,
                            .verbatim = *text == ' ',
                            .follows_verbatim = line->verbatim};
    return size;
}

static void print_description(const char *text)
{
    for (evr_help_line line = {.rest = text}; evr_help_next_line(&line);) {
        if (line.verbatim) {
            printf("%s%.*s\n", line.follows_verbatim ? "" : "\n", line.size, line.text);
        } else {
            putchar('\n');
            print_wrapped(line.text, 0);
        }
    }
}

void evr_help_list_choices(const evr_option *option, evr_buffer *out)
{
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        const char *joint = option->choices[i + 1] ? ", " : " or ";
        evr_buffer_printf(out, "%s%s", i ? joint : "", option->choices[i]);
    }
}

void evr_help_describe_option(const evr_option *option, evr_buffer *out)
{
    evr_buffer_printf(out, "%s%s", option->help, option->choices ? ": " : "");
    evr_help_list_choices(option, out);
    if (option->preset)
        evr_buffer_printf(out, " (default: %s)", option->preset);
}

static void print_option(const evr_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->argument)
        column += printf(option->may_be_bare ? "[=%s]" : " %s", option->argument);
    if (column + 2 > OPTION_HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", OPTION_HELP_COLUMN - column, "");

    evr_buffer help = {0};
    evr_help_describe_option(option, &help);
    print_wrapped(evr_buffer_text(&help), OPTION_HELP_COLUMN);
    evr_buffer_free(&help);
}

void evr_help_command(const evr_command *command)
{
    printf("usage: evr %s %s\n", command->name, command->usage);
    print_description(command->description);
    printf("\nOptions:\n");
    for (const evr_option *option = command->options; option->name; option++)
        print_option(option);
    print_option(&evr_help_option);
    printf("\nExit status:\n");
    for (int status = EVR_EXIT_OK; status <= EVR_EXIT_TROUBLE; status++)
        if (command->exits[status])
            print_wrapped(command->exits[status], printf("  %d  ", status));
    printf("\nExamples:\n");
    for (const evr_example *example = command->examples; example->command; example++) {
        printf("  %s\n      ", example->command);
        print_wrapped(example->purpose, 6);
    }
}

void evr_help_overview(FILE *out, const evr_command *const *commands)
{
    fputs("usage: evr COMMAND [ARGUMENT...]\n\n"
          "evr records what an event-driven program did, and makes it happen again.\n\n"
          "Commands:\n",
          out);
    for (; *commands; commands++)
        fprintf(out, "  %-8s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nTo begin:\n"
          "  evr record -o run.evr -- ./game\n"
          "  evr replay run.evr -- ./game\n\n"
          "\"evr help COMMAND\" describes a command; \"evr --version\" shows the version.\n",
          out);
}
