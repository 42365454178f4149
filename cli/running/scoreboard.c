#include "cli/running/scoreboard.h"

#include "base/escape.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/running/excerpt.h"
#include "cli/running/junit.h"
#include "platform/ticks.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/finding_json.h"

void evr_scoreboard_begin(evr_scoreboard *board, bool as_json)
{
    *board = (evr_scoreboard){.started_ns = evr_monotonic_ns()};
    if (!as_json)
        return;
    board->json = EVR_JSON_REPORT(stdout);
    evr_json_object(&board->json, NULL);
    evr_json_array(&board->json, "tests");
}

void evr_scoreboard_free(evr_scoreboard *board)
{
    evr_buffer_free(&board->junit_cases);
}

static void print_result(const evr_test_result *result)
{
    static const char *const labels[] = {"pass ", "FAIL ", "ERROR"};
    const evr_verdict *verdict = &result->finding.verdict;
    evr_buffer text = {0};
    evr_buffer_printf(&text, "%s ", labels[verdict->result]);
    evr_escape_text(&text, result->path);
    if (verdict->result == EVR_MATCHED) {
        evr_say_counted_after(&text, "  ", verdict->counts.frames, "frame");
        if (result->finding.kind == EVR_FOUND_SURVIVAL)
            evr_buffer_add_text(&text, ", survived the recorded crash");
        evr_buffer_add_text(&text, ", ");
        evr_say_duration(&text, (int64_t)result->duration_ns);
    } else {
        evr_buffer_add_text(&text, "\n");
        evr_add_lines(&text, "      ", evr_text_bytes(verdict->report));
        if (result->output.size)
            evr_buffer_add_text(&text, "      the program's last output:\n");
        evr_add_lines(&text, "      | ", evr_buffer_bytes(&result->output));
    }
    puts(evr_buffer_text(&text));
    evr_buffer_free(&text);
}

static void write_result(evr_json *json, const evr_test_result *result)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "recording", result->path);
    evr_finding_write_json(&result->finding, json);
    evr_json_uint(json, "duration_ns", result->duration_ns);
    if (result->output.size)
        evr_json_text(json, "output", evr_buffer_bytes(&result->output));
    evr_json_end(json);
}

void evr_scoreboard_add(evr_scoreboard *board, const evr_test_result *result)
{
    board->counts[result->finding.verdict.result]++;
    evr_junit_add_case(&board->junit_cases, result);
    evr_progress_clear();
    if (board->json.out)
        write_result(&board->json, result);
    else
        print_result(result);
    fflush(stdout);
}

static void print_summary(const size_t *counts, uint64_t duration_ns)
{
    evr_buffer line = {0};
    evr_buffer_printf(&line, "%zu passed, %zu failed", counts[EVR_MATCHED], counts[EVR_DIVERGED]);
    if (counts[EVR_CANNOT_VERIFY])
        evr_buffer_printf(&line, ", %zu could not be verified", counts[EVR_CANNOT_VERIFY]);
    evr_buffer_add_text(&line, " in ");
    evr_say_duration(&line, (int64_t)duration_ns);
    puts(evr_buffer_text(&line));
    evr_buffer_free(&line);
}

static void write_summary(evr_json *json, const size_t *counts, uint64_t duration_ns)
{
    evr_json_end(json);
    for (evr_result result = EVR_MATCHED; result <= EVR_CANNOT_VERIFY; result++)
        evr_json_uint(json, evr_result_word(result), counts[result]);
    evr_json_uint(json, "duration_ns", duration_ns);
    evr_json_end(json);
}

int evr_scoreboard_end(evr_scoreboard *board, FILE *junit)
{
    const uint64_t duration_ns = evr_monotonic_ns() - board->started_ns;
    evr_progress_clear();
    if (board->json.out)
        write_summary(&board->json, board->counts, duration_ns);
    else
        print_summary(board->counts, duration_ns);
    if (junit && board->junit_cases.failed)
        return evr_trouble("out of memory");
    if (junit)
        evr_junit_write(junit, board, duration_ns);
    if (board->counts[EVR_CANNOT_VERIFY])
        return EVR_EXIT_TROUBLE;
    return board->counts[EVR_DIVERGED] ? EVR_EXIT_FAILED : EVR_EXIT_OK;
}
