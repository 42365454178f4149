#include "tools/testing/test_case.h"

#include "base/quote.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool evr_strings_add(evr_strings *strings, const char *text, size_t size)
{
    /* New room is zeroed, so the spare item is the NULL that ends the list. */
    char *copy = EVR_ARRAY_RESERVE(strings, strings->count + 2) ? strndup(text, size) : NULL;
    if (copy)
        strings->items[strings->count++] = copy;
    return copy;
}

void evr_strings_free(evr_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (evr_strings){0};
}

static bool add_recorded_arguments(const char *path, evr_strings *command, evr_error *error)
{
    evr_recording *recording = evr_recording_open(path, error);
    if (!recording)
        return false;
    evr_bytes rest = evr_recording_run(recording)->setup.command, word;
    evr_command_take_word(&rest, &word); /* the program's own name */
    bool added = true;
    while (added && evr_command_take_word(&rest, &word))
        added = evr_strings_add(command, (const char *)word.data, word.size);
    evr_recording_close(recording);
    return added || EVR_FAIL_MEMORY(error);
}

/* Sets errno on failure. */
static bool add_listed_arguments(const char *path, evr_strings *command)
{
    FILE *list = fopen(path, "re");
    if (!list)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool added = true;
    while (added && getline(&line, &capacity, list) >= 0) {
        const size_t size = strcspn(line, "\r\n");
        added = !size || evr_strings_add(command, line, size);
    }
    added = added && feof(list);
    free(line);
    fclose(list);
    return added;
}

/* NAME.args, with its suffix in whichever case exists. Each bit of `capitals` is one letter's. */
static void find_list(char *list, size_t size, const char *name, int stem_length)
{
    for (unsigned capitals = 0; capitals < 16; capitals++) {
        snprintf(list, size, "%.*s.%c%c%c%c", stem_length, name, "aA"[capitals & 1],
                 "rR"[capitals >> 1 & 1], "gG"[capitals >> 2 & 1], "sS"[capitals >> 3]);
        if (access(list, F_OK) == 0 || errno != ENOENT)
            return;
    }
}

static bool add_own_arguments(const evr_replayable *recording, evr_strings *command,
                              evr_error *error)
{
    const char *name = recording->name;
    const char *stem_end = evr_path_is_recording(name) ? strrchr(name, '.') : strchr(name, 0);
    char list[PATH_MAX + 8];
    find_list(list, sizeof list, name, (int)(stem_end - name));
    if (add_listed_arguments(list, command))
        return true;
    if (errno != ENOENT)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", list, strerror(errno));
    return add_recorded_arguments(recording->path, command, error);
}

static bool build_command(evr_test_case *test, evr_error *error)
{
    for (char *const *word = test->options->program; word && *word; word++)
        if (!evr_strings_add(&test->command, *word, strlen(*word)))
            return EVR_FAIL_MEMORY(error);
    return !test->options->own_arguments ||
           add_own_arguments(&test->recording, &test->command, error);
}

bool evr_test_case_open(evr_test_case *test, const evr_test_options *options, const char *path,
                        evr_error *error)
{
    *test = (evr_test_case){.options = options};
    if (evr_replayable_open(&test->recording, path, error) && build_command(test, error))
        return true;
    evr_test_case_close(test);
    return false;
}

void evr_test_case_close(evr_test_case *test)
{
    evr_replayable_close(&test->recording);
    evr_strings_free(&test->command);
}

evr_launch_options evr_test_case_launch_options(const evr_test_case *test)
{
    return (evr_launch_options){.program = test->command.items,
                                .replay_path = test->recording.path,
                                .shown_path = test->recording.name,
                                .ignore = test->options->ignore,
                                .request = {.mode = EVR_MODE_REPLAY,
                                            .loose = test->options->loose,
                                            .allowed = test->options->allowed,
                                            .hang_timeout_s = test->options->hang_timeout_s}};
}
