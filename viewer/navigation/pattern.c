#include "viewer/navigation/pattern.h"

#include <ctype.h>
#include <string.h>

/* One after a backslash, as in \S, names a class. */
static bool has_capital(const char *text)
{
    for (; *text && !isupper((unsigned char)*text); text++)
        text += *text == '\\' && text[1];
    return *text != '\0';
}

void pattern_compile(pattern *wanted, const char *text)
{
    *wanted = (pattern){.text = text, .case_sensitive = has_capital(text)};
    if (!strpbrk(text, ".[\\(*+?{|^$"))
        return;
    const int failure =
        regcomp(&wanted->expression, text,
                REG_EXTENDED | REG_NEWLINE | (wanted->case_sensitive ? 0 : REG_ICASE));
    wanted->has_expression = !failure;
    if (failure)
        regerror(failure, &wanted->expression, wanted->problem, sizeof wanted->problem);
}

void pattern_free(pattern *wanted)
{
    if (wanted->has_expression)
        regfree(&wanted->expression);
}

static bool find_expression(const pattern *wanted, const char *line, size_t from,
                            pattern_match *found)
{
    regmatch_t match;
    for (;
         line[from] && !regexec(&wanted->expression, line + from, 1, &match, from ? REG_NOTBOL : 0);
         from = found->end + (line[found->end] != '\0')) {
        *found = (pattern_match){from + (size_t)match.rm_so, from + (size_t)match.rm_eo};
        if (found->end > found->start)
            return true;
    }
    return false;
}

bool pattern_find(const pattern *wanted, const char *line, size_t from, pattern_match *found)
{
    const char *const plain =
        *wanted->text ? (wanted->case_sensitive ? strstr : strcasestr)(line + from, wanted->text)
                      : NULL;
    const bool by_expression = wanted->has_expression && find_expression(wanted, line, from, found);
    if (plain && (!by_expression || plain <= line + found->start))
        *found =
            (pattern_match){(size_t)(plain - line), (size_t)(plain - line) + strlen(wanted->text)};
    return plain || by_expression;
}
