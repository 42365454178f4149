#include "base/quantity.h"

#include "base/lower_case.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NS_PER_S INT64_C(1000000000)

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
    return plain && *real <= DBL_MAX ? end : NULL;
}

bool evr_parse_real(const char *text, double *real)
{
    const char *rest = scan_decimal(text, real);
    return rest && !*rest;
}

static bool parse_scaled(const char *text, const unit *units, uint64_t *result)
{
    double real;
    const char *rest = scan_decimal(text, &real);
    if (!rest)
        return false;
    char suffix[8];
    evr_copy_lower_case(suffix, sizeof suffix, rest);
    for (; units->suffix; units++) {
        if (!strcmp(suffix, units->suffix) && real * units->scale < 0x1p62) {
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
        {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
        {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
        {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}, {0}};
    return parse_scaled(text, units, bytes);
}

static int64_t unit_ns(const char *suffix)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},       {"us", 1000},         {"\xc2\xb5s", 1000},    {"ms", 1000000},
        {"s", NS_PER_S}, {"m", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S}, {"d", 86400 * NS_PER_S}};
    for (size_t i = 0; i < EVR_COUNT_OF(units); i++)
        if (strcmp(suffix, units[i].name) == 0)
            return units[i].ns;
    return 0;
}

bool evr_parse_duration_with_unit(const char *text, int64_t *duration_ns)
{
    const size_t whole = strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    const size_t places = strspn(fraction, DIGITS);
    const int64_t scale = strcmp(text, "0") == 0 ? 1 : unit_ns(fraction + places);
    if (!scale || !(whole + places))
        return false;
    int64_t total = 0, part = 0;
    for (size_t i = 0; i < whole; i++)
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, (text[i] - '0') * scale, &total))
            return false;
    for (size_t i = places; i--;)
        part = (part + (fraction[i] - '0') * scale) / 10;
    return !__builtin_add_overflow(total, part, duration_ns);
}

bool evr_parse_duration_ns(const char *text, uint64_t *duration_ns)
{
    static const unit seconds[] = {{"", 1e9}, {0}};
    int64_t parsed;
    if (!evr_parse_duration_with_unit(text, &parsed))
        return parse_scaled(text, seconds, duration_ns);
    *duration_ns = (uint64_t)parsed;
    return true;
}

void evr_say_count(evr_buffer *out, uint64_t count)
{
    if (count < 1000) {
        evr_buffer_printf(out, "%" PRIu64, count);
        return;
    }
    evr_say_count(out, count / 1000);
    evr_buffer_printf(out, ",%03" PRIu64, count % 1000);
}

void evr_say_counted(evr_buffer *out, uint64_t count, const char *noun)
{
    evr_say_count(out, count);
    evr_buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void evr_say_counted_after(evr_buffer *out, const char *before, uint64_t count, const char *noun)
{
    evr_buffer_add_text(out, before);
    evr_say_counted(out, count, noun);
}
