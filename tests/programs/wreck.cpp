// Fails in the way that its first argument names, on the third of the keys that follow. The tests
// find the lines by their comments.
#include "tests/support/hanging.h"

#include <cassert>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <evr.h>
#include <pthread.h>
#include <sys/mman.h>

struct Key {
    int code;
};
EVR_DESCRIBE(Key, code);

#define UNCHECKED __attribute__((no_sanitize("undefined", "address")))
#define CALLED __attribute__((noinline)) UNCHECKED

static const char *way;
static int *volatile nowhere;
static void *volatile wild = reinterpret_cast<void *>(64);
static void (*volatile no_function)();
static volatile int sink;
static sigjmp_buf recovery;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

namespace ship
{

struct Hull {
    UNCHECKED __attribute__((always_inline)) static void pierce()
    {
        *nowhere = 1; // pierce
    }

    CALLED static void strike()
    {
        pierce(); // strike
        sink = 1;
    }
};

} // namespace ship

CALLED static int descend(int depth)
{
    volatile char room[200];
    room[0] = static_cast<char>(depth);
    sink = sink < 0 ? 0 : descend(depth + 1); // descend
    return room[0];
}

CALLED static void smash()
{
    *static_cast<void *volatile *>(__builtin_frame_address(0)) = nullptr;
    static_cast<void *volatile *>(__builtin_frame_address(0))[1] = reinterpret_cast<void *>(64);
    raise(SIGABRT); // smash
    sink = 1;
}

static void *on_thread(void *)
{
    if (is("thread"))
        ship::Hull::strike();
    else
        descend(0);
    sink = 1;
    return nullptr;
}

static void on_signal(int number)
{
    (void)!write(STDOUT_FILENO, "handled\n", 8);
    if (is("exits"))
        _exit(3);
    if (is("recovers"))
        siglongjmp(recovery, 1);
    if (is("aborts"))
        abort();
    if (is("resets")) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void handle(int number, unsigned flags)
{
    struct sigaction action = {}, old;
    action.sa_handler = on_signal;
    action.sa_flags = static_cast<int>(flags);
    if (sigaction(number, &action, &old) != 0 || old.sa_handler != SIG_DFL ||
        sigaction(number, nullptr, &old) != 0 || old.sa_handler != on_signal)
        exit(9);
}

static void announce_hang()
{
    begin_hang();
    (void)!write(STDOUT_FILENO, "hangs\n", 6);
}

CALLED static void spin()
{
    announce_hang();
    /* clang-format off */
    for (;;) sink = 0; // spin
    /* clang-format on */
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold_lock(void *has_it)
{
    pthread_setname_np(pthread_self(), "holder");
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(static_cast<pthread_barrier_t *>(has_it));
    spin();
    return nullptr;
}

CALLED static void deadlock()
{
    pthread_t thread;
    pthread_barrier_t has_it;
    pthread_barrier_init(&has_it, nullptr, 2);
    pthread_create(&thread, nullptr, hold_lock, &has_it);
    pthread_barrier_wait(&has_it);
    pthread_mutex_lock(&lock); // deadlock
    sink = 1;
}

CALLED static void fail()
{
    pthread_t thread;
    if (is("assert") || is("handles-abort"))
        assert(sink < 0); // assert
    if (is("overflow"))
        descend(0);
    if (is("smash"))
        smash();
    if (is("call"))
        no_function(); // call
    if (is("free"))
        free(wild); // free
    if (is("thread") || is("thread-overflow")) {
        pthread_create(&thread, nullptr, on_thread, nullptr);
        pthread_join(thread, nullptr);
    }
    if (is("spin") || is("ignores"))
        spin();
    if (is("deadlock"))
        deadlock();
    if (is("sleep")) {
        announce_hang();
        sleep(1000); // sleep
        return;
    }
    if (!is("recovers") || !sigsetjmp(recovery, 1))
        ship::Hull::strike();
    sink = 1;
}

// With "two", key 2 crashes on one line after a key 1, and on another without.
UNCHECKED static void on_key(const Key *key, void *)
{
    static int keys, ones;
    ones += key->code == 1;
    if (!is("two") && ++keys == 3)
        fail(); // fail
    if (is("two") && key->code == 2 && ones)
        nowhere[1] = 1; // first
    if (is("two") && key->code == 2)
        nowhere[2] = 2; // second
}

int main(int count, char **arguments)
{
    way = arguments[1];
    if (count > 2 && evr_record_start(arguments[2], nullptr, nullptr) != EVR_OK)
        return 8;
    stack_t stack;
    if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return 7;
    for (const int number : {SIGTERM, SIGURG})
        if (signal(number, SIG_DFL) != SIG_DFL)
            return 6;
    if (is("exits") || is("recovers") || is("aborts") || is("resets") || is("once"))
        handle(SIGSEGV, is("once") ? SA_RESETHAND | SA_NODEFER : 0);
    if (is("handles-abort") || is("ignores"))
        handle(is("ignores") ? SIGINT : SIGABRT, 0);
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Key);
    evr_subscribe(bus, Key, on_key, nullptr);
    for (const int code : {0, 1, 0, 2, 0}) {
        const Key key = {code};
        evr_input(bus, Key, &key);
        evr_dispatch(bus); // dispatch
    }
    evr_bus_destroy(bus);
}
