/* Makes one of each mistake that evr lint finds without a clock. */
#include <evr.h>

typedef struct {
    int n;
} Start, Echo, Spark, Cell, Whisper, Stranger;
EVR_DESCRIBE(Start, n);
EVR_DESCRIBE(Echo, n);
EVR_DESCRIBE(Spark, n);
EVR_DESCRIBE(Cell, n);
EVR_DESCRIBE(Whisper, n);
EVR_DESCRIBE(Stranger, n);

static void on_start(const Start *start, void *bus)
{
    evr_publish(bus, Stranger, &(Stranger){start->n});
    evr_publish(bus, Whisper, &(Whisper){start->n});
    evr_publish(bus, Echo, &(Echo){0});
    for (int i = 0; i < 3000; i++)
        evr_publish(bus, Spark, &(Spark){i});
    evr_enqueue(bus, Cell, &(Cell){0});
}

static void too_late(const Start *start, void *bus)
{
    (void)start, (void)bus;
}

static void repeat(const Echo *echo, void *bus)
{
    evr_publish(bus, Echo, &(Echo){echo->n + 1});
}

static void glow(const Spark *spark, void *bus)
{
    (void)spark, (void)bus;
}

static void divide(const Cell *cell, void *bus)
{
    evr_enqueue(bus, Cell, &(Cell){cell->n + 1});
    evr_enqueue(bus, Cell, &(Cell){cell->n + 1});
}

int main(void)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Start);
    evr_register(bus, Echo);
    evr_register(bus, Spark);
    evr_register(bus, Cell);
    evr_register(bus, Whisper);
    evr_subscribe(bus, Start, on_start, bus);
    evr_subscribe(bus, Echo, repeat, bus);
    evr_subscribe(bus, Spark, glow, bus);
    evr_subscribe(bus, Cell, divide, bus);
    evr_publish(bus, Start, &(Start){0});
    evr_subscribe(bus, Start, too_late, bus);
    for (int frame = 0; frame < 10; frame++)
        evr_dispatch(bus);
    evr_bus_destroy(bus);
    return 0;
}
