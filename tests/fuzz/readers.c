#include "tests/fuzz/readers.h"

#include "base/escape.h"
#include "cli/command.h"
#include "cli/input.h"
#include "evr.h"
#include "tests/fixtures/format1/specimen.h"
#include "tests/fuzz/originals.h"
#include "tests/support/clock.h"
#include "tests/support/testing.h"
#include "viewer/viewer.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORDS_MAX = 8,
    OUTPUT_MAX_BYTES = 16 << 20
};

extern const evr_command evr_info_command, evr_dump_command, evr_why_command, evr_stats_command,
    evr_lint_command, evr_diff_command, evr_sql_command, evr_export_command, evr_state_command;

static int replay(const char *path, bool loose)
{
    /* The short timeout is for an awaited post that never comes. The specimen cannot hang. One
     * original dies unseen, perhaps on another thread, which a replay cannot rule out. */
    hold_clock_of_other_threads();
    evr_replay_start(
        path,
        &(evr_replay_options){.loose = loose, .hang_timeout_s = 0.02, .allow = "threads,crash"},
        NULL);
    printf("%016" PRIx64 "\n", specimen_run(NULL));
    const evr_verdict verdict = evr_replay_finish();
    release_clock();
    fputs(verdict.report, verdict.result == EVR_MATCHED ? stdout : stderr);
    return (int)verdict.result;
}

static int replay_strictly(const char *path)
{
    return replay(path, false);
}

static int replay_loosely(const char *path)
{
    return replay(path, true);
}

static void press_all(viewer *model, grid *screen, const char *keys)
{
    for (int64_t now_ns = 0; *keys; keys++, now_ns += 1000000) {
        viewer_type(model, (const char[]){*keys, 0});
        viewer_update(model, now_ns);
        grid_reset(screen, 80, 24);
        screen->ascii = true;
        viewer_draw(model, screen);
    }
}

static int view(const char *path)
{
    evr_recording *recording = evr_input_open(path);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    viewer *model = viewer_create(recording, &(viewer_options){.name = "run.evr"});
    grid screen = {0};
    REQUIRE(model);
    press_all(model, &screen,
              "}}}xXcb]]d]-+Gk[{sSw2l+zjL0\r3t\r4\r1#9\r:3\r/on\rnNfi32>1\rg\033Gi6+jjmvV]");
    evr_buffer text = {0};
    grid_text(&screen, &text);
    fputs(evr_buffer_text(&text), stdout);
    evr_buffer_free(&text);
    grid_free(&screen);
    viewer_destroy(model);
    return evr_input_close(recording, EVR_EXIT_OK);
}

/* In a command's words, @ is the recording and = is a sound one. */
static const struct {
    const evr_command *command;
    const char *words;
    int (*function)(const char *path);
} readers[READERS] = {
    [READER_TEXT] = {&evr_export_command, "export @ --format jsonl", NULL},
    [READER_REPLAY] = {NULL, "replay", replay_strictly},
    [READER_LOOSE_REPLAY] = {NULL, "replay --loose", replay_loosely},
    {NULL, "view", view},
    {&evr_info_command, "info @", NULL},
    {&evr_info_command, "info @ --json", NULL},
    {&evr_dump_command, "dump @ --sites --full", NULL},
    {&evr_dump_command, "dump @ --last 9 --json", NULL},
    {&evr_state_command, "state @ --json", NULL},
    {&evr_state_command, "state @ * --limit 3", NULL},
    {&evr_export_command, "export @ --format csv check=*", NULL},
    {&evr_why_command, "why @ 5", NULL},
    {&evr_why_command, "why @ 16 --json", NULL},
    {&evr_stats_command, "stats @ --histograms", NULL},
    {&evr_stats_command, "stats @ frame=1..6 --json", NULL},
    {&evr_lint_command, "lint @ --budget 1us --storm 2 --loop 2", NULL},
    {&evr_diff_command, "diff = @ --allow threads,crash", NULL},
    {&evr_diff_command, "diff @ = --loose --json --allow threads,crash", NULL},
    {&evr_sql_command, "sql @ SELECT*FROM\"events\"JOIN\"calls\"ON(event=id) --json", NULL},
    {&evr_sql_command, "sql @ SELECT*FROM\"event_Packet\"", NULL},
    {&evr_export_command, "export @ --format ndjson", NULL},
    {&evr_export_command, "export @ --format csv type=Packet", NULL},
    {&evr_export_command, "export @ --format perfetto", NULL},
    {&evr_export_command, "export @ --format dot", NULL},
};

const char *reader_name(unsigned reader)
{
    return readers[reader].words;
}

static const char *sound_recording(void)
{
    static const char *path;
    if (!path)
        part_write(path = scratch_path("sound.evr"), PART_FILE, original(FORM_FULL, PART_FILE));
    return path;
}

static int run_command(unsigned reader, const char *path)
{
    char *line = strdup(readers[reader].words), *file = strdup(path),
         *sound = strdup(sound_recording()), *words[WORDS_MAX + 1] = {0};
    int count = 0;
    for (char *rest = line, *word; (word = strsep(&rest, " "));)
        words[count++] = *word == '@' ? file : *word == '=' ? sound : word;
    const int status = evr_command_run(readers[reader].command, count, words);
    free(line);
    free(file);
    free(sound);
    return status;
}

static bool is_safe_to_show(const char *text)
{
    return !strpbrk(text, "\033\a\b") && evr_utf8_is_valid(evr_text_bytes(text));
}

static bool is_json(const char *text)
{
    while (*text) {
        cJSON *value = cJSON_ParseWithOpts(text, &text, false);
        if (!value)
            return false;
        cJSON_Delete(value);
        text += strspn(text, "\n");
    }
    return true;
}

static const char *broken_promise(const char *words, reading result)
{
    if (result.status < EVR_EXIT_OK || result.status > EVR_EXIT_TROUBLE)
        return "an unknown exit status";
    if (result.status == EVR_EXIT_TROUBLE && !*result.told && !strstr(result.out, "undecided") &&
        !strstr(result.out, "Cannot tell"))
        return "a failure with no message";
    /* CSV holds a program's text as it is. */
    if (!is_safe_to_show(result.told) || (!strstr(words, "csv") && !is_safe_to_show(result.out)))
        return "output that is not safe for a terminal";
    const bool writes_json = strstr(words, "json") || strstr(words, "perfetto");
    if (writes_json && result.status != EVR_EXIT_TROUBLE && !is_json(result.out))
        return "JSON that does not parse";
    return NULL;
}

static ssize_t collect(void *buffer, const char *data, size_t size)
{
    evr_buffer_add(buffer, data, size);
    REQUIRE(((const evr_buffer *)buffer)->size < OUTPUT_MAX_BYTES);
    return (ssize_t)size;
}

static FILE *collect_into(evr_buffer *buffer)
{
    evr_buffer_clear(buffer);
    FILE *stream = fopencookie(buffer, "w", (cookie_io_functions_t){.write = collect});
    REQUIRE(stream);
    return stream;
}

reading read_with(unsigned reader, const char *path)
{
    static evr_buffer out, told;
    FILE *const real_out = stdout, *const real_errors = stderr;
    sound_recording();
    stdout = collect_into(&out);
    stderr = collect_into(&told);
    const int status =
        readers[reader].command ? run_command(reader, path) : readers[reader].function(path);
    fclose(stdout);
    fclose(stderr);
    stdout = real_out;
    stderr = real_errors;
    const reading result = {status, evr_buffer_text(&out), evr_buffer_text(&told)};
    const char *broken = broken_promise(readers[reader].words, result);
    if (broken) {
        fprintf(stderr, "evr %s:\n%.4000s\n%s\n", readers[reader].words, result.out, result.told);
        give_up(__FILE__, __LINE__, broken);
    }
    return result;
}
