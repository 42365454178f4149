/* Usage: spin READS. Reads a millisecond clock that many times, as a spin-wait does. */
#include "platform/ticks.h"

#include <evr.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        (void)EVR_CLOCK("now_ms", evr_monotonic_ns() / 1000000);
    evr_frame();
}
