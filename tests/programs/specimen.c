/* Runs the program of tests/fixtures/format1. With "crash" it dies inside a handler. If AWAITED_LOG
 * names the recording's write-ahead log, it first waits for a commit, so that the first frames are
 * in the file and the last ones only in the ring. */
#include "tests/fixtures/format1/specimen.h"

#include "evr.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void crash(int frame)
{
    const char *log_path = getenv("AWAITED_LOG");
    struct stat log;
    while (frame == 2 && log_path && (stat(log_path, &log) != 0 || !log.st_size))
        usleep(1000);
    if (frame == 5)
        raise(SIGKILL);
}

int main(int count, char **arguments)
{
    const bool crashes = count > 1 && strcmp(arguments[1], "crash") == 0;
    printf("%016" PRIx64 "\n", specimen_run(crashes ? crash : NULL));
    return 0;
}
