/* The entry points for libFuzzer, which leaves options that start with "--" to us:
 *
 *     fuzzer --target=NAME [--seed-into=FOLDER] [LIBFUZZER OPTIONS] CORPUS|FINDING... */
#include "tests/fuzz/originals.h"
#include "tests/fuzz/targets.h"

#include <limits.h>
#include <stdio.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const target *chosen;
static const char *seed_folder;

/* Takes the place of libc's, so that SQLite does not wait for the disk on each input. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int file)
{
    (void)file;
    return 0;
}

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
    for (const target *const *each = targets; name && *each; each++)
        if (strcmp((*each)->name, name) == 0)
            chosen = *each;
    REQUIRE(chosen);
    /* Recording forks, which is best done before libFuzzer has threads. */
    for (form which = 0; which < FORMS; which++)
        original(which, PART_FILE);
    if ((seed_folder = option(*arguments, "--seed-into=")))
        chosen->make_seeds(write_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((evr_bytes){data, size});
    return 0;
}
