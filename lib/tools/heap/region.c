/* The region is a large range of addresses, used from its middle outwards. No address is used
 * twice, so a new block is below all earlier ones or above them all, whatever its size and whatever
 * has been freed. Between a replay that goes down and one that goes up, every pair of blocks is
 * therefore seen in both orders.
 *
 * Each page counts its bytes that have been freed, and goes back to the system when all have. That
 * needs no lock, so a fork at any moment is safe. */
#include "tools/heap/region.h"

#include "base/hash.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIDE_BYTES ((size_t)128 << 30)
#define BLOCK_BYTES_MAX ((size_t)3 << 30) /* with its spare room and alignment */

enum {
    UNIT = 16, /* malloc's alignment */
    OPENING_STEP = 4 << 20,
    STRANDED_MAX = 256 << 20,
    /* Junk makes memory resident that the program might never have touched. Once this much has
     * been filled, further blocks get junk only at their start. */
    FILLED_MAX = 256 << 20,
    ALWAYS_FILLED = 1024,
    LIVE_MARK = 0x5eb1a7c3
};

typedef struct header {
    uint32_t size, capacity;
    uint32_t mark;
    bool is_filled;
} header;
_Static_assert(sizeof(header) == UNIT, "a header keeps its block aligned");

/* Both are distances from the middle. */
typedef struct side {
    atomic_size_t used, writable;
} side;

static struct {
    uint8_t *_Atomic middle;
    size_t page_size;
    atomic_uint *freed; /* bytes, for each page */
    side below, above;
    uint64_t seed;
    uint8_t junk;
    atomic_size_t draws;
    atomic_size_t stranded; /* freed bytes that share a page with a live block */
    atomic_size_t filled;   /* bytes of the live blocks that are all junk */
} region;

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) & ~(step - 1);
}

static void *reserve(size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

bool evr_region_open(uint64_t seed)
{
    if (region.middle)
        return true;
    uint8_t *start = reserve(2 * SIDE_BYTES, PROT_NONE);
    if (!start)
        return false;
    region.page_size = (size_t)sysconf(_SC_PAGESIZE);
    region.freed =
        reserve(2 * SIDE_BYTES / region.page_size * sizeof *region.freed, PROT_READ | PROT_WRITE);
    if (!region.freed) {
        munmap(start, 2 * SIDE_BYTES);
        return false;
    }
    region.seed = seed;
    region.junk = (uint8_t)(evr_hash_word(0, seed) % 254 + 1);
    region.middle = start + SIDE_BYTES;
    return true;
}

bool evr_region_holds(const void *block)
{
    const uintptr_t middle = (uintptr_t)region.middle;
    return middle && (uintptr_t)block - (middle - SIDE_BYTES) < 2 * SIDE_BYTES;
}

/* Returns the lowest of `size` bytes that have never been used, or NULL. */
static uint8_t *take(side *from, size_t size)
{
    const bool is_below = from == &region.below;
    const size_t end = atomic_fetch_add(&from->used, size) + size;
    if (end > SIDE_BYTES)
        return NULL;
    if (end > from->writable) {
        const size_t writable = round_up(end, OPENING_STEP);
        if (mprotect(region.middle - (is_below ? writable : 0), writable, PROT_READ | PROT_WRITE))
            return NULL;
        from->writable = writable;
    }
    return is_below ? region.middle - end : region.middle + end - size;
}

static void retire_within_page(uint8_t *start, size_t size)
{
    if (!size)
        return;
    memset(start, (uint8_t)~region.junk, size);
    const size_t offset = (size_t)(start - (region.middle - SIDE_BYTES));
    region.stranded += size;
    if (atomic_fetch_add(&region.freed[offset / region.page_size], (unsigned)size) + size ==
        region.page_size) {
        madvise(start - offset % region.page_size, region.page_size, MADV_DONTNEED);
        region.stranded -= region.page_size;
    }
}

static void retire(uint8_t *start, size_t size)
{
    const size_t to_next_page = round_up((uintptr_t)start, region.page_size) - (uintptr_t)start;
    const size_t head = size < to_next_page ? size : to_next_page;
    const size_t tail = (size - head) % region.page_size, whole_pages = size - head - tail;
    retire_within_page(start, head);
    if (whole_pages)
        madvise(start + head, whole_pages, MADV_DONTNEED);
    retire_within_page(start + size - tail, tail);
}

static void fill_with_junk(header *block)
{
    const size_t capacity = block->capacity;
    block->is_filled = capacity > ALWAYS_FILLED && region.filled + capacity <= FILLED_MAX;
    if (block->is_filled)
        region.filled += capacity;
    memset(block + 1, region.junk,
           block->is_filled || capacity < ALWAYS_FILLED ? capacity : ALWAYS_FILLED);
}

void *evr_region_allocate(evr_region_request request)
{
    const size_t alignment = request.alignment > UNIT ? request.alignment : UNIT;
    const bool fits = request.size <= BLOCK_BYTES_MAX && !(alignment & (alignment - 1)) &&
                      request.size + request.spare + alignment <= BLOCK_BYTES_MAX;
    if (!region.middle || !fits || region.stranded > STRANDED_MAX)
        return NULL;
    const uint64_t random = evr_hash_word(evr_hash_word(0, region.seed), region.draws++);
    const bool goes_below = region.seed == 1 || (region.seed != 2 && random >> 63);
    /* Uneven gaps vary the low bits of addresses, which is what a hash table goes by. */
    const size_t gap = random % 4 * UNIT;
    const size_t extent = alignment + round_up(request.size + request.spare + 1, UNIT) + gap;
    uint8_t *start = take(goes_below ? &region.below : &region.above, extent);
    if (!start)
        return NULL;

    const size_t lead = round_up((uintptr_t)start + UNIT, alignment) - UNIT - (uintptr_t)start;
    retire(start, lead);
    header *block = (void *)(start + lead);
    *block = (header){.size = (uint32_t)request.size,
                      .mark = LIVE_MARK,
                      .capacity = (uint32_t)(extent - lead - UNIT)};
    if (!request.zeroed)
        fill_with_junk(block);
    return block + 1;
}

static header *header_of(void *block)
{
    header *own = (header *)block - 1;
    if (own->mark != LIVE_MARK)
        abort();
    return own;
}

void evr_region_free(void *block)
{
    header *own = header_of(block);
    if (own->is_filled)
        region.filled -= own->capacity;
    retire((uint8_t *)own, sizeof *own + own->capacity);
}

size_t evr_region_size(void *block)
{
    return header_of(block)->size;
}

bool evr_region_resize(void *block, size_t size)
{
    header *own = header_of(block);
    const size_t capacity = own->capacity;
    if (size > capacity || (capacity > ALWAYS_FILLED && size < capacity / 4))
        return false;
    own->size = (uint32_t)size;
    return true;
}
