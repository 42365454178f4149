/* All that evr-bare needs beyond C11, apart from wake-ups (platform/wakeup.h). A build takes one of
 * linux.c, posix.c and windows.c from platform/systems, and with the first two also unix.c. */
#ifndef EVR_PLATFORM_SYSTEM_H
#define EVR_PLATFORM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32

/* Each is one pointer, which saves every file from including windows.h. */
typedef struct evr_mutex {
    void *state;
} evr_mutex, evr_once_flag;
/* clang-format off */
#define EVR_MUTEX_INIT {0}
#define EVR_ONCE_INIT {0}
/* clang-format on */

void evr_mutex_lock(evr_mutex *mutex);
void evr_mutex_unlock(evr_mutex *mutex);
void evr_once(evr_once_flag *flag, void (*run)(void));
#define evr_mutex_destroy(mutex) (void)(mutex)
#define evr_at_fork(before, in_parent, in_child)                                                   \
    ((void)(before), (void)(in_parent), (void)(in_child))

#else

#include <pthread.h>

typedef pthread_mutex_t evr_mutex;
typedef pthread_once_t evr_once_flag;
#define EVR_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define EVR_ONCE_INIT PTHREAD_ONCE_INIT

#define evr_mutex_lock pthread_mutex_lock
#define evr_mutex_unlock pthread_mutex_unlock
#define evr_once pthread_once
#define evr_mutex_destroy pthread_mutex_destroy
#define evr_at_fork pthread_atfork

/* The thread takes no signals. A `stack_bytes` of 0 is the default. */
bool evr_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *context);

#endif

/* Runs a function on a new thread, and waits for it. False if that cannot be started. */
bool evr_run_with_stack(size_t stack_bytes, void *(*run)(void *), void *context);

void evr_yield(void);

uint64_t evr_monotonic_ns(void);

/* Zeroed memory, or NULL. A signal handler may call these. */
void *evr_pages_map(size_t size);
void evr_pages_unmap(void *pages, size_t size);

/* False on a fiber's stack, and if that cannot be found out. */
bool evr_is_on_threads_own_stack(uintptr_t address);

/* The executable or a shared library, as a range of addresses. */
typedef struct evr_module {
    uintptr_t start, size;
} evr_module;

static inline bool evr_module_holds(evr_module module, uintptr_t address)
{
    return address - module.start < module.size;
}

/* From its ELF or PE header. It is empty on a system where evr does not follow unloadings. */
evr_module evr_module_of_header(const void *header);

bool evr_is_in_executable(uintptr_t address);

/* Whether `address` cannot be unloaded before `other` is.
 */
bool evr_stays_loaded_with(uintptr_t address, uintptr_t other);

#endif
