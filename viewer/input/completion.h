/* The words that Tab offers in a prompt. The first Tab fills in what they all start with, and later
 * ones put each in turn in its place. */
#ifndef EVR_VIEWER_INPUT_COMPLETION_H
#define EVR_VIEWER_INPUT_COMPLETION_H

#include "viewer/input/prompt.h"

/* Zero offers nothing. */
typedef struct completion {
    size_t start;                 /* of the word, which ends at the prompt's caret */
    EVR_ARRAY(char *) candidates; /* as they are to be typed */
    size_t chosen;                /* plus 1 */
} completion;

void completion_clear(completion *offered);

/* Adds a copy. If memory runs out, it is not offered. */
void completion_add(completion *offered, const char *candidate);

/* Once they have all been added. A sole candidate is filled in, and leaves nothing on offer. */
void completion_begin(completion *offered, prompt *line);
void completion_cycle(completion *offered, prompt *line, bool backward);

/* On one line. */
void completion_draw(const completion *offered, grid *screen, rect line);

#endif
