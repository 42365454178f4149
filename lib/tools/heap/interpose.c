/* The malloc of a disturbed replay, which `evr verify` loads with LD_PRELOAD.
 *
 * Every call goes on to the next malloc until evr_heap_disturb asks for the region, so a wrapper
 * script or a child process is not affected. After that, the next malloc still has the blocks that
 * it gave out, and those that the region cannot afford. */
#include "platform/heap.h"
#include "tools/heap/region.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The next module's function of that name, or NULL while dlsym is itself allocating. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic known;                                                                \
        (__typeof__(&(name)))find_next(&known, #name);                                             \
    })

/* A program that defines its own free would never give a block back to the region. */
static atomic_bool free_is_reached;

static void *find_next(void *_Atomic *known, const char *name)
{
    static _Thread_local volatile bool is_finding __attribute__((tls_model("initial-exec")));
    if (!*known && !is_finding) {
        is_finding = true;
        *known = dlsym(RTLD_NEXT, name);
        is_finding = false;
    }
    return *known;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */

EXPORTED void *malloc(size_t size)
{
    void *block = evr_region_allocate((evr_region_request){.size = size});
    return block || !NEXT(malloc) ? block : NEXT(malloc)(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    evr_region_request request = {.zeroed = true};
    void *block =
        __builtin_mul_overflow(count, size, &request.size) ? NULL : evr_region_allocate(request);
    return block || !NEXT(calloc) ? block : NEXT(calloc)(count, size);
}

EXPORTED void free(void *block)
{
    if (!free_is_reached)
        free_is_reached = true;
    if (evr_region_holds(block))
        evr_region_free(block);
    else if (block && NEXT(free))
        NEXT(free)(block);
}

EXPORTED void *realloc(void *block, size_t size)
{
    if (!block)
        return malloc(size);
    if (!evr_region_holds(block))
        return NEXT(realloc)(block, size);
    if (!size) {
        evr_region_free(block);
        return NULL;
    }
    if (evr_region_resize(block, size))
        return block;
    /* With no room to spare, growing a block byte by byte would take quadratic time. */
    void *moved = evr_region_allocate((evr_region_request){.size = size, .spare = size / 2});
    if (!moved && !(moved = malloc(size)))
        return NULL;
    const size_t old_size = evr_region_size(block);
    memcpy(moved, block, old_size < size ? old_size : size);
    evr_region_free(block);
    return moved;
}

static void *allocate_aligned(size_t alignment, size_t size)
{
    return evr_region_allocate((evr_region_request){.size = size, .alignment = alignment});
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    void *block = allocate_aligned(alignment, size);
    return block ? block : NEXT(memalign)(alignment, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    void *block = allocate_aligned(alignment, size);
    return block ? block : NEXT(aligned_alloc)(alignment, size);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *block = alignment >= sizeof(void *) ? allocate_aligned(alignment, size) : NULL;
    if (!block)
        return NEXT(posix_memalign)(result, alignment, size);
    *result = block;
    return 0;
}

EXPORTED size_t malloc_usable_size(void *block)
{
    return evr_region_holds(block) ? evr_region_size(block) : NEXT(malloc_usable_size)(block);
}

/* A sanitizer or another allocator has functions of its own, which would not know our blocks. */
static bool next_malloc_is_glibcs(void)
{
    Dl_info next, glibc;
    return dladdr(dlsym(RTLD_NEXT, "malloc"), &next) &&
           dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &glibc) &&
           next.dli_fbase == glibc.dli_fbase;
}

EXPORTED int mallopt(int parameter, int value)
{
    if (parameter != EVR_M_REORDER)
        return NEXT(mallopt)(parameter, value);
    const bool opened =
        free_is_reached && next_malloc_is_glibcs() && evr_region_open((uint64_t)value);
    return opened ? EVR_M_REORDER : 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
