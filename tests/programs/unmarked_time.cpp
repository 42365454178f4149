// Knows nothing of evr. It prints what each of the sources that its arguments name has given it.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>

#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

namespace
{

struct source {
    const char *name;
    long long (*read)();
};

template <class Clock>
long long read_clock()
{
    return Clock::now().time_since_epoch().count();
}

const source sources[] = {
    {"time", [] { return static_cast<long long>(time(nullptr)); }},
    {"gettimeofday",
     [] {
         timeval now{};
         gettimeofday(&now, nullptr);
         return now.tv_sec * 1000000LL + now.tv_usec;
     }},
    {"clock_gettime",
     [] {
         timespec now{};
         clock_gettime(CLOCK_BOOTTIME, &now);
         return now.tv_sec * 1000000000LL + now.tv_nsec;
     }},
    {"bad_clock",
     [] {
         timespec now{};
         return clock_gettime(1000, &now) == -1 ? static_cast<long long>(errno) : 0;
     }},
    {"timespec_get",
     [] {
         timespec now{};
         timespec_get(&now, TIME_UTC);
         return static_cast<long long>(now.tv_nsec);
     }},
    {"clock", [] { return static_cast<long long>(clock()); }},
    {"times",
     [] {
         tms used{};
         return static_cast<long long>(times(&used)) + used.tms_utime;
     }},
    {"getrusage",
     [] {
         rusage used{};
         getrusage(RUSAGE_SELF, &used);
         return static_cast<long long>(used.ru_utime.tv_usec) + used.ru_stime.tv_usec;
     }},
    {"steady_clock", read_clock<std::chrono::steady_clock>},
    {"system_clock", read_clock<std::chrono::system_clock>},
    {"getrandom",
     [] {
         long long bits = 0;
         return getrandom(&bits, sizeof bits, 0) == sizeof bits ? bits : 0;
     }},
    {"getentropy",
     [] {
         long long bits = 0;
         return getentropy(&bits, sizeof bits) == 0 ? bits : 0;
     }},
    {"random_device", [] { return static_cast<long long>(std::random_device()()); }},
    {"sleeps",
     [] {
         // A replay is given this variable, which is live, and would take hours if it slept.
         const char *asked = getenv("EVR_TEST_NAP_S");
         const unsigned nap_s = asked ? static_cast<unsigned>(strtoul(asked, nullptr, 10)) : 0;
         std::this_thread::sleep_for(std::chrono::seconds(nap_s) + std::chrono::nanoseconds(1));
         return static_cast<long long>(sleep(nap_s)) + usleep(nap_s * 1000);
     }},
    {"preload", [] { return static_cast<long long>(system("test -z \"$LD_PRELOAD\"")); }},
};

} // namespace

int main(int count, char **words)
{
    for (int i = 1; i < count; i++)
        for (const source &each : sources)
            if (strcmp(words[i], each.name) == 0 || strcmp(words[i], "all") == 0)
                printf("%s %lld\n", each.name, each.read());
}
