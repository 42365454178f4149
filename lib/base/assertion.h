/* Internal invariants. The sanitizer builds check them; a user's mistake is never one of these. */
#ifndef EVR_BASE_ASSERTION_H
#define EVR_BASE_ASSERTION_H

#ifdef EVR_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define EVR_ASSERT(condition) assert(condition)
#else
#define EVR_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
