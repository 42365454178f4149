/* Usage: host HABIT [FRAMES]
 * A program with one of the habits that a recorder could break. It publishes before and after,
 * prints "done" and exits 0 if the habit worked as it does without evr. */
#include <evr.h>

#include "platform/ticks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Tick {
    uint64_t serial;
    double ratio;
} Tick;
EVR_DESCRIBE(Tick, serial, ratio);

static evr_bus *bus;
static uint64_t ticks, frames = 20;
static char *self;

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("failed: %s\n", #condition);                                                    \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static void on_tick(const Tick *tick, void *user)
{
    (void)tick, (void)user;
    ticks++;
}

static void play(void)
{
    for (uint64_t frame = 0; frame < frames; frame++) {
        errno = EDOM;
        for (int i = 0; i < 100; i++)
            evr_enqueue(bus, Tick, &(Tick){ticks, 1.5});
        evr_dispatch(bus);
        EVR_CHECK("ticks", ticks);
        evr_frame();
        REQUIRE(errno == EDOM);
    }
}

static void nothing(void)
{
}

static void await_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void forks(void)
{
    const pid_t child = fork();
    if (child == 0) {
        play();
        exit(0);
    }
    await_success(child);
}

/* The child outlives this program, and must not keep its recording looking live. */
static void leaves_a_child(void)
{
    if (fork() == 0) {
        close_range(0, ~0u, 0);
        for (int waited = 0; waited < 6000 && access("linger", F_OK) == 0; waited++)
            usleep(10000);
        _exit(0);
    }
    raise(SIGKILL);
}

static void runs_itself(void)
{
    const pid_t child = fork();
    if (child == 0)
        execv(self, (char *[]){self, (char[]){"nothing"}, NULL});
    await_success(child);
}

static void becomes_another_program(void)
{
    execlp("echo", "echo", "done", (char *)NULL);
}

static void changes_directory(void)
{
    mkdir("elsewhere", 0700);
    REQUIRE(chdir("elsewhere") == 0);
}

/* Whatever numbers the recorder had would now be this file's. */
static void closes_descriptors(void)
{
    struct stat status;
    close_range(3, ~0u, 0);
    const int file = open("own", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 600; i++)
        REQUIRE(dup(file) >= 0);
    for (int i = 0; i < 40; i++)
        play();
    REQUIRE(file == 3 && fstat(file, &status) == 0 && status.st_size == 0);
}

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    REQUIRE(pthread_join(main_thread, NULL) == 0);
    printf("done\n");
    return unused;
}

static void ends_main_thread(void)
{
    pthread_t last;
    main_thread = pthread_self();
    REQUIRE(pthread_create(&last, NULL, outlive_main, NULL) == 0);
    pthread_detach(last);
    play();
    evr_bus_destroy(bus);
    pthread_exit(NULL);
}

static void uses_decimal_comma(void)
{
    char text[16];
    REQUIRE(setlocale(LC_ALL, "") != NULL);
    EVR_CHECK("ratio", 1.5);
    play();
    snprintf(text, sizeof text, "%.1f", 1.5);
    REQUIRE(strcmp(text, "1,5") == 0);
}

/* If any thread of evr's could take this signal, it would kill the process. */
static void reads_signals(void)
{
    sigset_t wanted;
    struct signalfd_siginfo signal_read;
    struct sigaction action;
    for (int number = 1; number < SIGRTMIN - 2; number++)
        REQUIRE(sigaction(number, NULL, &action) == 0 &&
                (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    const int file = signalfd(-1, &wanted, 0);
    for (int i = 0; i < 20; i++) {
        kill(getpid(), SIGUSR1);
        play();
        REQUIRE(read(file, &signal_read, sizeof signal_read) > 0 &&
                signal_read.ssi_signo == SIGUSR1);
    }
}

static void uses_sqlite(void)
{
    sqlite3 *database;
    REQUIRE(sqlite3_open("own.db", &database) == SQLITE_OK);
    sqlite3_exec(database, "PRAGMA journal_mode = WAL; CREATE TABLE t (n)", NULL, NULL, NULL);
    for (int i = 0; i < 10; i++) {
        play();
        REQUIRE(sqlite3_exec(database, "INSERT INTO t VALUES (1)", NULL, NULL, NULL) == SQLITE_OK);
    }
    REQUIRE(sqlite3_close(database) == SQLITE_OK);
}

static void waits_for_a_line(void)
{
    printf("waiting\n");
    fflush(stdout);
    getchar();
}

static void reports_memory(void)
{
    char line[256];
    play();
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            fputs(line, stdout);
    fclose(status);
}

static void is_alone(void)
{
    int threads = -2;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks))
        threads++;
    closedir(tasks);
    REQUIRE(threads == 1);
    REQUIRE(wait(NULL) == -1 && errno == ECHILD);
    REQUIRE(dup(STDIN_FILENO) == STDERR_FILENO + 1);
}

static void *use_sqlite_until(void *done)
{
    for (sqlite3 *database; !*(atomic_bool *)done; sqlite3_close(database))
        sqlite3_open(":memory:", &database);
    return NULL;
}

static void records_among_threads(void)
{
    pthread_t thread;
    atomic_bool done = false;
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    REQUIRE(pthread_create(&thread, NULL, use_sqlite_until, &done) == 0);
    REQUIRE(evr_record_start("run.evr", NULL, NULL) == EVR_OK);
    done = true;
    pthread_join(thread, NULL);
    play();
    REQUIRE(wait(NULL) == -1 && errno == ECHILD);
    REQUIRE(evr_record_stop(NULL) == EVR_OK);
}

static void configures_sqlite(void)
{
    REQUIRE(sqlite3_config(SQLITE_CONFIG_MULTITHREAD) == SQLITE_OK);
    for (int i = 0; i < 20; i++) {
        play();
        sqlite3 *database;
        const pid_t child = fork();
        if (child == 0)
            _exit(sqlite3_open(":memory:", &database));
        await_success(child);
    }
}

#ifdef __x86_64__
static void count_from_zero(int signal_number, siginfo_t *details, void *context)
{
    static greg_t count;
    (void)signal_number, (void)details;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RAX] = count += 1000;
    registers[REG_RDX] = 0;
    const bool reads_core_too = ((const uint8_t *)registers[REG_RIP])[1] == 1;
    registers[REG_RIP] += reads_core_too ? 3 : 2;
}
#endif

/* As on waking from suspend. From here on, reading the counter faults, and a handler answers. */
static void restarts_the_counter(void)
{
#ifdef __x86_64__
    const struct sigaction action = {.sa_sigaction = count_from_zero, .sa_flags = SA_SIGINFO};
    if (evr_ticks_use_counter && sigaction(SIGSEGV, &action, NULL) == 0 &&
        prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0) {
        play();
        prctl(PR_SET_TSC, PR_TSC_ENABLE);
        return;
    }
#endif
    printf("not ");
}

#define HABIT(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABIT(nothing),
                  HABIT(forks),
                  HABIT(leaves_a_child),
                  HABIT(runs_itself),
                  HABIT(is_alone),
                  HABIT(becomes_another_program),
                  HABIT(changes_directory),
                  HABIT(closes_descriptors),
                  HABIT(ends_main_thread),
                  HABIT(uses_decimal_comma),
                  HABIT(reads_signals),
                  HABIT(uses_sqlite),
                  HABIT(waits_for_a_line),
                  HABIT(reports_memory),
                  HABIT(records_among_threads),
                  HABIT(configures_sqlite),
                  HABIT(restarts_the_counter)};
    size_t habit = 0;
    while (argc > 1 && strcmp(habits[habit].name, argv[1]) != 0)
        REQUIRE(++habit < sizeof habits / sizeof *habits);
    self = argv[0];
    frames = argc > 2 ? strtoull(argv[2], NULL, 10) : frames;
    bus = evr_bus_create("main");
    evr_register(bus, Tick);
    evr_subscribe(bus, Tick, on_tick, NULL);
    play();
    habits[habit].run();
    play();
    evr_bus_destroy(bus);
    printf("done\n");
}
