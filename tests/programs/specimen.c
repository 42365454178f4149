/* Runs the program of tests/fixtures/format1. With "crash" it dies inside a handler, with the first
 * frames committed and the last ones only in the ring. */
#include "tests/fixtures/format1/specimen.h"

#include "evr.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void crash(int frame)
{
    if (frame == 2 && !evr_is_replaying())
        usleep(500000);
    if (frame == 5)
        raise(SIGKILL);
}

int main(int count, char **arguments)
{
    const bool crashes = count > 1 && strcmp(arguments[1], "crash") == 0;
    printf("%016" PRIx64 "\n", specimen_run(crashes ? crash : NULL));
    return 0;
}
