// A marked program that forgot something. Each argument is one step: most make an outside call with
// no read around it, and check its result. With "draw_" in front, the result is not checked.
#include <evr.h>

#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <pthread.h>
#include <random>
#include <semaphore.h>
#include <string>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace
{

long read_save()
{
    long runs = 0;
    if (FILE *file = fopen("hi.sav", "r")) { // site: save
        if (fscanf(file, "%ld", &runs) != 1)
            runs = 0;
        fclose(file);
    }
    return runs;
}

void write_file(const char *path, long number)
{
    FILE *file = fopen(path, "w");
    fprintf(file, "%ld\n", number);
    fclose(file);
}

long read_device()
{
    long bits = 0;
    const int file = open("/dev/urandom", O_RDONLY); // site: device
    const bool has_read = read(file, &bits, sizeof bits) > 0;
    close(file);
    return has_read ? bits : 0;
}

// Whether timed waits work. One deadline comes from a clock that evr sees, and one does not.
long meets_deadlines()
{
    sem_t done;
    sem_init(&done, 0, 0);
    timespec now, later;
    timespec_get(&now, TIME_UTC);
    const bool times_out = sem_timedwait(&done, &now) != 0;
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &later);
    later.tv_sec += 600;
    std::thread worker([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        sem_post(&done);
    });
    const bool is_in_time = sem_timedwait(&done, &later) == 0;
    worker.join();
    return times_out && is_in_time;
}

sigjmp_buf escape;

// A handler makes a call of its own, and then leaves the blocking call that it interrupted.
long leave_blocking_call()
{
    int ends[2];
    char byte;
    if (pipe(ends) != 0)
        return -1;
    signal(SIGALRM, [](int) { siglongjmp(escape, getppid() + 1); }); // site: handler
    const itimerval soon = {{0, 0}, {0, 2000}};
    if (!sigsetjmp(escape, 1))
        return setitimer(ITIMER_REAL, &soon, nullptr) + read(ends[0], &byte, 1);
    return 1;
}

long keeps_errno()
{
    errno = EDOM;
    const bool kept = !getenv("EVR_TEST_UNSET") && errno == EDOM;
    return kept && open("missing/file", O_RDONLY) < 0 && errno == ENOENT;
}

__attribute__((noinline)) long call_in_children()
{
    if (!fork())
        _exit(arc4random() == 1);
    if (!vfork())             // NOLINT(*vfork)
        _exit(getpid() == 1); // NOLINT(*Vfork): this call is what is tested
    while (wait(nullptr) > 0)
        continue;
    return 1;
}

long open_many()
{
    for (int i = 0; i < 5000; i++)
        (void)!access(("asset" + std::to_string(i)).c_str(), R_OK); // site: assets
    return 1;
}

long outside(const std::string &name)
{
    long bits = 0;
    if (name == "seed")
        return time(nullptr) / 1000000; // site: seed
    if (name == "fps")
        return time(nullptr) + 1; // site: fps
    if (name == "chrono")
        bits = std::chrono::steady_clock::now().time_since_epoch().count(); // site: chrono
    if (name == "dice")
        bits = std::random_device()();                           // site: dice
    if (name == "bytes" && getrandom(&bits, sizeof bits, 0) < 0) // site: bytes
        return -1;
    if (name == "pid")
        bits = getpid(); // site: pid
    if (name == "key")
        bits = fgetc(stdin); // site: key
    if (name == "variable")
        bits = !getenv("EVR_TEST_LEVEL"); // site: variable
    if (name == "marked")
        bits = EVR_VALUE("seed", time(nullptr));
    if (name == "thread")
        std::thread([&] { bits = clock() < 0; }).join(); // site: thread
    if (name == "save")
        write_file("hi.sav", bits = read_save() + 1);
    if (name == "load")
        bits = read_save();
    if (name == "own_file") {
        write_file("hi.sav", 1);
        bits = read_save();
    }
    if (name == "terminal" && getenv("EVR_TEST_NEEDS_TERMINAL") && !isatty(STDIN_FILENO))
        exit(1);
    if (name == "crash")
        raise(SIGKILL);
    const std::pair<const char *, long (*)()> longer[] = {
        {"device", read_device}, {"deadline", meets_deadlines},  {"longjmp", leave_blocking_call},
        {"errno", keeps_errno},  {"children", call_in_children}, {"assets", open_many}};
    for (const auto &[word, step] : longer)
        if (name == word)
            bits = step();
    return bits;
}

} // namespace

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        const std::string step = arguments[i];
        const bool only_draws = step.rfind("draw_", 0) == 0;
        const long result = outside(only_draws ? step.substr(5) : step);
        EVR_CHECK("state", only_draws ? 0 : result);
        evr_frame();
    }
}
