#include "tools/formats/text/run_lines.h"

#include "base/escape.h"
#include "store/resume.h"
#include "tools/formats/text/read_value.h"
#include "tools/formats/text/words.h"
#include "tools/formats/text/write_value.h"

#include <inttypes.h>
#include <signal.h>

enum {
    NS_PER_MS = 1000000,
    FUNCTIONS_MAX = 8
};

void text_write_header(evr_json *json, const evr_run *run)
{
    evr_json_uint(json, "evr", run->setup.format);
    if (run->setup.lean)
        evr_json_bool(json, "lean", true);
    if (run->setup.captured)
        evr_json_bool(json, "captured", true);
    if (evr_ending_is_crash_elsewhere(run->ending)) {
        text_write_name(json, "build", run->setup.build_id);
        evr_json_int(json, "lasted_ms", (run->duration_ns + NS_PER_MS - 1) / NS_PER_MS);
    }
}

bool text_read_header(text_line *line, text_header *header)
{
    uint64_t format = 0, lasted_ms = 0;
    const char *build_id = "";
    if (!text_take_count(line, line->json, "evr", UINT32_MAX, &format))
        return false;
    if (!format || format > TEXT_FORMAT)
        return TEXT_FAIL(
            line, "text format %" PRIu64 " needs another evr; this one reads formats 1 to %d",
            format, TEXT_FORMAT);
    if (!text_take_flag(line, line->json, "lean", &header->lean) ||
        !text_take_flag(line, line->json, "captured", &header->captured) ||
        !text_take_count(line, line->json, "lasted_ms", INT64_C(1) << 38, &lasted_ms) ||
        !text_read_name(line, text_take(line->json, "build"), &build_id))
        return false;
    if (header->captured && format < 2)
        return TEXT_FAIL(line, "a captured run needs text format 2");
    header->format = (uint32_t)format;
    header->duration_ns = (int64_t)lasted_ms * NS_PER_MS;
    snprintf(header->build_id, sizeof header->build_id, "%s", build_id);
    return text_all_taken(line, line->json);
}

static bool has_awaited_type(evr_recording *recording)
{
    for (evr_type_id id = 0; id < evr_recording_run(recording)->types; id++) {
        const evr_type_info *type = evr_recording_type(recording, id + 1);
        if (type && type->use == EVR_TYPE_OF_AWAITED)
            return true;
    }
    return false;
}

/* Only those that a replay will heed, so that two runs which did the same give the same text. */
static uint32_t flags_to_write(evr_recording *recording, text_threads threads)
{
    const evr_run *run = evr_recording_run(recording);
    const evr_ending ending = run->ending;
    const bool thread_is_unknown =
        evr_ending_is_crash_elsewhere(ending) && !(ending.flags & EVR_ENDED_ON_OTHER_THREAD);
    const bool counts_posts = !evr_ending_is_crash(ending) && !evr_ending_is_from_outside(ending) &&
                              has_awaited_type(recording);
    const bool allows_late_work = threads.has_lines && !evr_ending_is_crash(ending);
    uint32_t flags = ending.flags;
    if (!evr_ending_is_hang(ending))
        flags &= ~(uint32_t)EVR_ENDED_STALLED;
    if (!thread_is_unknown && !counts_posts && !allows_late_work)
        flags &= ~(uint32_t)EVR_ENDED_WITH_THREADS;
    if (threads.is_left_out)
        flags |= EVR_UNRECORDED_THREAD;
    return flags & ~(uint32_t)EVR_ENDED_ON_LOGIC_THREAD;
}

/* Only the functions, which stay as they are when lines move. A hang's would differ each time. */
static void write_stack(evr_json *json, evr_recording *recording)
{
    evr_buffer stack = {0};
    evr_stack_frame frame;
    size_t count = 0;
    if (evr_ending_is_crash(evr_recording_run(recording)->ending))
        evr_recording_stack(recording, &stack);
    for (const char *rest = evr_buffer_text(&stack);
         count < FUNCTIONS_MAX && evr_stack_next(&rest, &frame);) {
        if (frame.kind != EVR_STACK_OWN || !*frame.function ||
            !evr_utf8_is_valid(evr_text_bytes(frame.function)))
            continue;
        if (!count++)
            evr_json_array(json, "stack");
        evr_json_string(json, NULL, frame.function);
    }
    if (count)
        evr_json_end(json);
    evr_buffer_free(&stack);
}

void text_write_ending(evr_json *json, evr_recording *recording, text_threads threads)
{
    const evr_run *run = evr_recording_run(recording);
    const evr_ending ending = run->ending;
    text_write_name(json, "end", text_end_words.items[ending.kind]);
    const char *signal_name = sigabbrev_np(ending.code);
    if (ending.kind == EVR_END_EXIT)
        evr_json_int(json, "status", ending.code);
    else if (ending.kind == EVR_END_SIGNAL && signal_name)
        evr_json_raw(json, "signal", "\"SIG%s\"", signal_name);
    else if (ending.kind == EVR_END_SIGNAL)
        evr_json_int(json, "signal", ending.code);
    if (run->truncation != EVR_NOT_TRUNCATED)
        text_write_name(json, "cut", text_truncation_words.items[run->truncation]);
    text_write_count(json, "wrapper_status", ending.wrapper_status, 0);
    text_write_count(json, "posts_left", ending.posts_left, 0);
    write_stack(json, recording);

    const uint32_t flags = run->setup.format >= 2 ? flags_to_write(recording, threads) : 0;
    if (!flags)
        return;
    evr_json_array(json, "flags");
    for (size_t bit = 0; bit < text_flag_words.count; bit++)
        if (flags >> bit & 1)
            evr_json_string(json, NULL, text_flag_words.items[bit]);
    evr_json_end(json);
}

static bool read_signal(const text_line *line, const cJSON *json, uint64_t *code)
{
    if (!cJSON_IsString(json))
        return text_read_number(line, json, "signal", EVR_KIND_U8, NULL, code);
    for (*code = 1; *code < NSIG; ++*code) {
        const char *name = sigabbrev_np((int)*code);
        if (name && strncmp(json->valuestring, "SIG", 3) == 0 &&
            strcmp(json->valuestring + 3, name) == 0)
            return true;
    }
    return TEXT_FAIL(line, "there is no signal \"%s\"", json->valuestring);
}

static bool read_flags(const text_line *line, const cJSON *list, uint32_t *flags)
{
    const cJSON *word;
    if (list && !cJSON_IsArray(list))
        return TEXT_FAIL(line, "flags must be an array of words");
    cJSON_ArrayForEach (word, list) {
        const int bit =
            cJSON_IsString(word) ? text_word_find(&text_flag_words, word->valuestring) : -1;
        if (bit < 0)
            return TEXT_FAIL(line, "there is no flag \"%s\"",
                             cJSON_IsString(word) ? word->valuestring : "");
        *flags |= 1u << bit;
    }
    return true;
}

bool text_read_stack(const text_line *line, evr_builder *builder)
{
    const cJSON *list = text_take(line->json, "stack"), *name;
    if (!list)
        return true;
    bool is_valid = cJSON_IsArray(list) && cJSON_GetArraySize(list) <= FUNCTIONS_MAX;
    evr_buffer stack = {0};
    cJSON_ArrayForEach (name, list) {
        evr_stack_frame frame = {.kind = EVR_STACK_OWN};
        is_valid &= cJSON_IsString(name) && *name->valuestring;
        snprintf(frame.function, sizeof frame.function, "%s", is_valid ? name->valuestring : "");
        evr_stack_add(&stack, &frame);
    }
    evr_builder_set_stack(builder, evr_buffer_text(&stack));
    evr_buffer_free(&stack);
    return is_valid ||
           TEXT_FAIL(line, "stack must be an array of at most %d functions' names", FUNCTIONS_MAX);
}

bool text_read_ending(const text_line *line, evr_ending *ending, evr_truncation *truncation)
{
    int kind = EVR_END_NONE, reason = EVR_NOT_TRUNCATED;
    uint64_t code = 0, wrapper_status = 0, posts_left = 0;
    uint32_t flags = 0;
    if (!text_take_word(line, line->json, "end", &text_end_words, &kind) ||
        !text_take_word(line, line->json, "cut", &text_truncation_words, &reason) ||
        !text_take_count(line, line->json, "wrapper_status", UINT8_MAX, &wrapper_status) ||
        !text_take_count(line, line->json, "posts_left", UINT32_MAX, &posts_left) ||
        !read_flags(line, text_take(line->json, "flags"), &flags))
        return false;
    if (kind == EVR_END_EXIT && !text_read_number(line, text_take(line->json, "status"), "status",
                                                  EVR_KIND_I32, NULL, &code))
        return false;
    if (kind == EVR_END_SIGNAL && !read_signal(line, text_take(line->json, "signal"), &code))
        return false;
    if (kind == EVR_END_SIGNAL && !code)
        return TEXT_FAIL(line, "say which signal, as in \"signal\":\"SIGSEGV\"");
    *ending = (evr_ending){(evr_end_kind)kind, (int32_t)code, flags, (uint32_t)posts_left,
                           (uint32_t)wrapper_status};
    *truncation = (evr_truncation)reason;
    return text_all_taken(line, line->json);
}
