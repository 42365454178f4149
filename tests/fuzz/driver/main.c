/* The entry points for libFuzzer, which leaves options that start with "--" to us:
 *
 *     fuzzer --list
 *     fuzzer --target=NAME [--seed-into=FOLDER] [--quick] [LIBFUZZER OPTIONS] CORPUS|FINDING...
 *
 * With --quick, ASan does not watch SQLite's memory. */
#include "tests/fuzz/originals.h"
#include "tests/fuzz/shortcuts.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

#include <limits.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const target *chosen;
static const char *seed_folder;

static void write_seed(evr_bytes seed)
{
    static unsigned written;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", seed_folder, written++);
    part_write(path, PART_FILE, seed);
}

static const char *option(char *const *arguments, const char *prefix)
{
    for (; *arguments; arguments++)
        if (strstr(*arguments, prefix) == *arguments)
            return *arguments + strlen(prefix);
    return NULL;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    const char *name = option(*arguments, "--target=");
    const bool lists = option(*arguments, "--list");
    for (const target *const *each = targets; *each; each++)
        if (lists)
            puts((*each)->name);
        else if (name && strcmp((*each)->name, name) == 0)
            chosen = *each;
    if (lists)
        exit(0);
    REQUIRE(chosen);
    keep_scratch_in_memory();
    if (option(*arguments, "--quick"))
        use_unchecked_sqlite_memory();
    /* Recording forks, which is best done before libFuzzer has threads. */
    for (form which = 0; which < FORMS; which++)
        original(which, PART_FILE);
    if ((seed_folder = option(*arguments, "--seed-into=")))
        target_seeds(chosen, write_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((evr_bytes){data, size});
    return 0;
}

/* With its newline. */
static evr_bytes some_line(const uint8_t *data, size_t size, uint64_t *random)
{
    const size_t at = random_below(random, (uint32_t)size);
    const uint8_t *before = memrchr(data, '\n', at), *end = memchr(data + at, '\n', size - at);
    const uint8_t *start = before ? before + 1 : data;
    return (evr_bytes){start, (size_t)((end ? end + 1 : data + size) - start)};
}

/* Changing any byte nearly always spoils a line's syntax, and then nothing later is reached. So
 * this mostly removes, copies or replaces a whole line, or changes a digit. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static evr_buffer changed;
    uint64_t random = seed;
    const uint32_t how = random_below(&random, 6);
    if (!chosen->is_in_lines || !size || how >= 4)
        return LLVMFuzzerMutate(data, size, capacity);
    const evr_bytes place = some_line(data, size, &random), other = some_line(data, size, &random);
    const size_t start = (size_t)(place.data - data);
    for (size_t tries = 0; how == 3 && tries < place.size; tries++) {
        uint8_t *digit = data + start + random_below(&random, (uint32_t)place.size);
        if (*digit >= '0' && *digit <= '9') {
            *digit = (uint8_t)('0' + random_below(&random, 10));
            return size;
        }
    }
    const size_t rest = start + (how == 1 ? 0 : place.size);
    evr_buffer_clear(&changed);
    evr_buffer_add(&changed, data, start);
    evr_buffer_add(&changed, other.data, how ? other.size : 0);
    evr_buffer_add(&changed, data + rest, size - rest);
    if (!changed.size || changed.size > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memcpy(data, changed.data, changed.size);
    return changed.size;
}
