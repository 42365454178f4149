/* Puts the text of $HIDDEN wherever evr promises not to look, and "in-the-open" where it does.
 * Waits for stdin to end. With an argument its last event differs, so that a replay prints
 * payloads. */
#include "evr.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct Card {
    char number[32];
} Card;
EVR_DESCRIBE(Card, number);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): on purpose */
typedef struct Login {
    char name[48];
    uint8_t tries;
    _Alignas(32) uint64_t pin;
    const char *password;
    evr_blob key;
    Card card;
    const void *pointer;
} Login;
EVR_DESCRIBE(Login, name, tries, EVR_SECRET(pin), EVR_SECRET(password), EVR_SECRET(key),
             EVR_SECRET(EVR_STRUCT(card, Card)), pointer);

typedef struct Foreign {
    uint32_t listed;
    char unlisted[32];
} Foreign;
EVR_DESCRIBE_PARTIAL(Foreign, listed);

/* Small enough for the recorder's quickest way, and with padding at its end. */
typedef struct Small {
    _Alignas(32) uint8_t value;
} Small;
EVR_DESCRIBE(Small, value);

static const char *hidden = "none";
static uint8_t tries = 1;

static void fill_hidden(void *object, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)object)[i] = hidden[i % strlen(hidden)];
}

static int read_open_text(char *buffer, size_t capacity)
{
    fill_hidden(buffer, capacity);
    return (int)(stpcpy(buffer, "in-the-open") - buffer);
}

#define SEND(T, payload)                                                                           \
    (evr_publish(bus, T, payload), evr_enqueue(bus, T, payload), evr_input(bus, T, payload),       \
     evr_schedule(bus, EVR_AFTER_NS(0), T, payload), EVR_CHECK_STRUCT(#T, T, payload))

static void *work(void *unused)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register_with(bus, Login, .awaited = true);
    evr_register_with(bus, Foreign, .awaited = true);
    evr_register(bus, Small);
    Login login;
    Foreign foreign;
    Small small;
    fill_hidden(&login, sizeof login);
    fill_hidden(&foreign, sizeof foreign);
    fill_hidden(&small, sizeof small);
    read_open_text(login.name, sizeof login.name);
    login.tries = small.value = 1;
    foreign.listed = 1;
    login.password = hidden;
    login.key = (evr_blob){hidden, strlen(hidden)};
    for (int again = 0; again < 3; again++) {
        SEND(Login, &login), SEND(Foreign, &foreign), SEND(Small, &small);
        evr_dispatch(bus);
    }
    char buffer[64];
    (void)EVR_BLOB("blob", buffer, sizeof buffer, read_open_text(buffer, sizeof buffer));
    login.tries = tries;
    evr_publish(bus, Login, &login);
    evr_bus_destroy(bus);
    return unused;
}

int main(int count, char **arguments)
{
    const char *given = getenv("HIDDEN");
    hidden = given ? given : hidden;
    if (count > 1 && !strcmp(arguments[1], "privileges")) {
        EVR_CHECK("ran", true);
        dprintf(STDOUT_FILENO, "raised=%lu replaying=%d\n", getauxval(AT_SECURE),
                evr_is_replaying());
        /* A leak checker cannot look at a setuid process. */
        _exit(0);
    }
    pthread_t thread;
    if (!pthread_create(&thread, NULL, work, NULL))
        pthread_join(thread, NULL);
    tries = (uint8_t)count;
    work(NULL);
    while (getchar() != EOF)
        continue;
    return 0;
}
