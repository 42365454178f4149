/* evr_site_of. C++ has a caller's file and line only apart, and a site is one lasting string. They
 * are kept in a hash table that only grows, so it needs no lock, and a signal handler may use it.
 */
#include "base/error.h"
#include "bus/modules.h"
#include "bus/pool.h"
#include "evr/bus.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKET_BITS = 10,
    LINE_DIGITS_MAX = 10
};

typedef struct site {
    struct site *next;
    const char *file; /* only compared, and only good while evr_unloads equals `unloads` */
    _Atomic uint64_t unloads;
    unsigned line;
    char text[];
} site;

static site *_Atomic buckets[1 << BUCKET_BITS];
static evr_pool pool;

static void write_text(char *out, const char *file, size_t length, unsigned line)
{
    char digits[LINE_DIGITS_MAX + 2] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + line % 10);
    while (line /= 10);
    *--first = ':';
    memcpy(out, file, length);
    memcpy(out + length, first, (size_t)(digits + sizeof digits - first));
}

EVR_NOINLINE const char *find_or_add(site *_Atomic *bucket, const char *file, unsigned line)
{
    EVR_KEEP_ERRNO;
    if (!file)
        return NULL;
    const size_t length = strlen(file);
    for (site *each = *bucket; each; each = each->next) {
        if (each->file == file && each->line == line && strncmp(each->text, file, length) == 0 &&
            strrchr(each->text, ':') == each->text + length) {
            each->unloads = evr_unloads;
            return each->text;
        }
    }
    const size_t size = sizeof(site) + length + LINE_DIGITS_MAX + 2;
    site *added = size <= EVR_POOL_BLOCK_BYTES ? evr_pool_take(&pool) : malloc(size);
    if (!added)
        return NULL;
    *added = (site){.next = *bucket, .file = file, .unloads = evr_unloads, .line = line};
    write_text(added->text, file, length, line);
    while (!atomic_compare_exchange_weak(bucket, &added->next, added))
        continue;
    return added->text;
}

const char *evr_site_of(const char *file, unsigned line)
{
    site *_Atomic *bucket =
        &buckets[(((uintptr_t)file + line) * 0x9e3779b97f4a7c15u) >> (64 - BUCKET_BITS)];
    for (const site *each = *bucket; each; each = each->next)
        if (each->file == file && each->line == line && each->unloads == evr_unloads)
            return each->text;
    return find_or_add(bucket, file, line);
}
