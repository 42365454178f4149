#include "intercept/signal_stacks.h"

#include "base/own_calls.h"
#include "intercept/wrappers.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    STACK_BYTES = 128 << 10
};

/* A new thread finds this at the far end of its signal stack. */
typedef struct start {
    void *(*run)(void *argument);
    void *argument;
} start;

static atomic_bool are_provided;
static pthread_key_t stack_key;
static _Thread_local void *own_stack __attribute__((tls_model("initial-exec")));

static bool is_own(const stack_t *stack)
{
    return own_stack && stack->ss_sp == own_stack && !(stack->ss_flags & SS_DISABLE);
}

EVR_WRAPPER(int, sigaltstack, (const stack_t *stack, stack_t *old))
{
    const int status = EVR_REAL(sigaltstack)(stack, old);
    /* A handler that does run there may need to know. */
    if (status == 0 && old && is_own(old) && !(old->ss_flags & SS_ONSTACK))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return status;
}

static void *create_stack(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    return stack == MAP_FAILED ? NULL : stack;
}

static void use_stack(void *stack)
{
    stack_t now;
    own_stack = stack;
    pthread_setspecific(stack_key, stack);
    if (EVR_REAL(sigaltstack)(NULL, &now) == 0 && now.ss_flags & SS_DISABLE)
        EVR_REAL(sigaltstack)(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
}

/* False if the thread is running on it. */
static bool stop_using_stack(void)
{
    stack_t now;
    return !own_stack || EVR_REAL(sigaltstack)(NULL, &now) != 0 || !is_own(&now) ||
           EVR_REAL(sigaltstack)(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0;
}

static void destroy_stack(void *stack)
{
    if (stop_using_stack())
        munmap(stack, STACK_BYTES);
    own_stack = NULL;
}

static void *run_with_signal_stack(void *stack)
{
    const start wanted = *(const start *)stack;
    use_stack(stack);
    return wanted.run(wanted.argument);
}

EVR_WRAPPER(int, pthread_create,
            (pthread_t * thread, const pthread_attr_t *settings, void *(*run)(void *),
             void *argument))
{
    start *stack = are_provided && !evr_makes_own_calls ? create_stack() : NULL;
    if (!stack)
        return EVR_REAL(pthread_create)(thread, settings, run, argument);
    *stack = (start){run, argument};
    const int failure = EVR_REAL(pthread_create)(thread, settings, run_with_signal_stack, stack);
    if (failure)
        munmap(stack, STACK_BYTES);
    return failure;
}

void evr_signal_stacks_provide(void)
{
    static const evr_interception table[] = {EVR_WRAPS(sigaltstack) EVR_WRAPS(pthread_create)};
    static bool has_key;
    evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
    has_key = has_key || pthread_key_create(&stack_key, destroy_stack) == 0;
    are_provided = has_key && original_sigaltstack;
    void *stack = own_stack || !are_provided ? own_stack : create_stack();
    if (stack)
        use_stack(stack);
}

void evr_signal_stacks_withdraw(void)
{
    are_provided = false;
    stop_using_stack();
}
