/* Hints for the paths that run once for every event. */
#ifndef EVR_BASE_COMPILER_H
#define EVR_BASE_COMPILER_H

#include "evr/status.h"

#define EVR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Lets the compiler drop the code for the cases in which this would be false. */
#define EVR_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
/* For a loop over a row's columns, whose kinds are then known as it is compiled. */
#define EVR_UNROLLED _Pragma("GCC unroll 24")

#define EVR_NOINLINE static __attribute__((noinline))
#define EVR_ALWAYS_INLINE static inline __attribute__((always_inline))

/* For a global's declaration, so that other files reach it directly and not through a table. */
#define EVR_HIDDEN EVR_HIDDEN_

#endif
