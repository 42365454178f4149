/* A line editor with the usual readline keys and a history. */
#ifndef EVR_VIEWER_PROMPT_H
#define EVR_VIEWER_PROMPT_H

#include "viewer/screen/grid.h"

enum {
    PROMPT_CAPACITY = 4096,
    PROMPT_HISTORY = 32
};

/* Zero is empty. */
typedef struct prompt {
    char text[PROMPT_CAPACITY]; /* UTF-8 */
    size_t caret;
    char *history[PROMPT_HISTORY]; /* newest first */
    int recalled;                  /* how many entries back the text came from */
} prompt;

typedef enum prompt_result {
    PROMPT_EDITING,
    PROMPT_ACCEPTED,
    PROMPT_CANCELLED
} prompt_result;

void prompt_begin(prompt *line, const char *text);
prompt_result prompt_press(prompt *line, int32_t key);
/* Puts text in place of that from `start` up to the caret, if there is room. */
void prompt_replace(prompt *line, size_t start, const char *text, size_t size);
void prompt_draw(const prompt *line, const char *label, grid *screen, rect area);
void prompt_free(prompt *line);

#endif
