/* Usage: server REQUESTS RECORDING. Handles requests flat out, as samples/server does but without
 * its sockets. Prints how long they took, and the most that the recording's files took of the disk.
 */
#include "platform/ticks.h"

#include <evr.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    BUCKETS = 100000,
    /* Fewer than one request in a hundred waits for the writer, so only a batch's p99 shows that.
     */
    REQUESTS_PER_BATCH = 1000,
    REQUESTS_PER_LOOK = 10000
};

typedef struct histogram {
    uint64_t bucket_ns, total;
    uint32_t counts[BUCKETS];
} histogram;

static void count_time(histogram *times, uint64_t took_ns)
{
    const uint64_t bucket = took_ns / times->bucket_ns;
    times->counts[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
    times->total++;
}

static uint64_t p99_ns(const histogram *times)
{
    uint64_t bucket = 0;
    for (uint64_t seen = 0; (seen += times->counts[bucket]) < times->total - times->total / 100;)
        bucket++;
    return (bucket + 1) * times->bucket_ns;
}

typedef struct {
    int client;
    const char *line;
} Request;
EVR_DESCRIBE(Request, client, line);

typedef struct {
    int client, amount;
} Add;
EVR_DESCRIBE(Add, client, amount);

static void on_request(const Request *request, void *bus)
{
    evr_publish(bus, Add, &(Add){request->client, (int)strtol(request->line + 4, NULL, 10)});
}

static void on_add(const Add *add, void *total)
{
    EVR_CHECK("total", *(long *)total += add->amount);
}

static int64_t disk_bytes(const char *recording)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-ring"};
    int64_t bytes = 0;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[4096];
        struct stat status;
        snprintf(path, sizeof path, "%s%s", recording, suffixes[i]);
        bytes += stat(path, &status) == 0 ? status.st_size : 0;
    }
    return bytes;
}

int main(int argc, char **argv)
{
    static histogram singles = {.bucket_ns = 10}, batches = {.bucket_ns = 10000};
    const long requests = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long total = 0;
    evr_bus *bus = evr_bus_create("server");
    evr_register(bus, Request);
    evr_register(bus, Add);
    evr_subscribe(bus, Request, on_request, bus);
    evr_subscribe(bus, Add, on_add, &total);
    uint64_t busy_ns = 0, batch_began_ns = 0;
    int64_t most_bytes = 0;
    for (long number = 1; number <= requests; number++) {
        char line[32];
        const uint32_t noise = (uint32_t)number * 2654435761u;
        snprintf(line, sizeof line, "add %" PRIu32, noise >> 20);
        const uint64_t began_ns = evr_monotonic_ns();
        evr_input(bus, Request, &(Request){(int)(noise >> 8 & 63), line});
        evr_dispatch(bus);
        const uint64_t took_ns = evr_monotonic_ns() - began_ns;
        busy_ns += took_ns;
        count_time(&singles, took_ns);
        if (number % REQUESTS_PER_BATCH == 0) {
            count_time(&batches, busy_ns - batch_began_ns);
            batch_began_ns = busy_ns;
        }
        const int64_t bytes = number % REQUESTS_PER_LOOK ? 0 : disk_bytes(argv[2]);
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    printf("{\"busy_ns\": %" PRIu64 ", \"request_ns\": %" PRIu64 ", \"batch_ns\": %" PRIu64
           ", \"disk_bytes\": %" PRId64 "}\n",
           busy_ns, p99_ns(&singles), p99_ns(&batches), most_bytes);
    evr_bus_destroy(bus);
}
