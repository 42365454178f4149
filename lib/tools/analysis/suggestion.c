#include "tools/analysis/suggestion.h"

#include "base/escape.h"

void evr_suggestion_offer(evr_suggestion *suggestion, const char *name)
{
    for (size_t i = 0; i < suggestion->listed_count; i++)
        if (strcmp(suggestion->listed[i], name) == 0)
            return;
    evr_nearest_offer(&suggestion->nearest, name);
    if (suggestion->listed_count < EVR_SUGGESTION_LISTED)
        suggestion->listed[suggestion->listed_count++] = name;
    else
        suggestion->has_more = true;
}

static void list_names(const evr_suggestion *suggestion, evr_buffer *out)
{
    if (!suggestion->listed_count) {
        evr_buffer_add_text(out, "; the recording has none");
        return;
    }
    for (size_t i = 0; i < suggestion->listed_count; i++) {
        evr_buffer_add_text(out, i ? ", " : "; choose from ");
        evr_escape_text(out, suggestion->listed[i]);
    }
    if (suggestion->has_more)
        evr_buffer_add_text(out, " and others");
}

bool evr_suggestion_fail(const evr_suggestion *suggestion, const char *noun, evr_error *error)
{
    evr_buffer text = {0};
    evr_buffer_printf(&text, "no %s \"", noun);
    evr_escape_text(&text, suggestion->nearest.wanted);
    evr_buffer_add_text(&text, "\"");
    if (suggestion->nearest.count)
        evr_nearest_describe(&suggestion->nearest, "", &text);
    else
        list_names(suggestion, &text);
    const char *message = evr_buffer_text(&text);
    if (text.failed)
        EVR_FAIL_MEMORY(error);
    else
        evr_error_set(error, EVR_ERROR_NOT_FOUND, "%s", message);
    evr_buffer_free(&text);
    return false;
}
