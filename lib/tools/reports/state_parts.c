#include "tools/reports/state_parts.h"

#include "base/escape.h"
#include "tools/formats/record_json.h"
#include "types/print.h"

#include <inttypes.h>

void evr_json_part(evr_json *json, const char *key, const evr_part *part)
{
    const evr_leaf *leaf = evr_part_leaf(part);
    uint64_t bits;
    if (!part->layout) {
        evr_json_null(json, key);
    } else if (evr_part_number(part, &bits) && evr_enum_name(leaf, bits)) {
        evr_json_string(json, key, evr_enum_name(leaf, bits));
    } else if (evr_part_number(part, &bits)) {
        evr_json_number(json, key, leaf->kind, bits);
    } else if (leaf) {
        evr_json_leaf(json, key, part->layout, leaf, part->wire, &evr_report_spelling);
    } else {
        evr_json_object(json, key);
        for (uint32_t i = part->first; i < part->end; i++) {
            const evr_leaf *member = &part->layout->leaves[i];
            const char *name = member->name + part->named;
            if (evr_json_has_leaf(part->layout, member, part->wire, &evr_report_spelling))
                evr_json_leaf(json, name + (*name == '.'), part->layout, member, part->wire,
                              &evr_report_spelling);
        }
        evr_json_end(json);
    }
}

void evr_json_field_members(evr_json *json, evr_recording *recording, evr_state_key key,
                            const char *path)
{
    const evr_name_id name = evr_state_key_name(key);
    evr_buffer full = {0};
    evr_add_field_name(&full, recording, key, path);
    evr_json_string(json, "field", evr_buffer_text(&full));
    if (full.failed)
        evr_recording_lacks_memory(recording);
    evr_buffer_free(&full);
    evr_json_name(json, "name", recording, name);
    evr_json_string(json, "path", path);
    evr_json_string(json, "kind",
                    evr_recording_name_role(recording, name) == EVR_ROLE_READ ? "read" : "check");
    evr_json_string(json, "thread",
                    evr_state_key_is_aside(key)
                        ? evr_recording_name(recording, evr_state_key_thread(key))
                        : NULL);
}

void evr_say_field(evr_buffer *out, evr_recording *recording, evr_state_key key, const char *path)
{
    evr_buffer full = {0};
    evr_add_field_name(&full, recording, key, path);
    evr_escape(out, evr_buffer_bytes(&full));
    evr_say_key_thread(out, recording, key);
    out->failed |= full.failed;
    evr_buffer_free(&full);
}

bool evr_refuse_field(evr_recording *recording, const char *field, uint64_t frame, evr_error *error)
{
    const evr_run *run = evr_recording_run(recording);
    if (!run->checks && !run->reads)
        return EVR_FAIL(error, EVR_ERROR_NOT_FOUND,
                        "the recording has no checks or reads; EVR_TRACK gives a program's state");
    evr_suggestion suggestion = {.nearest.wanted = field};
    evr_offer_field_names(recording, &suggestion);
    char noun[64] = "field";
    if (frame + 1 < run->frames)
        snprintf(noun, sizeof noun, "field by frame %" PRIu64 " is", frame);
    return evr_suggestion_fail(&suggestion, noun, error);
}
