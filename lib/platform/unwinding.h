/* Walking the calling thread's stack with the compiler's unwinder. */
#ifndef EVR_PLATFORM_UNWINDING_H
#define EVR_PLATFORM_UNWINDING_H

#include "base/compiler.h"

#include <stdint.h>
#include <unwind.h>

/* As _Unwind_Backtrace, but with no frames where that would abort. A static executable has its
 * unwind tables only after its first constructors, and loses them before its last destructors. */
EVR_ALWAYS_INLINE void evr_unwind(_Unwind_Trace_Fn visit, void *context)
{
#ifdef __linux__
    if (!_Unwind_FindEnclosingFunction((void *)((uintptr_t)visit + 1)))
        return;
#endif
    _Unwind_Backtrace(visit, context);
}

#endif
