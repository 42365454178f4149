#include "viewer/input/prompt.h"

#include "viewer/input/key.h"
#include "viewer/screen/pen.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void set_text(prompt *line, const char *text)
{
    snprintf(line->text, sizeof line->text, "%s", text);
    line->caret = strlen(line->text);
}

void prompt_begin(prompt *line, const char *text)
{
    set_text(line, text);
    line->recalled = 0;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t character_before(const prompt *line, size_t at)
{
    while (at && continues_character(line->text[--at]))
        ;
    return at;
}

static size_t character_after(const prompt *line, size_t at)
{
    while (line->text[at] && continues_character(line->text[++at]))
        ;
    return at;
}

static size_t word_before(const prompt *line, size_t at)
{
    while (at && line->text[at - 1] == ' ')
        at--;
    while (at && line->text[at - 1] != ' ')
        at--;
    return at;
}

static void delete_range(prompt *line, size_t from, size_t to)
{
    memmove(line->text + from, line->text + to, strlen(line->text + to) + 1);
    line->caret = from;
}

void prompt_replace(prompt *line, size_t start, const char *text, size_t size)
{
    const char *const rest = line->text + line->caret;
    if (start + size + strlen(rest) >= sizeof line->text)
        return;
    memmove(line->text + start + size, rest, strlen(rest) + 1);
    memcpy(line->text + start, text, size);
    line->caret = start + size;
}

static void insert(prompt *line, int32_t key)
{
    char bytes[MB_LEN_MAX];
    const size_t size = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0});
    if (size != (size_t)-1)
        prompt_replace(line, line->caret, bytes, size);
}

static void recall(prompt *line, int step)
{
    const int wanted = line->recalled + step;
    if (wanted < 0 || wanted > PROMPT_HISTORY || (wanted && !line->history[wanted - 1]))
        return;
    line->recalled = wanted;
    set_text(line, wanted ? line->history[wanted - 1] : "");
}

static void remember(prompt *line)
{
    if (!line->text[0] || (line->history[0] && strcmp(line->history[0], line->text) == 0))
        return;
    char *const copy = strdup(line->text);
    if (!copy)
        return;
    free(line->history[PROMPT_HISTORY - 1]);
    memmove(line->history + 1, line->history, sizeof line->history - sizeof line->history[0]);
    line->history[0] = copy;
}

static void edit(prompt *line, int32_t key)
{
    switch (key) {
    case PRESS_LEFT:
    case PRESS_CONTROL('B'):
        line->caret = character_before(line, line->caret);
        break;
    case PRESS_RIGHT:
    case PRESS_CONTROL('F'):
        line->caret = character_after(line, line->caret);
        break;
    case PRESS_HOME:
    case PRESS_CONTROL('A'):
        line->caret = 0;
        break;
    case PRESS_END:
    case PRESS_CONTROL('E'):
        line->caret = strlen(line->text);
        break;
    case PRESS_UP:
    case PRESS_CONTROL('P'):
        recall(line, 1);
        break;
    case PRESS_DOWN:
    case PRESS_CONTROL('N'):
        recall(line, -1);
        break;
    case PRESS_BACKSPACE:
        delete_range(line, character_before(line, line->caret), line->caret);
        break;
    case PRESS_DELETE:
    case PRESS_CONTROL('D'):
        delete_range(line, line->caret, character_after(line, line->caret));
        break;
    case PRESS_CONTROL('W'):
        delete_range(line, word_before(line, line->caret), line->caret);
        break;
    case PRESS_CONTROL('U'):
        delete_range(line, 0, line->caret);
        break;
    case PRESS_CONTROL('K'):
        line->text[line->caret] = '\0';
        break;
    default:
        if (key >= ' ' && key < PRESS_SPECIAL)
            insert(line, key);
    }
}

prompt_result prompt_press(prompt *line, int32_t key)
{
    if (key == PRESS_ESCAPE || key == PRESS_CONTROL('C') || key == PRESS_CONTROL('G'))
        return PROMPT_CANCELLED;
    if (key == PRESS_ENTER) {
        remember(line);
        return PROMPT_ACCEPTED;
    }
    edit(line, key);
    return PROMPT_EDITING;
}

void prompt_draw(const prompt *line, const char *label, grid *screen, rect area)
{
    pen writer = pen_in(screen, area, 0);
    pen_text(&writer, STYLE_KEY, label);
    /* A long line scrolls, so that the caret stays in sight. */
    size_t first = line->caret;
    for (int room = pen_room(&writer) - 2; first;) {
        const size_t before = character_before(line, first);
        room -= pen_measure(screen, STYLE_PLAIN, line->text + before, first - before);
        if (room < 0)
            break;
        first = before;
    }
    pen_bytes(&writer, STYLE_PLAIN, line->text + first, line->caret - first);
    screen->has_caret = pen_room(&writer) > 0;
    screen->caret_x = writer.x;
    screen->caret_y = writer.y;
    pen_text(&writer, STYLE_PLAIN, line->text + line->caret);
}

void prompt_free(prompt *line)
{
    for (int i = 0; i < PROMPT_HISTORY; i++)
        free(line->history[i]);
}
