#include "base/nearest.h"

#include "base/lower_case.h"

#include <string.h>

enum {
    COMPARED_MAX = 64,
    SHORTEST_PART = 3,
    NOT_NEAR = 1000
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The edit distance: insertions, removals, changes and swaps of neighbours each
 * count as one. Only the last three rows of the usual table are kept. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][COMPARED_MAX + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            const size_t change = above[j - 1] + (a[i - 1] != b[j - 1]);
            row[j] = least(change, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

static size_t distance_between(const char *wanted_as_given, const char *name_as_given)
{
    char wanted[COMPARED_MAX + 1], name[COMPARED_MAX + 1];
    const size_t wanted_size = evr_copy_lower_case(wanted, sizeof wanted, wanted_as_given);
    const size_t size = evr_copy_lower_case(name, sizeof name, name_as_given);
    const size_t edits = edit_distance(wanted, wanted_size, name, size);
    const size_t shorter = least(wanted_size, size);
    const bool contained =
        shorter >= SHORTEST_PART && (strstr(name, wanted) || strstr(wanted, name));
    return contained || (edits < shorter && edits <= 1 + wanted_size / 5) ? edits : NOT_NEAR;
}

void evr_nearest_offer(evr_nearest *nearest, const char *name)
{
    for (size_t i = 0; i < nearest->count; i++)
        if (!strcmp(nearest->names[i], name))
            return;
    const size_t distance = distance_between(nearest->wanted, name);
    size_t place = nearest->count;
    while (place && nearest->distances[place - 1] > distance)
        place--;
    if (distance == NOT_NEAR || place == EVR_NEAREST_MAX)
        return;
    nearest->count = least(nearest->count + 1, EVR_NEAREST_MAX);
    for (size_t i = nearest->count - 1; i > place; i--) {
        nearest->names[i] = nearest->names[i - 1];
        nearest->distances[i] = nearest->distances[i - 1];
    }
    nearest->names[place] = name;
    nearest->distances[place] = distance;
}

void evr_nearest_describe(const evr_nearest *nearest, const char *prefix, evr_buffer *out)
{
    for (size_t i = 0; i < nearest->count; i++) {
        const bool last = i + 1 == nearest->count;
        const char *separator = last ? " or " : ", ";
        evr_buffer_printf(out, "%s\"%s%s\"%s", i ? separator : "; did you mean ", prefix,
                          nearest->names[i], last ? "?" : "");
    }
}
