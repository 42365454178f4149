/* A program from outside the project, for the tests of an installation. An argument changes it. */
#include <evr.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Roll {
    int pips;
} Roll;
EVR_DESCRIBE(Roll, pips);

static void on_roll(const Roll *roll, void *total)
{
    *(int *)total += roll->pips;
}

int main(int count, char **arguments)
{
    (void)arguments;
    int total = count;
    const Roll roll = {EVR_VALUE("pid", getpid()) % 6 + 1};
    evr_bus *bus = evr_bus_create("table");
    evr_register(bus, Roll);
    evr_subscribe(bus, Roll, on_roll, &total);
    evr_input(bus, Roll, &roll);
    evr_dispatch(bus);
    EVR_CHECK("total", total);
    printf("total %d\n", total);
    evr_bus_destroy(bus);
}
