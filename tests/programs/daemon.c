/* usage: daemon HOW [DEED]
 *
 * Plays three frames, goes into the background in one of the usual ways, and plays three more. The
 * quoted words below are the ways and the deeds. The child writes "served" to stdout at its end. */
#include "evr.h"
#include "tests/support/hanging.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

typedef struct Request {
    int32_t number;
} Request;
EVR_DESCRIBE(Request, number);

static evr_bus *bus;
static int32_t total;
static const char *how, *deed = "";

static bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static void on_request(const Request *request, void *user)
{
    (void)user;
    total += request->number;
}

static void play(int32_t bias)
{
    for (int frame = 0; frame < 3; frame++) {
        evr_input(bus, Request, &(Request){getpid() % 1000});
        evr_dispatch(bus);
        EVR_CHECK("total", total + bias);
    }
}

static void destroy_bus(void)
{
    evr_bus_destroy(bus);
}

/* The parent stays until the child says that it is at work. */
static void fork_and_await_readiness(void)
{
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0)
        exit(3);
    if (fork())
        exit(read(ready[0], &byte, 1) == 1 && !is(deed, "parent_fails") ? 0 : 3);
    setsid();
    play(is(deed, "differs_at_once"));
    if (write(ready[1], &byte, 1) != 1)
        exit(3);
}

/* Returns once every other process has closed its copy of the pipe. */
static void await_closing(const int ends[2])
{
    char byte;
    close(ends[1]);
    if (read(ends[0], &byte, 1) != 0)
        exit(3);
}

/* The child detaches itself as a daemon would, but the parent is the one that goes on. */
static void use_helper(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        exit(3);
    if (fork() == 0) {
        if (is(how, "opens") ? daemon(1, 1) != 0 : setsid() < 0)
            _exit(3);
        if (!is(how, "opens"))
            EVR_CHECK("helped", 1);
        _exit(0);
    }
    if (is(how, "helper") && wait(NULL) < 0)
        exit(3);
    await_closing(ends);
}

/* The worker makes its check a moment after the parent has gone on without it. */
static void leave_worker(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        exit(3);
    if (fork() == 0) {
        await_closing(ends);
        usleep(20000);
        if (!is(deed, "idles"))
            EVR_CHECK("worked", 1);
        _exit(0);
    }
    EVR_CHECK("forked", 1);
    close(ends[1]);
}

/* True in a parent that is to return from main. */
static bool go_into_background(void)
{
    if (is(how, "daemon") && daemon(1, 1) != 0)
        exit(3);
    if (is(how, "twice")) {
        if (fork())
            exit(0);
        setsid();
        if (fork())
            _exit(0);
    }
    if (is(how, "ready"))
        fork_and_await_readiness();
    if (is(how, "jailed") && (chroot(".") != 0 || daemon(1, 1) != 0))
        exit(3);
    /* The rest are no daemons. */
    if (is(how, "helper") || is(how, "piped_helper") || is(how, "opens"))
        use_helper();
    if (is(how, "worker"))
        leave_worker();
    if (is(how, "launches") && !fork())
        execlp("true", "true", (char *)NULL);
    if (is(how, "waits") && fork())
        exit(wait(NULL) < 0);
    return is(how, "launches") || (is(how, "returns") && fork());
}

int main(int count, char **words)
{
    how = words[1];
    deed = count > 2 ? words[2] : deed;
    if (is(deed, "by_call") && evr_record_start("run.evr", NULL, NULL) != EVR_OK)
        return 3;
    bus = evr_bus_create("main");
    evr_register(bus, Request);
    evr_subscribe(bus, Request, on_request, NULL);
    atexit(destroy_bus);
    play(0);
    if (go_into_background())
        return 0;
    play(is(deed, "differs"));
    if (is(deed, "crashes"))
        abort();
    if (is(deed, "hangs"))
        hang();
    if (is(deed, "pauses") && dprintf(STDOUT_FILENO, "paused\n") > 0)
        pause();
    EVR_CHECK("last", total);
    if (is(deed, "by_call") && evr_record_stop(NULL) != EVR_OK)
        return 3;
    puts("served");
}
