/* A program with a dispatcher of its own, which evr traces and replays. The nine lines that end in
 * the word "evr" are all that was added or changed for that.
 *
 * Each "x" in the input is a blow. Try: echo xxx | evr record -- dispatcher */
#include <evr.h> /* evr */
#include <stdio.h>

enum {
    LISTENERS_MAX = 8,
    QUEUE_MAX = 64
};

typedef enum Kind {
    KEY,
    HIT,
    DIED
} Kind;

typedef struct Event {
    Kind kind;
    int value;
} Event;

EVR_DESCRIBE_ENUM(Kind, KEY, HIT, DIED);          /* evr */
EVR_DESCRIBE(Event, EVR_ENUM(kind, Kind), value); /* evr */

typedef struct Listener {
    Kind kind;
    const char *name;
    void (*call)(int value);
} Listener;

typedef struct Posted {
    Event event;
    evr_token token; /* evr */
} Posted;

static Listener listeners[LISTENERS_MAX];
static size_t listener_count;
static Posted queue[QUEUE_MAX];
static size_t posted, taken;

#define LISTEN(kind, function) (listeners[listener_count++] = (Listener){kind, #function, function})

static void deliver(Posted item)
{
    EVR_TRACE_DELIVERY("game", item.token, Event, &item.event); /* evr */
    for (size_t i = 0; i < listener_count; i++) {
        if (listeners[i].kind == item.event.kind) {
            EVR_TRACE_HANDLER(listeners[i].name); /* evr */
            listeners[i].call(item.event.value);
        }
    }
}

static void send(Event event)
{
    deliver((Posted){.event = event});
}

static void post(Event event)
{
    if (posted - taken == QUEUE_MAX)
        return;
    Posted *item = &queue[posted++ % QUEUE_MAX];
    item->event = event;
    item->token = EVR_TRACE_ENQUEUE("game", Event, &event); /* evr */
}

static void update(void)
{
    while (taken < posted)
        deliver(queue[taken++ % QUEUE_MAX]);
}

static int health = 10;

static void swing(int key)
{
    if (key == 'x')
        post((Event){HIT, 4});
}

static void take_damage(int damage)
{
    const int before = health;
    health -= damage;
    if (before > 0 && health <= 0)
        send((Event){DIED, health});
}

static void show_hit(int damage)
{
    printf("hit for %d\n", damage);
}

static void show_death(int left)
{
    printf("died with %d health\n", left);
}

int main(void)
{
    LISTEN(KEY, swing);
    LISTEN(HIT, show_hit);
    LISTEN(HIT, take_damage);
    LISTEN(DIED, show_death);
    for (int key; (key = EVR_VALUE("key", getchar())) != EOF;) { /* evr */
        send((Event){KEY, key});
        update();
        evr_frame(); /* evr */
    }
}
