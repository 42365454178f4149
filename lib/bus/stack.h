/* Telling a call that is still running from one that a longjmp has left. */
#ifndef EVR_BUS_STACK_H
#define EVR_BUS_STACK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct evr_stack_mark {
    uintptr_t frame, return_address;
} evr_stack_mark;

#define EVR_STACK_MARK()                                                                           \
    ((evr_stack_mark){(uintptr_t)__builtin_frame_address(0),                                       \
                      (uintptr_t)__builtin_return_address(0)})

/* Whether the call that made the mark is among this thread's callers. It reads only live frames.
 * Where code without unwind tables hides the answer it says yes, which is the safe mistake. */
bool evr_stack_has(evr_stack_mark mark);

#endif
