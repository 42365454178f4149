/* Makes a frame of each number on stdin, so that a test sets its pace. A negative one crashes. */
#include <evr.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long number;
} Line;
typedef struct {
    long twice;
} Echo;
EVR_DESCRIBE(Line, number);
EVR_DESCRIBE(Echo, twice);

static void on_line(const Line *line, void *bus)
{
    if (line->number < 0)
        abort();
    evr_enqueue(bus, Echo, &(Echo){2 * line->number + EVR_VALUE("bias", getenv("BIAS") != NULL)});
}

static void on_echo(const Echo *echo, void *user)
{
    (void)echo, (void)user;
}

int main(void)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Line);
    evr_register(bus, Echo);
    evr_subscribe(bus, Line, on_line, bus);
    evr_subscribe(bus, Echo, on_echo, NULL);
    puts("ready");
    fflush(stdout);
    for (char text[32]; fgets(text, sizeof text, stdin);) {
        evr_input(bus, Line, &(Line){strtol(text, NULL, 10)});
        evr_dispatch(bus);
    }
    evr_bus_destroy(bus);
    return 0;
}
