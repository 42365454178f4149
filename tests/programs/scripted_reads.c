/* scripted_reads SCRIPT [KEYS] does one thing for each letter of the script. */
#include "evr.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *keys = "";

static int next_key(void)
{
    return *keys ? *keys++ - '0' : 0;
}

static void *check_elsewhere(void *unused)
{
    EVR_CHECK("elsewhere", 1);
    return unused;
}

static void act(evr_bus *bus, char letter)
{
    pthread_t thread;
    switch (letter) {
    case 'p':
        (void)EVR_POLL("key", 0, next_key());
        break;
    case 'x':
        (void)EVR_POLL("key", 0, raise(SIGSEGV));
        break;
    case 'k':
        EVR_CHECK("here", 1);
        break;
    case 'c':
        (void)EVR_CLOCK("now", 5);
        break;
    case 'v':
        (void)EVR_VALUE("dice", 4);
        break;
    case 's':
        evr_dispatch(bus);
        break;
    case 't':
        if (!pthread_create(&thread, NULL, check_elsewhere, NULL))
            pthread_join(thread, NULL);
        break;
    case 'f':
        if (!fork()) {
            check_elsewhere(NULL);
            _exit(0);
        }
        wait(NULL);
        break;
    default:
        evr_frame();
    }
}

int main(int argc, char **argv)
{
    evr_bus *bus = evr_bus_create("main");
    keys = argc > 2 ? argv[2] : "";
    evr_frame();
    for (const char *letter = argc > 1 ? argv[1] : ""; *letter; letter++)
        act(bus, *letter);
    EVR_CHECK("done", 1);
    evr_bus_destroy(bus);
    return 0;
}
