/* A counting server on one epoll loop, which sleeps until a socket or the bus has work. Each line
 * that a client sends is an input, so a replay needs no clients, and waits for no timer. Try:
 *
 *     evr record -- server 4000 &
 *     printf 'add 5\nlater 2\n' | nc -q2 localhost 4000
 *     printf 'quit\n' | nc -q1 localhost 4000
 *     evr replay server.evr -- server 4000
 */
#include <evr.h>

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    CLIENTS_MAX = 64,
    LINE_MAX_BYTES = 128,
    LATER_MS = 1000,
    /* What epoll reports. Lower numbers are places in `clients`. */
    LISTENER = CLIENTS_MAX,
    BUS
};

/* The logic knows a client by a number that is never used again, and not by its socket. */
typedef struct {
    int client;
    const char *line;
} Request;

typedef struct {
    int client, amount;
} Add;

EVR_DESCRIBE(Request, client, line);
EVR_DESCRIBE(Add, client, amount);
EVR_DEFINE_EMPTY(Quit);

typedef struct client {
    int number; /* 0 for a free place */
    int socket;
    size_t length;
    char line[LINE_MAX_BYTES];
} client;

typedef struct server {
    evr_bus *bus;
    int epoll, listener, clients_seen;
    client clients[CLIENTS_MAX];
    long total;
    bool is_done;
} server;

static server self;

/* The client may have left, and in a replay it never came. */
static void reply(int number, const char *text)
{
    for (int place = 0; place < CLIENTS_MAX; place++)
        if (self.clients[place].number == number)
            send(self.clients[place].socket, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void on_request(const Request *request, void *user)
{
    (void)user;
    const char *line = request->line, *argument = line + strcspn(line, " ");
    const Add add = {request->client, (int)strtol(argument, NULL, 10)};
    if (strncmp(line, "add ", 4) == 0)
        evr_publish(self.bus, Add, &add);
    else if (strncmp(line, "later ", 6) == 0)
        evr_schedule(self.bus, EVR_AFTER_MS(LATER_MS), Add, &add);
    else if (strcmp(line, "quit") == 0)
        evr_enqueue(self.bus, Quit, &(Quit){0});
    else
        reply(request->client, "say add N, later N or quit\n");
}

static void on_add(const Add *add, void *user)
{
    (void)user;
    char text[32];
    self.total += add->amount;
    EVR_CHECK("total", self.total);
    snprintf(text, sizeof text, "%ld\n", self.total);
    reply(add->client, text);
}

static void on_quit(const Quit *quit, void *user)
{
    (void)quit, (void)user;
    self.is_done = true;
}

static void post_quit(int signal)
{
    (void)signal;
    evr_input(self.bus, Quit, &(Quit){0}); /* NOLINT(bugprone-signal-handler): it is safe */
}

static bool watch(int file, int tag)
{
    struct epoll_event wanted = {.events = EPOLLIN, .data.fd = tag};
    return epoll_ctl(self.epoll, EPOLL_CTL_ADD, file, &wanted) == 0;
}

static void accept_client(void)
{
    const int socket = accept(self.listener, NULL, NULL);
    int place = 0;
    while (place < CLIENTS_MAX && self.clients[place].number)
        place++;
    if (place < CLIENTS_MAX && watch(socket, place))
        self.clients[place] = (client){.number = ++self.clients_seen, .socket = socket};
    else if (socket >= 0)
        close(socket);
}

/* A replay never runs this, so all that it does for the logic is to post inputs. */
static void read_client(client *from)
{
    char bytes[1024];
    const ssize_t count = recv(from->socket, bytes, sizeof bytes, 0);
    if (count <= 0) {
        close(from->socket);
        from->number = 0;
    }
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n') {
            from->line[from->length] = '\0';
            from->length = 0;
            evr_input(self.bus, Request, &(Request){from->number, from->line});
        } else if (bytes[i] != '\r' && from->length < LINE_MAX_BYTES - 1) {
            from->line[from->length++] = bytes[i];
        }
    }
}

/* Port 0 is any free one. */
static bool listen_on(uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    self.listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (self.listener < 0 ||
        setsockopt(self.listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(self.listener, (struct sockaddr *)&address, size) != 0 ||
        listen(self.listener, CLIENTS_MAX) != 0 ||
        getsockname(self.listener, (struct sockaddr *)&address, &size) != 0)
        return false;
    printf("listening on port %d\n", ntohs(address.sin_port));
    return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    self.bus = evr_bus_create("server");
    evr_register(self.bus, Request);
    evr_register(self.bus, Add);
    evr_register(self.bus, Quit);
    evr_subscribe(self.bus, Request, on_request, NULL);
    evr_subscribe(self.bus, Add, on_add, NULL);
    evr_subscribe(self.bus, Quit, on_quit, NULL);
    signal(SIGINT, post_quit);

    self.epoll = epoll_create1(0);
    if (!listen_on(argc > 1 ? (uint16_t)strtoul(argv[1], NULL, 10) : 0) ||
        !watch(self.listener, LISTENER) || !watch(evr_bus_fd(self.bus), BUS)) {
        perror("server");
        return 1;
    }
    while (!self.is_done) {
        struct epoll_event ready[16];
        const int count = epoll_wait(self.epoll, ready, 16, -1);
        for (int i = 0; i < count; i++) {
            if (ready[i].data.fd == BUS)
                evr_dispatch(self.bus);
            else if (ready[i].data.fd == LISTENER)
                accept_client();
            else
                read_client(&self.clients[ready[i].data.fd]);
        }
    }
    signal(SIGINT, SIG_DFL);
    printf("total %ld\n", self.total);
    evr_bus_destroy(self.bus);
}
