/* A libuv server that knows nothing of evr. It prints its port, and answers lines:
 *
 *     put X    stores X          drop    frees it          get    gives it back
 *     hash     works on the thread pool
 *
 * Unless it has an argument, "get" after "drop" crashes. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

typedef struct client {
    uv_tcp_t tcp;
    uv_work_t work;
    unsigned hash;
    char text[256];
    size_t size;
} client;

static struct {
    char *volatile value;
    bool has_value, is_fixed;
} store;

static void reply(client *self, const char *text)
{
    char line[300];
    const uv_buf_t buffer = uv_buf_init(line, (unsigned)snprintf(line, sizeof line, "%s\n", text));
    uv_try_write((uv_stream_t *)&self->tcp, &buffer, 1);
}

static void hash(uv_work_t *work)
{
    uv_sleep(20);
    ((client *)work->data)->hash = 12345;
}

static void reply_with_hash(uv_work_t *work, int status)
{
    char text[32];
    snprintf(text, sizeof text, "%d %u", status, ((client *)work->data)->hash);
    reply(work->data, text);
}

static __attribute__((no_sanitize("undefined"))) void obey(client *self, const char *line)
{
    if (strncmp(line, "put ", 4) == 0) {
        free(store.value);
        store.value = strdup(line + 4);
        store.has_value = true;
        reply(self, "stored");
    } else if (strcmp(line, "drop") == 0) {
        free(store.value);
        store.value = NULL;
        store.has_value &= !store.is_fixed;
        reply(self, "dropped");
    } else if (strcmp(line, "get") == 0) {
        reply(self, store.has_value && *store.value ? store.value : "none");
    } else if (strcmp(line, "hash") == 0) {
        self->work.data = self;
        uv_queue_work(self->tcp.loop, &self->work, hash, reply_with_hash);
    } else {
        reply(self, "what?");
    }
}

static void give_room(uv_handle_t *handle, size_t wanted, uv_buf_t *out)
{
    (void)wanted;
    client *self = (client *)handle;
    *out = uv_buf_init(self->text + self->size, (unsigned)(sizeof self->text - self->size));
}

static void free_client(uv_handle_t *handle)
{
    free(handle);
}

static void take_lines(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    client *self = (client *)stream;
    if (size < 0)
        uv_close((uv_handle_t *)stream, free_client);
    self->size += size < 0 ? 0 : (size_t)size;
    for (char *end; (end = memchr(self->text, '\n', self->size));) {
        *end++ = '\0';
        obey(self, self->text);
        self->size -= (size_t)(end - self->text);
        memmove(self->text, end, self->size);
    }
}

static void greet(uv_stream_t *listener, int status)
{
    client *self = status ? NULL : calloc(1, sizeof *self);
    if (self && uv_tcp_init(listener->loop, &self->tcp) == 0 &&
        uv_accept(listener, (uv_stream_t *)&self->tcp) == 0)
        uv_read_start((uv_stream_t *)&self->tcp, give_room, take_lines);
}

int main(int count, char **words)
{
    (void)words;
    store.is_fixed = count > 1;
    uv_tcp_t listener;
    struct sockaddr_in address;
    int size = sizeof address;
    if (uv_tcp_init(uv_default_loop(), &listener) || uv_ip4_addr("127.0.0.1", 0, &address) ||
        uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) ||
        uv_listen((uv_stream_t *)&listener, 16, greet) ||
        uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &size))
        return 3;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
