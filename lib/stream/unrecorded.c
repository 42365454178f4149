#include "stream/unrecorded.h"

#include "base/escape.h"
#include "stream/site.h"

#include <stdio.h>
#include <stdlib.h>

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%.*s", (int)sizeof(from) - 1, from)

static bool is_set(const void *flag)
{
    return *(const volatile uint8_t *)flag;
}

evr_unrecorded_call evr_unrecorded_sound_copy(const evr_unrecorded_call *call)
{
    evr_unrecorded_call copy = {.kind = call->kind,
                                .is_on_other_thread = is_set(&call->is_on_other_thread),
                                .has_changed = is_set(&call->has_changed),
                                .stamp = call->stamp,
                                .id = call->id};
    COPY_TEXT(copy.function, call->function);
    COPY_TEXT(copy.subject, call->subject);
    COPY_TEXT(copy.site, call->site);
    return copy;
}

void evr_unrecorded_copy(evr_unrecorded_list *list, const evr_unrecorded_table *table)
{
    list->calls.count = 0;
    list->is_partial = is_set(&table->is_partial);
    for (size_t i = 0; i < EVR_UNRECORDED_MAX; i++) {
        const evr_unrecorded_call *call = &table->calls[i];
        if (!table->is_whole[i] || !call->kind || call->kind > EVR_OUTSIDE_VARIABLE)
            continue;
        evr_unrecorded_call *copy = EVR_ARRAY_PUSH(&list->calls);
        if (!copy) {
            list->is_partial = true;
            return;
        }
        *copy = evr_unrecorded_sound_copy(call);
    }
}

void evr_unrecorded_free(evr_unrecorded_list *list)
{
    free(list->calls.items);
    *list = (evr_unrecorded_list){0};
}

static unsigned rank_of(const evr_unrecorded_call *call)
{
    return call->has_changed ? 0 : call->kind;
}

/* Calls of one rank keep their order, which qsort does not promise. */
void evr_unrecorded_sort(evr_unrecorded_list *list)
{
    evr_unrecorded_call *calls = list->calls.items;
    for (size_t i = 1; i < list->calls.count; i++) {
        const evr_unrecorded_call moved = calls[i];
        size_t at = i;
        for (; at && rank_of(&calls[at - 1]) > rank_of(&moved); at--)
            calls[at] = calls[at - 1];
        calls[at] = moved;
    }
}

void evr_unrecorded_name_site(evr_unrecorded_call *call)
{
    evr_buffer said = {0};
    evr_site_say(&said, evr_text_bytes(call->site));
    if (!said.failed)
        snprintf(call->site, sizeof call->site, "%s", evr_buffer_text(&said));
    evr_buffer_free(&said);
}

static void say_part(evr_buffer *out, const char *before, const char *text)
{
    evr_buffer_add_text(out, *text ? before : "");
    evr_escape_text(out, text);
}

void evr_unrecorded_say(evr_buffer *out, const evr_unrecorded_call *call)
{
    if (call->has_changed) {
        evr_escape_text(out, call->subject);
        evr_buffer_add_text(out, " has changed since the recording; ");
    }
    evr_escape_text(out, call->function);
    evr_buffer_add_text(out, "()");
    say_part(out, " of ", call->has_changed ? "" : call->subject);
    say_part(out, " at ", call->site);
    evr_buffer_add_text(out, call->is_on_other_thread ? ", on another thread," : "");
    evr_buffer_add_text(out, call->has_changed ? " reads it" : " is not recorded");
}

static bool are_alike(const evr_unrecorded_call *a, const evr_unrecorded_call *b)
{
    return a->kind == EVR_OUTSIDE_FILE && b->kind == a->kind && !a->has_changed &&
           !b->has_changed && a->is_on_other_thread == b->is_on_other_thread &&
           strcmp(a->site, b->site) == 0;
}

void evr_unrecorded_say_list(evr_buffer *out, const evr_unrecorded_list *list)
{
    const evr_unrecorded_call *calls = list->calls.items;
    for (size_t i = 0; i < list->calls.count; i++) {
        size_t before = 0, after = 0;
        for (size_t other = 0; other < list->calls.count; other++) {
            before += other < i && are_alike(&calls[i], &calls[other]);
            after += other > i && are_alike(&calls[i], &calls[other]);
        }
        if (before)
            continue;
        evr_buffer_add_text(out, "  ");
        evr_unrecorded_say(out, &calls[i]);
        if (after)
            evr_buffer_printf(out, "; it reads %zu more file%s", after, after > 1 ? "s" : "");
        evr_buffer_add_text(out, "\n");
    }
    if (list->is_partial)
        evr_buffer_add_text(out, "  and more, for which there was no room\n");
}

const char *evr_outside_kind_name(evr_outside_kind kind)
{
    return EVR_WORD_FOR(kind, "", "random", "process", "clock", "input", "file", "variable");
}
