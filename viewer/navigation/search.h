/* Searching the text of rows. */
#ifndef EVR_VIEWER_SEARCH_H
#define EVR_VIEWER_SEARCH_H

#include "viewer/model.h"

/* Case matters only if the text has a capital. Empty text repeats the last search. */
void search_begin(viewer *model, const char *text);
void search_next(viewer *model, bool backward);

/* Underlines the matches in rows that have been drawn. */
void search_highlight(const viewer *model, grid *screen, rect area);

#endif
