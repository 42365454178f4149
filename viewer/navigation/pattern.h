/* What a search looks for. Text matches as it stands, so that `cells[2]` needs no escapes, and also
 * as a POSIX extended regular expression. Case matters only if it has a capital. */
#ifndef EVR_VIEWER_NAVIGATION_PATTERN_H
#define EVR_VIEWER_NAVIGATION_PATTERN_H

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct pattern {
    const char *text; /* borrowed */
    bool case_sensitive;
    bool has_expression;
    regex_t expression;
    char problem[96]; /* why the text is no regular expression, or "" */
} pattern;

typedef struct pattern_match {
    size_t start, end;
} pattern_match;

void pattern_compile(pattern *wanted, const char *text);
void pattern_free(pattern *wanted);

/* The first match that starts at byte `from` or later. It is never empty. */
bool pattern_find(const pattern *wanted, const char *line, size_t from, pattern_match *found);

#endif
