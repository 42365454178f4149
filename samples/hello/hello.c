/* An input causes an event, with a random roll and a check. Try: evr record -- hello */
#include <evr.h>
#include <stdio.h>
#include <time.h>

typedef struct { char key; } Key;
typedef struct { int damage; } Hit;
EVR_DESCRIBE(Key, key);
EVR_DESCRIBE(Hit, damage);
static void on_key(const Key *press, void *bus) {
    int roll = EVR_VALUE("roll", (int)(clock() % 6) + 1);
    evr_publish(bus, Hit, &(Hit){.damage = press->key == 'X' ? 2 * roll : roll});
}
static void on_hit(const Hit *hit, void *health) { *(int *)health -= hit->damage; }

int main(void) {
    int health = 100;
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Key);
    evr_register(bus, Hit);
    evr_subscribe(bus, Key, on_key, bus);
    evr_subscribe(bus, Hit, on_hit, &health);
    evr_input(bus, Key, &(Key){.key = 'X'});
    evr_dispatch(bus);
    EVR_CHECK("health", health);
    printf("health %d\n", health);
    evr_bus_destroy(bus);
}
