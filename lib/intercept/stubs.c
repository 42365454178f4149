/* The stubs are a row of small entries, each of which loads its own number and joins the common
 * code. That saves the argument registers as an array, calls evr_stub_choose, restores them and
 * jumps to the result. */
#include "intercept/stubs.h"

#include "base/assertion.h"
#include "base/compiler.h"

#define STUBS_MAX 256
#define STUB_BYTES 16

/* clang-format off */
#ifdef __x86_64__
#define PUSH(name) "push %" #name "\n .cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" #name "\n .cfi_adjust_cfa_offset -8\n"
#define ENTRY_CODE "endbr64\n mov $.Levr_stub_number, %r11d\n jmp .Levr_stub_common\n"
#define COMMON_CODE \
    PUSH(rax) PUSH(r9) PUSH(r8) PUSH(rcx) PUSH(rdx) PUSH(rsi) PUSH(rdi) \
    "mov %r11d, %edi\n mov %rsp, %rsi\n mov 56(%rsp), %rdx\n" \
    "call evr_stub_choose\n" \
    "mov %rax, %r11\n" \
    POP(rdi) POP(rsi) POP(rdx) POP(rcx) POP(r8) POP(r9) POP(rax) \
    "jmp *%r11\n"
#else
#define ENTRY_CODE "hint #34\n mov w17, #.Levr_stub_number\n b .Levr_stub_common\n"
#define COMMON_CODE \
    "stp x0, x1, [sp, #-80]!\n .cfi_adjust_cfa_offset 80\n" \
    "stp x2, x3, [sp, #16]\n stp x4, x5, [sp, #32]\n stp x6, x7, [sp, #48]\n" \
    "stp x8, x30, [sp, #64]\n .cfi_offset 30, -8\n" \
    "mov w0, w17\n mov x1, sp\n mov x2, x30\n" \
    "bl evr_stub_choose\n" \
    "mov x16, x0\n" \
    "ldp x8, x30, [sp, #64]\n .cfi_restore 30\n" \
    "ldp x6, x7, [sp, #48]\n ldp x4, x5, [sp, #32]\n ldp x2, x3, [sp, #16]\n" \
    "ldp x0, x1, [sp], #80\n .cfi_adjust_cfa_offset -80\n" \
    "br x16\n"
#endif

#define TEXT_OF_(number) #number
#define TEXT_OF(number) TEXT_OF_(number)

__asm__(".pushsection .text\n .balign " TEXT_OF(STUB_BYTES) "\n"
        ".globl evr_stubs\n .hidden evr_stubs\n .type evr_stubs, %function\n"
        "evr_stubs:\n .cfi_startproc\n"
        ".set .Levr_stub_number, 0\n"
        ".rept " TEXT_OF(STUBS_MAX) "\n"
        ENTRY_CODE
        ".balign " TEXT_OF(STUB_BYTES) "\n"
        ".set .Levr_stub_number, .Levr_stub_number + 1\n"
        ".endr\n"
        ".Levr_stub_common:\n"
        COMMON_CODE
        ".cfi_endproc\n .size evr_stubs, . - evr_stubs\n .popsection\n");
/* clang-format on */

EVR_HIDDEN void evr_stubs(void);
EVR_HIDDEN evr_function evr_stub_choose(uint32_t number, uintptr_t *arguments, const void *caller);

static struct {
    evr_chooser *choose;
    const void *context;
} stubs[STUBS_MAX];
static size_t stub_count;

__attribute__((used)) evr_function evr_stub_choose(uint32_t number, uintptr_t *arguments,
                                                   const void *caller)
{
    return stubs[number].choose(stubs[number].context, arguments, caller);
}

evr_function evr_stub_create(evr_chooser *choose, const void *context)
{
    EVR_ASSERT(stub_count < STUBS_MAX);
    stubs[stub_count].choose = choose;
    stubs[stub_count].context = context;
    return (evr_function)((uintptr_t)evr_stubs + stub_count++ * STUB_BYTES);
}
