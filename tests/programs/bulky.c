/* bulky WHAT N [aside]: does one thing of size N, prints what came of it, and checks that. */
#include "evr.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Load {
    evr_blob bytes;
} Load;
EVR_DESCRIBE(Load, bytes);

static const char *what;
static size_t size, got;
static char *bytes;
static evr_bus *bus;

static void count_filled(const char *data, size_t count)
{
    for (size_t i = 0; i < count; i++)
        got += data[i] == 'x';
}

static void on_load(const Load *load, void *user)
{
    (void)user;
    count_filled(load->bytes.data, load->bytes.size);
}

static void on_nested(const Load *load, void *user)
{
    (void)user;
    if (++got < size)
        evr_publish(bus, Load, load);
}

static void on_anything(const evr_event *event, void *user)
{
    (void)event, (void)user;
    got++;
}

/* A string or blob is stored with a length of four bytes. */
static void send_payload(void)
{
    const Load load = {{bytes, size - 4}};
    evr_subscribe(bus, Load, on_load, NULL);
    evr_publish(bus, Load, &load);
    evr_enqueue(bus, Load, &load);
    evr_input(bus, Load, &load);
    evr_dispatch(bus);
}

static long fill(char *buffer)
{
    memcpy(buffer, bytes, size);
    return (long)size;
}

static void read_blob(void)
{
    char *buffer = calloc(size, 1);
    count_filled(buffer, (size_t)EVR_BLOB("blob", buffer, size, fill(buffer)));
    free(buffer);
}

static void publish_described(const evr_type *type)
{
    evr_watch(bus, EVR_EVERYTHING, on_anything, NULL);
    if (evr_register_at(bus, type, NULL, EVR_SITE) == EVR_OK)
        evr_input_at(bus, EVR_NO_SOURCE, type, bytes, EVR_SITE);
    evr_dispatch(bus);
}

static const evr_field byte = {.name = "x", .kind = EVR_KIND_U8, .size = 1};

static evr_field member_of(const evr_type *type, size_t count)
{
    const size_t member_size = type->size * (count ? count : 1);
    return (evr_field){
        .name = "in", .kind = EVR_KIND_STRUCT, .size = member_size, .count = count, .nested = type};
}

static void describe_fields(void)
{
    static evr_type cell = {"Cell", 1, 1, &byte, .field_count = 1}, wide;
    static evr_field cells;
    cells = member_of(&cell, size);
    wide = (evr_type){"Wide", size, 1, &cells, .field_count = 1};
    publish_described(&wide);
}

static void describe_structs(void)
{
    static evr_type types[32];
    static evr_field fields[32];
    for (size_t i = 0; i < size; i++) {
        fields[i] = i ? member_of(&types[i - 1], 0) : byte;
        types[i] = (evr_type){"Deep", 1, 1, &fields[i], .field_count = 1};
    }
    publish_described(&types[size - 1]);
}

static void *work(void *unused)
{
    bus = evr_bus_create_with("main", .depth_limit = EVR_MAX_DEPTH_LIMIT);
    evr_register(bus, Load);
    if (!strcmp(what, "payload")) {
        send_payload();
    } else if (!strcmp(what, "check")) {
        bytes[size - 4] = 0;
        EVR_CHECK("text", bytes);
        EVR_CHECK_STRUCT("struct", Load, &(Load){{bytes, size - 4}});
    } else if (!strcmp(what, "blob")) {
        read_blob();
    } else if (!strcmp(what, "fields")) {
        describe_fields();
    } else if (!strcmp(what, "structs")) {
        describe_structs();
    } else {
        evr_subscribe(bus, Load, on_nested, NULL);
        evr_publish(bus, Load, &(Load){{NULL, 0}});
    }
    printf("%zu %s\n", got, evr_bus_error(bus)->message);
    evr_bus_destroy(bus);
    return unused;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    what = arguments[1];
    size = strtoul(arguments[2], NULL, 10);
    if (!(bytes = malloc(size)))
        return 2;
    memset(bytes, 'x', size);
    pthread_t thread;
    if (count == 3)
        work(NULL);
    else if (!pthread_create(&thread, NULL, work, NULL))
        pthread_join(thread, NULL);
    EVR_CHECK("got", got);
    free(bytes);
    return 0;
}
