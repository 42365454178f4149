#include "cli/running/suite.h"

#include "base/quote.h"
#include "cli/messages.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool add_owned(evr_strings *strings, char *text)
{
    /* One place stays spare, and so NULL. */
    if (!text || !EVR_ARRAY_RESERVE(strings, strings->count + 2)) {
        free(text);
        return false;
    }
    strings->items[strings->count++] = text;
    return true;
}

void evr_strings_free(evr_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (evr_strings){0};
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_named_like_a_recording(const char *name)
{
    return evr_path_has_suffix(name, ".evr") || evr_path_is_text(name);
}

static bool add_copy(evr_strings *strings, const char *text)
{
    return add_owned(strings, strdup(text));
}

/* Returns 0 or an errno. */
static int visit(FTS *walk, FTSENT *entry, evr_strings *paths)
{
    const bool is_operand = entry->fts_level == FTS_ROOTLEVEL;
    if (!is_operand && entry->fts_name[0] == '.')
        return fts_set(walk, entry, FTS_SKIP);
    switch (entry->fts_info) {
    case FTS_D:
    case FTS_DC:
    case FTS_DP:
        return 0;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return entry->fts_errno;
    default:
        if (!is_operand && !is_named_like_a_recording(entry->fts_name))
            return 0;
        return add_copy(paths, entry->fts_path) ? 0 : ENOMEM;
    }
}

static bool add_operand(char *operand, evr_strings *paths)
{
    const size_t before = paths->count;
    FTS *walk = fts_open((char *[]){operand, NULL}, FTS_LOGICAL, compare_names);
    if (!walk) {
        evr_tell("%s: %s", operand, strerror(errno));
        return false;
    }
    int failure = 0;
    for (FTSENT *entry; !failure && (entry = fts_read(walk));) {
        failure = visit(walk, entry, paths);
        if (failure)
            evr_tell("%s: %s", entry->fts_path, strerror(failure));
    }
    fts_close(walk);
    if (!failure && paths->count == before)
        evr_tell("%s: there is no recording (.evr or .jsonl) in this folder", operand);
    return !failure && paths->count > before;
}

bool evr_suite_find(const evr_invocation *call, evr_strings *paths)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (!add_operand(call->operands[i], paths))
            return false;
    return true;
}

static bool add_recorded_arguments(const char *path, evr_strings *command, evr_error *error)
{
    evr_recording *recording = evr_recording_open(path, error);
    if (!recording)
        return false;
    evr_bytes rest = evr_recording_run(recording)->origin.command, word;
    evr_command_take_word(&rest, &word); /* the program's own name */
    bool added = true;
    while (added && evr_command_take_word(&rest, &word))
        added = add_owned(command, strndup((const char *)word.data, word.size));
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
        added = !size || add_owned(command, strndup(line, size));
    }
    added = added && feof(list);
    free(line);
    fclose(list);
    return added;
}

static bool add_own_arguments(const evr_replayable *recording, evr_strings *command,
                              evr_error *error)
{
    const char *name = recording->name;
    const char *stem_end = is_named_like_a_recording(name) ? strrchr(name, '.') : strchr(name, 0);
    char list[PATH_MAX + 8];
    snprintf(list, sizeof list, "%.*s.args", (int)(stem_end - name), name);
    if (add_listed_arguments(list, command))
        return true;
    if (errno != ENOENT)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", list, strerror(errno));
    return add_recorded_arguments(recording->path, command, error);
}

bool evr_suite_command(char *const *program, const evr_replayable *recording, evr_strings *command,
                       evr_error *error)
{
    for (; *program; program++)
        if (!add_copy(command, *program))
            return EVR_FAIL_MEMORY(error);
    return !recording || add_own_arguments(recording, command, error);
}
