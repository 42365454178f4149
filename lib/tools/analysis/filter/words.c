#include "tools/analysis/filter/words.h"

#include "tools/analysis/filter/filter_internal.h"

static const evr_layout *layout_of(evr_recording *recording, evr_type_id id)
{
    const evr_type_info *type = evr_recording_type(recording, id);
    return type && type->use != EVR_TYPE_OF_SCALAR ? type->layout : NULL;
}

void evr_filter_offer_keys(evr_word_sink sink)
{
    for (evr_key key = 0; key < EVR_KEY_FIELD; key++)
        sink.take(sink.context, evr_key_name(key));
}

void evr_filter_offer_fields(evr_recording *recording, evr_word_sink sink)
{
    for (evr_type_id id = 1; evr_key_has_id(recording, EVR_KEY_FIELD, id); id++) {
        const evr_layout *layout = layout_of(recording, id);
        if (layout)
            EVR_EACH_LEAF (leaf, layout)
                if (evr_leaf_is_stored(leaf))
                    sink.take(sink.context, leaf->path);
    }
    for (evr_name_id id = 0; (id = evr_recording_next_state_name(recording, id));)
        if (!strpbrk(evr_recording_name(recording, id), " \"'\\*?=<>!"))
            sink.take(sink.context, evr_recording_name(recording, id));
}

static void offer_enumerators(evr_recording *recording, const char *field, evr_word_sink sink)
{
    for (evr_type_id id = 1; evr_key_has_id(recording, EVR_KEY_FIELD, id); id++) {
        const evr_layout *layout = layout_of(recording, id);
        const evr_leaf *leaf = layout ? evr_field_named(field, layout) : NULL;
        for (size_t i = 0; leaf && leaf->names && i < leaf->names->value_count; i++)
            sink.take(sink.context, leaf->names->values[i].name);
        if (leaf && leaf->kind == EVR_KIND_BOOL) {
            sink.take(sink.context, "false");
            sink.take(sink.context, "true");
        }
    }
}

void evr_filter_offer_values(evr_recording *recording, const char *key_name, evr_word_sink sink)
{
    evr_key key = 0;
    while (key < EVR_KEY_FIELD && strcmp(evr_key_name(key), key_name) != 0)
        key++;
    if (key == EVR_KEY_FIELD)
        offer_enumerators(recording, key_name + (*key_name == '.'), sink);
    for (evr_event_kind kind = 0; key == EVR_KEY_KIND && kind <= EVR_EVENT_POSTED; kind++)
        sink.take(sink.context, evr_event_kind_name(kind));
    for (evr_event_outcome outcome = 0; key == EVR_KEY_OUTCOME && outcome <= EVR_OUTCOME_UNTRACED;
         outcome++)
        sink.take(sink.context, evr_event_outcome_name(outcome));
    const bool takes_names = key <= EVR_KEY_SITE || key == EVR_KEY_THREAD;
    for (uint32_t id = 1; takes_names && evr_key_has_id(recording, key, id); id++) {
        const char *name = evr_key_name_of_id(recording, key, id);
        if (name)
            sink.take(sink.context, name);
    }
}
