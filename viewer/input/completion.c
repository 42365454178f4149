#include "viewer/input/completion.h"

#include "viewer/screen/pen.h"

#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    COUNT_WIDTH = 14
};

void completion_clear(completion *offered)
{
    for (size_t i = 0; i < offered->candidates.count; i++)
        free(offered->candidates.items[i]);
    free(offered->candidates.items);
    *offered = (completion){0};
}

void completion_add(completion *offered, const char *candidate)
{
    char *const copy = strdup(candidate);
    char **const added = copy ? EVR_ARRAY_PUSH(&offered->candidates) : NULL;
    if (added)
        *added = copy;
    else
        free(copy);
}

static int compare_words(const void *first, const void *second)
{
    const char *const a = *(char *const *)first, *const b = *(char *const *)second;
    const int order = strcasecmp(a, b);
    return order ? order : strcmp(a, b);
}

static void sort_and_drop_repeats(completion *offered)
{
    char **const words = offered->candidates.items;
    qsort(words, offered->candidates.count, sizeof *words, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < offered->candidates.count; i++)
        if (strcmp(words[i], words[kept - 1]) != 0)
            words[kept++] = words[i];
        else
            free(words[i]);
    offered->candidates.count = kept;
}

void completion_begin(completion *offered, prompt *line)
{
    if (!offered->candidates.count)
        return;
    sort_and_drop_repeats(offered);
    char *const *const words = offered->candidates.items;
    size_t shared = strlen(words[0]);
    for (size_t i = 1; i < offered->candidates.count; i++)
        while (strncmp(words[0], words[i], shared) != 0)
            shared--;
    while (shared && (words[0][shared] & 0xc0) == 0x80)
        shared--;
    if (shared >= line->caret - offered->start)
        prompt_replace(line, offered->start, words[0], shared);
    if (offered->candidates.count == 1)
        completion_clear(offered);
}

void completion_cycle(completion *offered, prompt *line, bool backward)
{
    const size_t count = offered->candidates.count;
    if (backward)
        offered->chosen = offered->chosen > 1 ? offered->chosen - 1 : count;
    else
        offered->chosen = offered->chosen % count + 1;
    const char *const word = offered->candidates.items[offered->chosen - 1];
    prompt_replace(line, offered->start, word, strlen(word));
}

void completion_draw(const completion *offered, grid *screen, rect line)
{
    char *const *const words = offered->candidates.items;
    grid_fill(screen, line, L' ', STYLE_PLAIN);
    pen count = pen_in(screen, rect_take_right(&line, line.width > 40 ? COUNT_WIDTH : 0), 0);
    pen_printf(&count, STYLE_FAINT, " %zu choices", offered->candidates.count);
    /* The list starts as early as it can, with the chosen word in sight. */
    size_t first = offered->chosen;
    for (int room = line.width; first; first--) {
        room -= pen_measure(screen, STYLE_PLAIN, words[first - 1], strlen(words[first - 1])) + GAP;
        if (room < 0 && first < offered->chosen)
            break;
    }
    pen writer = pen_in(screen, line, 0);
    for (size_t i = first; i < offered->candidates.count && pen_room(&writer) > 0; i++) {
        writer.x++;
        pen_text(&writer, i + 1 == offered->chosen ? STYLE_REVERSE : STYLE_NAME, words[i]);
        writer.x += GAP - 1;
    }
}
