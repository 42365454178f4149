#include "tools/formats/changes_json.h"

static void write_text(evr_json *json, const char *key, const evr_buffer *text)
{
    if (text->size)
        evr_json_text(json, key, evr_buffer_bytes(text));
    else
        evr_json_null(json, key);
}

static void write_list(const evr_changes *changes, evr_json *json, bool of_structure)
{
    evr_json_array(json, of_structure ? "structure" : "values");
    for (size_t i = 0; i < changes->list.count; i++) {
        const evr_summed_change *change = &changes->list.items[i];
        if (evr_change_is_of_structure(change) != of_structure)
            continue;
        evr_json_object(json, NULL);
        evr_json_string(json, "change", evr_change_kind_name(change->kind));
        evr_json_string(json, "of", evr_change_noun_name(change->noun));
        write_text(json, "name", &change->name);
        write_text(json, "field", &change->field);
        write_text(json, "stream", &change->stream);
        evr_json_uint(json, "count", change->count);
        evr_json_uint(json, "first_frame", change->first_frame);
        if (change->has_key)
            evr_json_uint(json, "first_key", change->first_key);
        write_text(json, "old", &change->values[EVR_OLD]);
        write_text(json, "new", &change->values[EVR_NEW]);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static void write_run(evr_json *json, const char *key, const evr_run *run)
{
    evr_buffer ending = {0};
    evr_ending_describe(run->ending, &ending);
    evr_json_object(json, key);
    evr_json_uint(json, "frames", run->frames);
    write_text(json, "ending", &ending);
    evr_json_end(json);
    evr_buffer_free(&ending);
}

void evr_changes_write_json(const evr_changes *changes, evr_json *json)
{
    evr_json_object(json, "changes");
    write_list(changes, json, false);
    write_list(changes, json, true);
    write_run(json, "old", &changes->runs[EVR_OLD]);
    write_run(json, "new", &changes->runs[EVR_NEW]);
    if (changes->screens.size)
        write_text(json, "screens", &changes->screens);
    evr_json_string(json, "not_compared", changes->not_compared);
    evr_json_end(json);
}
