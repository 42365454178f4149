#include "bus/stack.h"

#include <unwind.h>

typedef struct search {
    evr_stack_mark mark;
    bool found;
} search;

/* The first caller whose stack begins above the marked frame made the call that is there now. */
static _Unwind_Reason_Code examine(struct _Unwind_Context *caller, void *context)
{
    search *wanted = context;
    if (_Unwind_GetCFA(caller) <= wanted->mark.frame)
        return _URC_NO_REASON;
    wanted->found = _Unwind_GetIP(caller) == wanted->mark.return_address;
    return _URC_END_OF_STACK;
}

bool evr_stack_has(evr_stack_mark mark)
{
    search wanted = {mark, true};
    _Unwind_Backtrace(examine, &wanted);
    return wanted.found;
}
