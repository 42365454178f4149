/* Searching the text of rows, and filtering them. */
#ifndef EVR_VIEWER_SEARCH_H
#define EVR_VIEWER_SEARCH_H

#include "viewer/model.h"

/* Case matters only if the text has a capital. Empty text repeats the last search. */
void search_begin(viewer *model, const char *text);
void search_next(viewer *model, bool backward);

/* Underlines the matches in rows that have been drawn. */
void search_highlight(const viewer *model, grid *screen, rect area);

/* Empty text clears the filter. False, after a complaint, leaves the old one. */
bool search_filter(viewer *model, const char *text);
void search_extend_filter(viewer *model);

#endif
