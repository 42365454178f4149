/* The lines for checks, reads, failures and digests. */
#include "tools/formats/text/importer.h"

#include "base/hash.h"
#include "tools/formats/text/read_type.h"
#include "types/compose.h"

#include <stdlib.h>

static bool find_check_type(text_importer *im, evr_record *mark)
{
    text_line *line = &im->line;
    const char *name = NULL;
    if (!text_read_name(line, text_take(line->json, "as"), &name))
        return false;
    mark->type = name ? import_find_type(im, &im->declared, evr_hash_text(name))
                      : import_find_type(im, &im->check_types, mark->name);
    if (!mark->type || evr_use_is_event(mark->type->use))
        return TEXT_FAIL(line, "a check's first line needs \"as\", naming a type that a line above "
                               "declares with \"use\":\"check\" or \"use\":\"scalar\"");
    return import_remember(im, &im->check_types, mark->name, mark->type->id);
}

bool import_check(text_importer *im, const char *verb)
{
    text_line *line = &im->line;
    evr_record mark = {.kind = EVR_RECORD_CHECK};
    if (!import_name(im, line->json, verb, EVR_ROLE_CHECK, &mark.name) ||
        !find_check_type(im, &mark))
        return false;
    const evr_layout *layout = mark.type->layout;
    const cJSON *value = layout->leaf_count == 1 ? text_take(line->json, "is") : NULL;
    evr_compose_begin(&im->wire, layout);
    if (!(value ? text_read_leaf(line, layout, layout->leaves, value, &im->wire)
                : text_read_payload(line, layout, text_take(line->json, "with"), &im->wire)))
        return false;
    mark.data = evr_buffer_bytes(&im->wire);
    evr_builder_add(im->builder, &mark);
    return true;
}

/* The widest kind among a read's results. */
static evr_kind guess_number_kind(const cJSON *json)
{
    if (cJSON_IsString(json)) {
        const char *text = json->valuestring;
        return strchr(text, 'n') ? EVR_KIND_F64 : *text == '-' ? EVR_KIND_I64 : EVR_KIND_U64;
    }
    if (!cJSON_IsArray(json))
        return evr_kind_is_number(text_guess_kind(json)) ? text_guess_kind(json) : EVR_KIND_I64;
    evr_kind widest = EVR_KIND_I64;
    const cJSON *item;
    cJSON_ArrayForEach (item, json) {
        const evr_kind kind = guess_number_kind(item);
        widest = kind > widest ? kind : widest;
    }
    return widest;
}

/* Reads the name, the kind of number and the segment. */
static bool read_details(text_importer *im, const char *verb, const cJSON *is, evr_record *read)
{
    text_line *line = &im->line;
    uint64_t segment = im->segment;
    read->read_kind = (evr_read_kind)text_word_find(&text_read_words, verb);
    if (!import_name(im, line->json, verb, EVR_ROLE_READ, &read->name) ||
        !text_take_count(line, line->json, "segment", INT32_MAX, &segment))
        return false;
    read->read.segment = (uint32_t)segment;
    if (!is)
        return TEXT_FAIL(line, "a read needs its result, in \"is\"");

    const uint64_t key = text_read_key(read->read_kind, read->name);
    const cJSON *as = text_take(line->json, "as");
    if (!as) {
        read->read.number = (evr_kind)evr_map_get(&im->read_kinds, key);
        if (!read->read.number)
            read->read.number =
                read->read_kind == EVR_READ_BLOB ? EVR_KIND_I64 : guess_number_kind(is);
        return true;
    }
    read->read.number =
        cJSON_IsString(as) ? text_find_kind(as->valuestring, strlen(as->valuestring)) : 0;
    if (!evr_kind_is_number(read->read.number))
        return TEXT_FAIL(line, "as must be a kind of number, such as \"i32\", \"f64\" or \"bool\"");
    return import_remember(im, &im->read_kinds, key, read->read.number);
}

/* A result, or [result, count], or [result, count, errno]. */
static bool import_run(text_importer *im, const cJSON *run, evr_record read)
{
    const text_line *line = &im->line;
    const cJSON *result = run, *count = NULL, *error = NULL;
    if (cJSON_IsArray(run)) {
        result = run->child;
        count = result ? result->next : NULL;
        error = count ? count->next : NULL;
        if (!count || (error && error->next))
            return TEXT_FAIL(line, "a run of reads is [result,count] or [result,count,errno]");
    }
    uint64_t error_bits = 0;
    read.read.count = 1;
    if (!text_read_number(line, result, "a result", read.read.number, NULL, &read.read.bits) ||
        !text_read_number(line, count, "a count", EVR_KIND_U64, NULL, &read.read.count) ||
        !text_read_number(line, error, "errno", EVR_KIND_U32, NULL, &error_bits))
        return false;
    if (!read.read.count || read.read.count >= TEXT_WHOLE_LIMIT || error_bits > INT32_MAX)
        return TEXT_FAIL(line, "a run's count must be from 1 to 2^53, and its errno below 2^31");
    read.read.error = (int32_t)error_bits;
    evr_builder_add(im->builder, &read);
    return true;
}

bool import_reads(text_importer *im, const char *verb)
{
    text_line *line = &im->line;
    const cJSON *is = text_take(line->json, "is");
    evr_record read = {.kind = EVR_RECORD_READ};
    if (!read_details(im, verb, is, &read) ||
        !text_read_number(line, text_take(line->json, "idle"), "idle", read.read.number, NULL,
                          &read.read.idle))
        return false;
    if (!cJSON_IsArray(is))
        return import_run(im, is, read);
    const cJSON *run;
    cJSON_ArrayForEach (run, is)
        if (!import_run(im, run, read))
            return false;
    return true;
}

bool import_blob(text_importer *im, const char *verb)
{
    text_line *line = &im->line;
    const cJSON *is = text_take(line->json, "is");
    evr_record read = {.kind = EVR_RECORD_READ};
    evr_bytes data = {0};
    if (!read_details(im, verb, is, &read) || !text_read_bytes(line, is, "is", &data))
        return false;
    if (data.size > EVR_PAYLOAD_MAX)
        return TEXT_FAIL(line, "a blob can be at most %u bytes", EVR_PAYLOAD_MAX);
    uint64_t result = data.size, error = 0;
    if (!text_read_number(line, text_take(line->json, "result"), "result", EVR_KIND_I64, NULL,
                          &result) ||
        !text_take_count(line, line->json, "errno", INT32_MAX, &error))
        return false;
    read.data = data;
    read.read.bits = result;
    read.read.error = (int32_t)error;
    evr_builder_add(im->builder, &read);
    return true;
}

bool import_failure(text_importer *im, const char *verb)
{
#define STATUS_NAME(constant, message) #constant,
    static const char *const names[] = {EVR_STATUS_TABLE_(STATUS_NAME)};
    cJSON *json = im->line.json;
    evr_record mark = {.kind = EVR_RECORD_FAILURE};
    int status = EVR_OK;
    if (!text_take_word(&im->line, json, verb, &(text_words){names, EVR_COUNT_OF(names)},
                        &status) ||
        !import_name(im, json, "of_check", EVR_ROLE_CHECK, &mark.name) ||
        !import_name(im, json, "of_read", EVR_ROLE_READ, &mark.name))
        return false;
    mark.failure = (evr_status)status;
    evr_builder_add(im->builder, &mark);
    return true;
}

static bool read_digest(const cJSON *json, uint64_t *digest)
{
    const char *text = json && cJSON_IsString(json) ? json->valuestring : "";
    *digest = strtoull(text, NULL, 16);
    return strlen(text) == 16 && strspn(text, "0123456789abcdefABCDEF") == 16;
}

bool import_digests(text_importer *im, const char *verb)
{
    text_line *line = &im->line;
    const cJSON *pair = text_take(line->json, verb);
    evr_digests digests;
    if (!im->lean)
        return TEXT_FAIL(line, "digests belong in a file whose first line has \"lean\":true");
    if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2 ||
        !read_digest(pair->child, &digests.events) ||
        !read_digest(pair->child->next, &digests.calls))
        return TEXT_FAIL(line, "digests must be two strings of 16 hex digits");
    evr_builder_digests(im->builder, digests, 0);
    return true;
}
