/* dlopen and dlsym look at who called them: for its RUNPATH, its $ORIGIN, and what RTLD_NEXT means.
 * A wrapper would be that caller. So their calls go to a stub, which asks a function where to go
 * and then jumps there, with the program's return address still in place.
 *
 * A module that is named by a plain path does not depend on the caller, and its calls are
 * redirected as soon as it is loaded. Any other's are at the next call of these functions, which is
 * normally the dlsym by which the program reaches its code. */
#include "intercept/modules.h"

#include "base/assertion.h"
#include "base/buffer.h"
#include "base/compiler.h"
#include "base/error.h"
#include "intercept/imports.h"

#include <string.h>

/* clang-format off */
#ifdef __x86_64__
#define STUB_CODE(chooser) \
    "endbr64\n" \
    "push %rdi\n .cfi_adjust_cfa_offset 8\n" \
    "push %rsi\n .cfi_adjust_cfa_offset 8\n" \
    "push %rdx\n .cfi_adjust_cfa_offset 8\n" \
    "call " #chooser "\n" \
    "pop %rdx\n .cfi_adjust_cfa_offset -8\n" \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n" \
    "pop %rdi\n .cfi_adjust_cfa_offset -8\n" \
    "jmp *%rax\n"
#else
#define STUB_CODE(chooser) \
    "hint #34\n" \
    "stp x0, x1, [sp, #-32]!\n .cfi_adjust_cfa_offset 32\n" \
    "stp x2, x30, [sp, #16]\n .cfi_offset 30, -8\n" \
    "bl " #chooser "\n" \
    "mov x16, x0\n" \
    "ldp x2, x30, [sp, #16]\n .cfi_restore 30\n" \
    "ldp x0, x1, [sp], #32\n .cfi_adjust_cfa_offset -32\n" \
    "br x16\n"
#endif

/* Defines evr_NAME_stub, and begins the function that chooses for it by the first argument. */
#define DEFINE_STUB(name, parameter) \
    __asm__(".pushsection .text\n .p2align 4\n" \
            ".globl evr_" #name "_stub\n .hidden evr_" #name "_stub\n" \
            ".type evr_" #name "_stub, %function\n" \
            "evr_" #name "_stub:\n .cfi_startproc\n" \
            STUB_CODE(evr_choose_##name) \
            ".cfi_endproc\n .popsection\n"); \
    static evr_function original_##name; \
    EVR_HIDDEN void evr_##name##_stub(void); \
    EVR_HIDDEN evr_function evr_choose_##name(parameter); \
    __attribute__((used)) evr_function evr_choose_##name(parameter)
/* clang-format on */

enum {
    FINDERS_MAX = 2
};

static _Atomic evr_module_finder finders[FINDERS_MAX];

static void catch_up(void)
{
    EVR_KEEP_ERRNO;
    evr_intercept_new_modules();
}

static void *open_by_path(const char *path, int flags);

DEFINE_STUB(dlopen, const char *path)
{
    catch_up();
    const bool is_plain_path = path && strchr(path, '/') && !strchr(path, '$');
    return is_plain_path ? (evr_function)open_by_path : original_dlopen;
}

DEFINE_STUB(dlsym, void)
{
    catch_up();
    return original_dlsym;
}

DEFINE_STUB(dlvsym, void)
{
    catch_up();
    return original_dlvsym;
}

static void *open_by_path(const char *path, int flags)
{
    char rooms[FINDERS_MAX][PATH_MAX];
    for (size_t i = 0; i < FINDERS_MAX && finders[i]; i++)
        path = finders[i](path, rooms[i]);
    void *module = ((void *(*)(const char *, int))original_dlopen)(path, flags);
    catch_up();
    return module;
}

void evr_intercept_later_modules(evr_module_finder find)
{
    static const evr_interception table[] = {
        {"dlopen", evr_dlopen_stub, &original_dlopen},
        {"dlsym", evr_dlsym_stub, &original_dlsym},
        {"dlvsym", evr_dlvsym_stub, &original_dlvsym},
    };
    size_t place = 0;
    while (find && finders[place] && finders[place] != find) {
        place++;
        EVR_ASSERT(place < FINDERS_MAX);
    }
    if (find)
        finders[place] = find;
    evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
}
