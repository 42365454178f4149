#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: breakout [OPTION...]\n"
    "  --headless   draw nothing and never sleep\n"
    "  --bot        play by itself\n"
    "  --frames N   stop after N frames; a replay stops where its recording did\n"
    "  --log        print \"frame N state HASH\" after each frame\n"
    "  --bug NAME   make a mistake: score, physics, crash or random\n";

_Noreturn static void refuse(const char *expected, const char *found)
{
    fprintf(stderr, "breakout: expected %s, not \"%s\"\n%s", expected, found, usage);
    exit(2);
}

static long parse_frames(const char *text)
{
    char *end;
    const long frames = strtol(text, &end, 10);
    if (*end || frames < 1)
        refuse("a number of frames above 0", text);
    return frames;
}

static bug parse_bug(const char *text)
{
    static const char *const names[] = {[BUG_SCORE] = "score",
                                        [BUG_PHYSICS] = "physics",
                                        [BUG_CRASH] = "crash",
                                        [BUG_RANDOM] = "random"};
    for (bug named = BUG_SCORE; named <= BUG_RANDOM; named++)
        if (strcmp(text, names[named]) == 0)
            return named;
    refuse("the name of a bug", text);
}

options options_parse(int count, char **arguments)
{
    static const struct option known[] = {{"headless", no_argument, NULL, 'H'},
                                          {"bot", no_argument, NULL, 'b'},
                                          {"frames", required_argument, NULL, 'f'},
                                          {"log", no_argument, NULL, 'l'},
                                          {"bug", required_argument, NULL, 'B'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    options chosen = {0};
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        chosen.headless |= option == 'H';
        chosen.bot |= option == 'b';
        chosen.log |= option == 'l';
        if (option == 'f')
            chosen.frames = parse_frames(optarg);
        if (option == 'B')
            chosen.bug = parse_bug(optarg);
        if (option == 'h' || option == '?') {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? 0 : 2);
        }
    }
    if (optind < count)
        refuse("an option", arguments[optind]);
    return chosen;
}
