/* usage: busless [DEED]
 *
 * Three frames of one read and one check, with no bus. The deeds are the quoted words below. Its
 * stdout is buffered, so whatever ends it has to flush. */
#include "evr.h"
#include "tests/support/hanging.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *deed = "";
static int early_seed;

static bool does(const char *name)
{
    return strcmp(deed, name) == 0;
}

__attribute__((constructor)) static void read_before_main(void)
{
    early_seed = EVR_VALUE("early", getpid());
}

static void check_after_main(void)
{
    EVR_CHECK("late", early_seed + does("cheat_late"));
}

__attribute__((destructor)) static void check_last_of_all(void)
{
    if (does("crash_last"))
        abort();
    EVR_CHECK("last", does("cheat_last"));
}

static void start_child(const char *program)
{
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        if (does("exec"))
            execl(program, program, "child", NULL);
        EVR_CHECK("forked", getpid());
        exit(0);
    }
    waitpid(child, NULL, 0);
}

static void *exit_here(void *unused)
{
    (void)unused;
    exit(4);
}

static void *wait_for_a_line(void *stream)
{
    fgetc(stream);
    return NULL;
}

/* Returns once another thread holds a stream's lock, which it will never give up. */
static void block_a_reader(void)
{
    int ends[2];
    pthread_t thread;
    FILE *never = pipe(ends) == 0 ? fdopen(ends[0], "r") : NULL;
    if (!never || pthread_create(&thread, NULL, wait_for_a_line, never) != 0)
        abort();
    while (ftrylockfile(never) == 0) {
        funlockfile(never);
        usleep(1000);
    }
}

static void interrupt_work(const char *program)
{
    if (does("exec") || does("fork"))
        start_child(program);
    for (int descriptor = 3; does("close") && descriptor < 1024; descriptor++)
        close(descriptor);
    if (does("cheat"))
        block_a_reader();
    if (does("hang"))
        hang();
}

int main(int count, char **arguments)
{
    deed = count > 1 ? arguments[1] : "";
    if (does("child"))
        return printf("the child %s\n", getenv("EVR_LEAN") ? "has options" : "is free") < 0;
    atexit(check_after_main);
    for (int frame = 0; frame < 3; frame++) {
        const int state = early_seed + EVR_VALUE("roll", getppid());
        printf("frame %d state %d\n", frame, state);
        if (frame == 1)
            interrupt_work(arguments[0]);
        EVR_CHECK("state", state + (frame == 1 && does("cheat")));
        evr_frame();
    }
    pthread_t thread;
    if (does("exit_aside") && pthread_create(&thread, NULL, exit_here, NULL) == 0)
        pthread_join(thread, NULL);
    if (does("pthread_exit"))
        pthread_exit(NULL);
    return getenv("BUSLESS_FAILS") ? 3 : 0;
}
