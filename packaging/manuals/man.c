#include "cli/help.h"
#include "packaging/manuals/manuals.h"

#include <ctype.h>
#include <string.h>

/* Prints up to the end of the line. roff would turn these characters into typographic ones, which
 * could not be pasted into a shell, so they are escaped. */
static void print_text(const char *text)
{
    static const char special[] = "\\-'`\"^~";
    static const char *const spelt[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq", "\\(ha", "\\(ti"};
    for (; *text && *text != '\n'; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(spelt[found - special], stdout);
        else
            putchar(*text);
    }
}

/* roff takes a line that starts with a full stop for a command, unless \& comes first. */
static void print_line(const char *text)
{
    fputs("\\&", stdout);
    print_text(text);
    putchar('\n');
}

static void print_title(const char *command, const char *summary)
{
    printf(".TH EVR%s", *command ? "\\-" : "");
    for (const char *letter = command; *letter; letter++)
        putchar(toupper((unsigned char)*letter));
    printf(" 1 \"\" \"evr " EVR_VERSION "\" \"evr manual\"\n.nh\n.ad l\n.SH NAME\nevr%s%s \\- ",
           *command ? "\\-" : "", command);
    print_text(summary);
    puts("\n.SH SYNOPSIS");
}

static void print_description(const char *text)
{
    evr_help_line line = {.rest = text};
    while (evr_help_next_line(&line)) {
        if (!line.verbatim || !line.follows_verbatim)
            printf("%s.PP\n%s", line.follows_verbatim ? ".EE\n" : "", line.verbatim ? ".EX\n" : "");
        print_line(line.text);
    }
    if (line.follows_verbatim)
        puts(".EE");
}

static void print_option(const evr_option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    print_text(option->name);
    printf("\\fR");
    if (option->argument)
        printf(option->may_be_bare ? "[=\\fI%s\\fR]" : " \\fI%s\\fR", option->argument);
    putchar('\n');
    evr_buffer help = {0};
    evr_help_describe_option(option, &help);
    print_line(evr_buffer_text(&help));
    evr_buffer_free(&help);
}

void print_command_page(const evr_command *command)
{
    print_title(command->name, command->summary);
    printf(".B evr %s\n", command->name);
    print_line(command->usage);
    puts(".SH DESCRIPTION");
    print_description(command->description);
    puts(".SH OPTIONS");
    for (const evr_option *option = command->options; option->name; option++)
        print_option(option);
    print_option(&evr_help_option);
    puts(".SH EXIT STATUS");
    for (int status = EVR_EXIT_OK; status <= EVR_EXIT_TROUBLE; status++) {
        if (command->exits[status]) {
            printf(".TP\n.B %d\n", status);
            print_line(command->exits[status]);
        }
    }
    puts(".SH EXAMPLES");
    for (const evr_example *example = command->examples; example->command; example++) {
        printf(".TP\n\\fB");
        print_text(example->command);
        puts("\\fR");
        print_line(example->purpose);
    }
    puts(".SH SEE ALSO\n.BR evr (1)");
}

static void print_variables(void)
{
    static const char *const variables[][2] = {
        {"EVR_RECORD=FILE", "Record the run. If FILE exists, a numbered name beside it is used."},
        {"EVR_LEAN=1", "Keep only inputs, reads, checks and a digest of each frame."},
        {"EVR_CAPTURE=1", "Also record the outside calls that the program has not marked."},
        {"EVR_KEEP_LAST=TIME", "Keep full detail only of the run's last stretch, such as 5m."},
        {"EVR_MAX_SIZE=SIZE",
         "Stop recording at this size, such as 500M; with EVR_KEEP_LAST, drop the oldest part."},
        {"EVR_RING_SIZE=SIZE", "The size of the buffer between the program and the writer."},
        {"EVR_REPLAY=FILE", "Replay a recording, and exit with the verdict."},
        {"EVR_LOOSE=1", "Leave out swaps, handler calls and the order of reads."},
        {"EVR_ALLOW=GAP,...", "Let the replay pass despite those gaps. With \"effects\", it really "
                              "writes files and uses the network."},
        {"EVR_KEEP_FILES=DIR",
         "Keep the files that the replay writes, in this new or empty folder."},
        {"EVR_IGNORE=TERMS", "Leave out those event types, checks and fields."},
        {"EVR_SPEED=X", "Keep to the recorded pace, where 1 is real time."},
        {"EVR_TAKE_OVER=FRAME", "Go on with live input from this frame, or from the \"end\"."},
        {"EVR_HANG_TIMEOUT=TIME", "How long a replay may make no progress; 0 is for ever."},
        {"EVR_BREAK=ID", "Stop in the debugger at this event, or with \"diverge\" at the "
                         "divergence."}};
    puts(".SH ENVIRONMENT\n"
         "A program that is linked with evr reads these, so it can record and replay without the "
         "command.");
    for (size_t i = 0; i < EVR_COUNT_OF(variables); i++) {
        printf(".TP\n.B %s\n", variables[i][0]);
        print_line(variables[i][1]);
    }
}

void print_overview_page(void)
{
    print_title("", "record, inspect and replay event-driven programs");
    puts(".B evr\nCOMMAND [ARGUMENT...]\n.br\n.B evr help\n[COMMAND]\n.br\n.B evr \\-\\-version\n"
         ".SH DESCRIPTION");
    print_description(
        "evr records what a program that uses its library did, in one SQLite file. A replay runs "
        "the program again, supplies only what came from outside, and compares all the rest.\n"
        "  evr record -o run.evr -- ./game\n"
        "  evr replay run.evr -- ./game\n"
        "Data goes to stdout and diagnostics to stderr. A command line that is found in a "
        "recording is shown, and never run.");
    puts(".SH COMMANDS");
    for (const evr_command *const *command = evr_commands; *command; command++) {
        printf(".TP\n.BR evr\\-%s (1)\n", (*command)->name);
        print_line((*command)->summary);
    }
    print_variables();
    puts(".SH EXIT STATUS\n"
         ".TP\n.B 0\nSuccess; a replay matched.\n"
         ".TP\n.B 1\nThe command worked and the answer is no; a replay diverged, crashed or hung.\n"
         ".TP\n.B 2\nThe command could not do its job; a replay could not be verified.\n"
         ".PP\n.B evr record\nexits as the program did.\n"
         ".SH SEE ALSO\n.BR evr (3),\n.BR sqlite3 (1)");
}
