/* The frame of a text file: its header, type declarations, frames, depths and end. */
#include "tools/formats/text/text.h"

#include "base/hash.h"
#include "tools/formats/text/importer.h"
#include "tools/formats/text/read_type.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    UNLISTED_FRAMES_MAX = 1000000
};

bool import_is_built(const text_importer *im)
{
    const evr_error *cause = evr_builder_error(im->builder);
    return !cause || TEXT_FAIL(&im->line, "%s", cause->message);
}

bool import_remember(const text_importer *im, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || EVR_FAIL_MEMORY(im->line.error);
}

bool import_name(text_importer *im, cJSON *object, const char *key, evr_name_role role,
                 evr_name_id *id)
{
    const char *name = NULL;
    if (!text_read_name(&im->line, text_take(object, key), &name))
        return false;
    if (name)
        *id = evr_builder_name(im->builder, role, name);
    return import_is_built(im);
}

evr_type_info *import_layout(text_importer *im, evr_layout *layout, evr_type_use use,
                             uint64_t categories)
{
    if (!layout)
        return NULL;
    evr_type_info *type = evr_builder_type(im->builder, layout, use, categories);
    evr_layout_destroy(layout);
    return import_is_built(im) ? type : NULL;
}

evr_type_info *import_find_type(const text_importer *im, const evr_map *map, uint64_t key)
{
    return evr_builder_find_type(im->builder, (evr_type_id)evr_map_get(map, key));
}

static bool import_type(text_importer *im, const char *verb)
{
    text_line *line = &im->line;
    const char *name = "";
    int use = EVR_TYPE_OF_EVENT;
    bool partial = false;
    uint64_t categories = 0;
    if (!text_read_name(line, text_take(line->json, verb), &name) ||
        !text_take_word(line, line->json, "use", &text_use_words, &use) ||
        !text_take_flag(line, line->json, "partial", &partial) ||
        !text_take_count(line, line->json, "categories", UINT64_MAX, &categories))
        return false;
    char copy[EVR_NAME_MAX + 1];
    snprintf(copy, sizeof copy, "%s", name);
    evr_layout *layout = text_read_layout(line, copy, partial, text_take(line->json, "fields"));
    const evr_type_info *type = import_layout(im, layout, (evr_type_use)use, categories);
    return type && import_remember(im, &im->declared, evr_hash_text(copy), type->id);
}

typedef struct verb {
    const char *key;
    bool (*import)(text_importer *im, const char *key);
    bool in_scenarios;
} verb;

static const verb verbs[] = {
    {"input", import_event, true},      {"publish", import_event, false},
    {"enqueue", import_event, false},   {"timer", import_event, false},
    {"swap", import_swap, false},       {"deliver", import_deliver, false},
    {"then", import_calls, false},      {"cancel", import_cancel, false},
    {"check", import_check, false},     {"value", import_reads, true},
    {"poll", import_reads, true},       {"clock", import_reads, true},
    {"budget", import_reads, false},    {"blob", import_blob, true},
    {"failure", import_failure, false}, {"digests", import_digests, false},
    {"type", import_type, true},
};

static const verb *find_verb(const cJSON *json)
{
    for (size_t i = 0; i < EVR_COUNT_OF(verbs); i++)
        if (cJSON_GetObjectItemCaseSensitive(json, verbs[i].key))
            return &verbs[i];
    return NULL;
}

/* Ends whatever the line is not inside. A "then" line goes on with the delivery at its depth. */
static bool move_to_depth(text_importer *im, const verb *found)
{
    if (im->is_scenario || (found && found->import == import_type))
        return true;
    uint64_t depth = 0;
    if (!text_take_count(&im->line, im->line.json, "depth", UINT32_MAX, &depth))
        return false;
    const bool continues = found && found->import == import_calls;
    if (depth + continues > im->scopes.count)
        return TEXT_FAIL(&im->line, "depth is %" PRIu64 ", but no swap or delivery is open there",
                         depth);
    import_close_scopes(im, depth + continues);
    return true;
}

static bool move_to_frame(text_importer *im)
{
    static const char *const endings[] = {"evr_frame", "dispatch"};
    text_line *line = &im->line;
    uint64_t frame = im->frame;
    int by_dispatch = false;
    if (!text_take_count(line, line->json, "frame", UINT32_MAX, &frame) ||
        !text_take_word(line, line->json, "after", &(text_words){endings, 2}, &by_dispatch))
        return false;
    if (frame < im->frame)
        return TEXT_FAIL(line, "frame %" PRIu64 " comes after frame %" PRIu64 "; put them in order",
                         frame, im->frame);
    if (frame == im->frame)
        return true;
    im->unlisted_frames += frame - im->frame - 1;
    if (im->unlisted_frames > UNLISTED_FRAMES_MAX)
        return TEXT_FAIL(line, "a file can skip at most %d frames in all", UNLISTED_FRAMES_MAX);
    if (im->is_scenario)
        import_close_scopes(im, 0);
    for (; im->frame < frame; im->frame++)
        evr_builder_add(im->builder,
                        &(evr_record){.kind = EVR_RECORD_FRAME, .totals.by_dispatch = by_dispatch});
    im->segment = 0;
    evr_map_clear(&im->ordinals);
    return true;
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

static bool read_end(const text_line *line, evr_ending *ending, evr_cut *cut)
{
    int kind = EVR_END_NONE, reason = EVR_CUT_NONE;
    uint64_t code = 0;
    if (!text_take_word(line, line->json, "end", &text_end_words, &kind) ||
        !text_take_word(line, line->json, "cut", &text_cut_words, &reason))
        return false;
    if (kind == EVR_END_EXIT && !text_read_number(line, text_take(line->json, "status"), "status",
                                                  EVR_KIND_I32, NULL, &code))
        return false;
    if (kind == EVR_END_SIGNAL && !read_signal(line, text_take(line->json, "signal"), &code))
        return false;
    if (kind == EVR_END_SIGNAL && !code)
        return TEXT_FAIL(line, "say which signal, as in \"signal\":\"SIGSEGV\"");
    *ending = (evr_ending){(evr_end_kind)kind, (int32_t)code};
    *cut = (evr_cut)reason;
    return text_all_taken(line, line->json);
}

static bool import_line(text_importer *im, bool is_end)
{
    text_line *line = &im->line;
    const verb *found = is_end ? NULL : find_verb(line->json);
    if (im->is_scenario && (is_end || (found && !found->in_scenarios)))
        return TEXT_FAIL(line,
                         "\"%s\" belongs in a whole recording, whose first line is {\"evr\":%d}; "
                         "a scenario holds only inputs and reads",
                         found ? found->key : "end", TEXT_FORMAT);
    if (!is_end && !found && !cJSON_GetObjectItemCaseSensitive(line->json, "frame"))
        return TEXT_FAIL(line, "the line says nothing that evr knows; an input looks like "
                               "{\"frame\":10,\"input\":\"Key\",\"with\":{\"code\":32}}");
    return move_to_depth(im, found) && move_to_frame(im) &&
           (!found || found->import(im, found->key)) &&
           (is_end || text_all_taken(line, line->json)) && import_is_built(im);
}

static bool import_lines(text_importer *im, evr_ending *ending, evr_cut *cut)
{
    text_line *line = &im->line;
    uint64_t last_number = 1;
    while (line->json) {
        const bool is_end = cJSON_GetObjectItemCaseSensitive(line->json, "end");
        last_number = line->number;
        if (!import_line(im, is_end) || (is_end && !read_end(line, ending, cut)) ||
            !text_line_next(line))
            return false;
        if (is_end)
            return !line->json || TEXT_FAIL(line, "nothing may follow the \"end\" line");
    }
    line->number = last_number;
    if (!im->is_scenario)
        return TEXT_FAIL(line, "the file stops with no \"end\" line, so it has been cut short; "
                               "restore it, or export it again");
    /* The last frame that a scenario names is part of it. */
    import_close_scopes(im, 0);
    evr_builder_add(im->builder, &(evr_record){.kind = EVR_RECORD_FRAME});
    return import_is_built(im);
}

static bool read_header(text_importer *im)
{
    text_line *line = &im->line;
    if (!text_line_next(line))
        return false;
    if (!line->json)
        return EVR_FAIL(line->error, EVR_ERROR_FORMAT, "%s: the file is empty", line->file);
    im->is_scenario = !cJSON_GetObjectItemCaseSensitive(line->json, "evr");
    if (im->is_scenario)
        return true;
    uint64_t format = 0;
    if (!text_take_count(line, line->json, "evr", UINT32_MAX, &format))
        return false;
    if (format != TEXT_FORMAT)
        return TEXT_FAIL(line,
                         "text format %" PRIu64 " needs another evr; this one reads format %d",
                         format, TEXT_FORMAT);
    return text_take_flag(line, line->json, "lean", &im->lean) &&
           text_all_taken(line, line->json) && text_line_next(line);
}

static bool build(text_importer *im, const char *path)
{
    const evr_origin origin = {.directory = "", .build_id = "", .lean = im->lean, .untimed = true};
    im->builder = evr_builder_create(path, &origin, im->line.error);
    if (!im->builder)
        return false;
    evr_ending ending = {0};
    evr_cut cut = EVR_CUT_NONE;
    const bool read = import_lines(im, &ending, &cut);
    /* Finishing even a failed one leaves a single file to remove. */
    const bool finished =
        evr_builder_finish(im->builder, ending, cut, read ? im->line.error : NULL);
    if (!read || !finished)
        unlink(path);
    return read && finished;
}

bool evr_text_import_stream(FILE *in, const char *name, const char *recording_path,
                            evr_error *error)
{
    text_importer im = {.line = {.in = in, .file = name, .error = error}};
    const bool imported = read_header(&im) && build(&im, recording_path);

    free(im.scopes.items);
    evr_map *maps[] = {&im.ordinals, &im.declared, &im.check_types, &im.read_kinds};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    evr_buffer_free(&im.wire);
    text_waiting_free(&im.waiting);
    text_line_free(&im.line);
    return imported;
}

bool evr_text_import(const char *text_path, const char *recording_path, evr_error *error)
{
    FILE *in = fopen(text_path, "re");
    if (!in)
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", text_path, strerror(errno));
    const bool imported = evr_text_import_stream(in, text_path, recording_path, error);
    fclose(in);
    return imported;
}
