/* Uses malloc hard, on several threads and across forks, and never depends on an address. It aborts
 * if a block is misaligned or loses its contents, or if the process grows too large. */
#include "evr.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLOTS = 64,
    THREADS = 3,
    RESIDENT_MAX_KIB = 400 << 10
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool is_all(const uint8_t *block, size_t size, uint8_t byte)
{
    return !size || (*block == byte && !memcmp(block, block + 1, size - 1));
}

__attribute__((noinline)) static void *allocate_aligned(size_t alignment, size_t size)
{
    void *block = NULL;
    require(!posix_memalign(&block, alignment, size));
    return block;
}

static uint8_t *replace(uint8_t *old, size_t old_size, size_t size, unsigned way, uint8_t byte)
{
    void *block = NULL;
    const size_t alignment = way == 3 ? 8192 : way == 2 ? 64 : 16;
    if (way == 0) {
        block = realloc(old, size);
        require(block && is_all(block, size < old_size ? size : old_size, byte));
    } else if (way == 1) {
        free(old);
        block = calloc(size, 1);
        require(block && is_all(block, size, 0));
    } else {
        free(old);
        block = allocate_aligned(alignment, size);
    }
    require((uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
    return memset(block, byte, size);
}

static void *churn(void *unused)
{
    uint8_t *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    unsigned seed = 1;
    for (int turn = 0; turn < 5000; turn++) {
        const uint8_t slot = (uint8_t)(rand_r(&seed) % SLOTS);
        const size_t size = 1 + (size_t)rand_r(&seed) % (16u << turn % 12);
        require(is_all(blocks[slot], sizes[slot], slot));
        blocks[slot] = replace(blocks[slot], sizes[slot], size, rand_r(&seed) % 4u, slot);
        sizes[slot] = size;
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        free(blocks[slot]);
    return unused;
}

/* Each kept block is alone on its page, unless the freed room around it is used again. */
static void strand_pages(void)
{
    static void *volatile kept[150000];
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        void *volatile passing = malloc(4096);
        kept[i] = malloc(8);
        free(passing);
    }
}

int main(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        require(!pthread_create(&threads[i], NULL, churn, NULL));
    const pid_t child = fork();
    if (!child)
        _exit(churn(NULL) != NULL);
    int status;
    require(waitpid(child, &status, 0) == child && !status);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    strand_pages();
    struct rusage usage;
    require(!getrusage(RUSAGE_SELF, &usage) && usage.ru_maxrss < RESIDENT_MAX_KIB);
    EVR_CHECK("done", true);
}
