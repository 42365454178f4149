#include "base/quantity.h"

#include "inspect/wording.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct unit {
    const char *suffix;
    double scale;
} unit;

bool evr_parse_count(const char *text, uint64_t *count)
{
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, DIGITS)] && !errno;
}

/* Returns what follows the number, or NULL. */
static const char *scan_decimal(const char *text, double *real)
{
    char *end;
    *real = strtod(text, &end);
    const bool plain = end > text && end == text + strspn(text, DIGITS ".");
    return plain && isfinite(*real) ? end : NULL;
}

bool evr_parse_real(const char *text, double *real)
{
    const char *rest = scan_decimal(text, real);
    return rest && !*rest;
}

static bool parse_scaled(const char *text, const unit *units, uint64_t *result)
{
    double real;
    const char *suffix = scan_decimal(text, &real);
    for (; suffix && units->suffix; units++) {
        if (!strcasecmp(suffix, units->suffix) && real * units->scale < 0x1p62) {
            const double scaled = real * units->scale;
            *result = (uint64_t)scaled + (scaled - (double)(uint64_t)scaled >= 0.5);
            return true;
        }
    }
    return false;
}

bool evr_parse_size(const char *text, uint64_t *bytes)
{
    static const unit units[] = {
        {"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},  {"KiB", 0x1p10},
        {"M", 0x1p20},   {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
        {"GiB", 0x1p30}, {"T", 0x1p40},  {"TB", 0x1p40},  {"TiB", 0x1p40}, {0}};
    return parse_scaled(text, units, bytes);
}

bool evr_parse_duration_ns(const char *text, uint64_t *duration_ns)
{
    static const unit seconds[] = {{"", 1e9}, {0}};
    int64_t parsed;
    if (!evr_duration_parse(text, &parsed))
        return parse_scaled(text, seconds, duration_ns);
    *duration_ns = (uint64_t)parsed;
    return true;
}
