/* A wakeup is an event, which a timer of the thread pool sets too. Windows keeps handles within 32
 * bits, so the event's serves as the descriptor. */
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602

#include "platform/system.h"
#include "platform/wakeup.h"

#include <errno.h>
#include <stdlib.h>
#include <windows.h>

_Static_assert(sizeof(evr_mutex) == sizeof(SRWLOCK) && sizeof(evr_once_flag) == sizeof(INIT_ONCE),
               "system.h stands in for these");

void evr_mutex_lock(evr_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void evr_mutex_unlock(evr_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void evr_once(evr_once_flag *flag, void (*run)(void))
{
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)flag, 0, &is_first, NULL) && is_first) {
        run();
        InitOnceComplete((INIT_ONCE *)flag, 0, NULL);
    }
}

typedef struct task {
    void *(*run)(void *);
    void *context;
} task;

static DWORD WINAPI run_task(void *given)
{
    const task *wanted = given;
    wanted->run(wanted->context);
    return 0;
}

bool evr_run_with_stack(size_t stack_bytes, void *(*run)(void *), void *context)
{
    task wanted = {run, context};
    HANDLE thread =
        CreateThread(NULL, stack_bytes, run_task, &wanted, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return false;
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return true;
}

void evr_yield(void)
{
    SwitchToThread();
}

uint64_t evr_monotonic_ns(void)
{
    const LONGLONG second_ns = 1000000000;
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(count.QuadPart / rate.QuadPart * second_ns +
                      count.QuadPart % rate.QuadPart * second_ns / rate.QuadPart);
}

void *evr_pages_map(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void evr_pages_unmap(void *pages, size_t size)
{
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

bool evr_is_on_threads_own_stack(uintptr_t address)
{
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    return !IsThreadAFiber() && address >= low && address < high;
}

evr_module evr_module_of_header(const void *header)
{
    const IMAGE_DOS_HEADER *dos = header;
    const IMAGE_NT_HEADERS *image = (const void *)((const char *)header + dos->e_lfanew);
    return (evr_module){(uintptr_t)header, image->OptionalHeader.SizeOfImage};
}

bool evr_is_in_executable(uintptr_t address)
{
    return evr_module_holds(evr_module_of_header(GetModuleHandleW(NULL)), address);
}

bool evr_stays_loaded_with(uintptr_t address, uintptr_t other)
{
    void *header;
    return evr_is_in_executable(address) || (RtlPcToFileHeader((void *)address, &header) &&
                                             evr_module_holds(evr_module_of_header(header), other));
}

typedef struct windows_wakeup {
    evr_wakeup common;
    TP_TIMER *timer;
} windows_wakeup;

static TP_TIMER *timer_of(evr_wakeup *wakeup)
{
    return ((windows_wakeup *)wakeup)->timer;
}

static void CALLBACK on_timer(TP_CALLBACK_INSTANCE *instance, void *wakeup, TP_TIMER *timer)
{
    (void)instance, (void)timer;
    evr_wakeup_signal(wakeup);
}

evr_wakeup *evr_wakeup_open(void)
{
    windows_wakeup *self = calloc(1, sizeof *self);
    HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (self && event && (self->timer = CreateThreadpoolTimer(on_timer, self, NULL))) {
        self->common.fd = HandleToLong(event);
        return &self->common;
    }
    if (event)
        CloseHandle(event);
    free(self);
    errno = ENOMEM;
    return NULL;
}

void evr_wakeup_close(evr_wakeup *wakeup)
{
    evr_wakeup_set_timer(wakeup, EVR_WAKEUP_NEVER);
    WaitForThreadpoolTimerCallbacks(timer_of(wakeup), TRUE);
    CloseThreadpoolTimer(timer_of(wakeup));
    CloseHandle(LongToHandle(wakeup->fd));
    free(wakeup);
}

void evr_wakeup_renew_in_child(evr_wakeup *wakeup)
{
    (void)wakeup;
}

void evr_wakeup_signal(evr_wakeup *wakeup)
{
    SetEvent(LongToHandle(wakeup->fd));
}

void evr_wakeup_clear(evr_wakeup *wakeup)
{
    ResetEvent(LongToHandle(wakeup->fd));
}

void evr_wakeup_set_timer(evr_wakeup *wakeup, uint64_t delay_ns)
{
    /* A negative time counts from now, in steps of 100 ns. */
    const uint64_t due = 0 - (uint64_t)evr_wakeup_timeout_ms(delay_ns) * 10000;
    FILETIME when = {(DWORD)due, (DWORD)(due >> 32)};
    SetThreadpoolTimer(timer_of(wakeup), delay_ns == EVR_WAKEUP_NEVER ? NULL : &when, 0, 0);
}

bool evr_wakeup_sleep(evr_wakeup *wakeup, uint64_t timeout_ns)
{
    return WaitForSingleObject(LongToHandle(wakeup->fd),
                               (DWORD)evr_wakeup_timeout_ms(timeout_ns)) == WAIT_OBJECT_0;
}
