#include "tools/formats/stack_json.h"

#include "stream/stack.h"

static const char *kind_word(evr_stack_kind kind)
{
    switch (kind) {
    case EVR_STACK_OWN:
        return "program";
    case EVR_STACK_EVR:
        return "evr";
    case EVR_STACK_CUT:
        return "more";
    case EVR_STACK_THREAD:
        return "thread";
    default:
        return "library";
    }
}

void evr_json_stack(evr_json *json, const char *key, const char *stack)
{
    evr_buffer site = {0};
    evr_json_array(json, key);
    for (evr_stack_frame frame; evr_stack_next(&stack, &frame); evr_buffer_clear(&site)) {
        evr_json_object(json, NULL);
        evr_json_string(json, "kind", kind_word(frame.kind));
        if (*frame.function)
            evr_json_string(json, frame.kind == EVR_STACK_THREAD ? "name" : "function",
                            frame.function);
        evr_stack_say_site(&site, &frame);
        if (site.size)
            evr_json_string(json, "site", evr_buffer_text(&site));
        if (frame.is_inlined)
            evr_json_bool(json, "inlined", true);
        if (frame.repeats && frame.kind != EVR_STACK_CUT)
            evr_json_uint(json, "times", (uint64_t)frame.repeats + 1);
        evr_json_end(json);
    }
    evr_json_end(json);
    evr_buffer_free(&site);
}
