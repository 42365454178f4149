/* usage: puppet STEP...
 *
 * Does what its arguments say, so that a test can show a program and its changed form side by side:
 *
 *     puppet '5(' poll:key=1 add check frame ')' crash
 *
 * A step is VERB[:NAME][=NUMBER], or a block of steps between "VERB(" and ")". The verbs are the
 * quoted words below. A read gives NUMBER when it is live, and its result is kept for "add", "if("
 * and "while(". Timers go by a clock that only "later" moves.
 *
 * PUPPET_RECORD or PUPPET_REPLAY names a recording for a session that a call starts, after a first
 * block "before(" if there is one. PUPPET_ALLOW is that replay's option. */
#include "evr.h"
#include "tests/support/hanging.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Ping {
    long amount;
} Ping;
EVR_DESCRIBE(Ping, amount);

typedef struct Asset {
    long id;
} Asset;
EVR_DESCRIBE(Asset, id);

typedef struct Moved {
    double x;
} Moved;
EVR_DESCRIBE(Moved, EVR_APPROX(x, 1.5));

typedef struct Login {
    long attempt, pin;
    const void *window;
} Login;
EVR_DESCRIBE(Login, EVR_IGNORED(attempt), EVR_SECRET(pin), window);

typedef struct Order {
    long item, price;
} Order;
EVR_DESCRIBE_PARTIAL(Order, item);

typedef struct Score {
    long points;
} Score;
#ifndef REBUILT
EVR_DESCRIBE(Score, points);
#else
EVR_DESCRIBE(Score, EVR_IGNORED(points));
#endif

EVR_DEFINE_EMPTY(Task);

typedef struct step {
    char verb[32];
    char name[64];
    long number;
    char **block;
} step;

static evr_bus *bus;
static evr_ticket ticket;
static uint64_t now_ms;
static const char *replay_path, *record_path;
static char **handler_block, **signal_block;
static _Thread_local long result, total;

static void run(char **words);

static bool opens_block(const char *word)
{
    return strchr(word, '(');
}

static char **after_step(char **word)
{
    for (int depth = 0; *word; word++) {
        depth += opens_block(*word) - (**word == ')');
        if (!depth)
            return word + 1;
    }
    return word;
}

static step parse(char **word)
{
    step self = {.block = word + 1};
    const char *name = strchr(*word, ':'), *number = strchr(*word, '=');
    name = name ? name + 1 : *word;
    snprintf(self.verb, sizeof self.verb, "%.*s", (int)strcspn(*word, ":="), *word);
    snprintf(self.name, sizeof self.name, "%.*s", (int)strcspn(name, "=("), name);
    self.number = strtol(number ? number + 1 : *word, NULL, 10);
    return self;
}

static bool is(const step *self, const char *verb)
{
    return strcmp(self->verb, verb) == 0;
}

static int finish(void)
{
    if (record_path)
        return (int)evr_record_stop(NULL);
    if (!replay_path)
        return 0;
    const evr_verdict verdict = evr_replay_finish();
    fputs(verdict.report, stderr);
    for (uint32_t i = 0; i < verdict.gap_count; i++)
        printf("gap %s %s: %s\n", verdict.gaps[i].name,
               verdict.gaps[i].passes ? "passes" : "blocks", verdict.gaps[i].text);
    return (int)verdict.result;
}

static void publish_on_own_bus(long amount)
{
    evr_bus *own = evr_bus_create("aside");
    evr_register(own, Ping);
    evr_publish(own, Ping, &(Ping){amount});
    evr_bus_destroy(own);
}

static bool send_event(const step *self)
{
    const long number = self->number;
    if (is(self, "publish"))
        evr_publish(bus, Ping, &(Ping){number});
    else if (is(self, "move"))
        evr_publish(bus, Moved, &(Moved){(double)number});
    else if (is(self, "login"))
        evr_publish(bus, Login, &(Login){number, number, self});
    else if (is(self, "order"))
        evr_publish(bus, Order, &(Order){1, number});
    else if (is(self, "score"))
        evr_publish(bus, Score, &(Score){number});
    else if (is(self, "aside"))
        publish_on_own_bus(number);
    else if (is(self, "input"))
        result = evr_input(bus, Ping, &(Ping){number});
    else if (is(self, "post"))
        result = evr_input(bus, Asset, &(Asset){number});
    else if (is(self, "timer"))
        ticket = evr_schedule(bus, EVR_AFTER_MS((uint64_t)number), Ping, &(Ping){1});
    else
        return false;
    return true;
}

static bool use_evr(const step *self)
{
    if (is(self, "check"))
        EVR_CHECK(self->name, total);
    else if (is(self, "note"))
        EVR_CHECK(self->name, self->number);
    else if (is(self, "value"))
        result = EVR_VALUE(self->name, self->number);
    else if (is(self, "poll"))
        result = EVR_POLL(self->name, 0, self->number);
    else if (is(self, "clock"))
        result = EVR_CLOCK(self->name, (long)now_ms);
    else if (is(self, "frame"))
        evr_frame();
    else if (is(self, "dispatch"))
        evr_dispatch(bus);
    else if (is(self, "cancel"))
        evr_cancel(bus, ticket);
    else
        return send_event(self);
    return true;
}

static void die_of(int signal_number)
{
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static bool end_process(const step *self)
{
    if (is(self, "crash"))
        die_of(SIGSEGV);
    else if (is(self, "interrupt"))
        die_of(SIGINT);
    else if (is(self, "exit"))
        exit((int)self->number);
    else if (is(self, "_exit"))
        _exit((int)self->number);
    else if (is(self, "quick_exit"))
        quick_exit((int)self->number);
    else if (is(self, "exec"))
        execlp(self->name, self->name, NULL);
    else if (is(self, "hang"))
        hang();
    else
        return false;
    return true;
}

static bool compute(const step *self)
{
    if (is(self, "add"))
        total += result;
    else if (is(self, "subtract"))
        total -= result;
    else if (is(self, "pid"))
        result = getpid();
    else if (is(self, "later"))
        now_ms += (uint64_t)self->number;
    else if (is(self, "nap"))
        usleep((useconds_t)self->number * 1000);
    else if (is(self, "say"))
        puts(self->name);
    else if (is(self, "print"))
        printf("%ld\n", result);
    else if (is(self, "stuck"))
        begin_hang();
    else
        return is(self, "load") && dlopen(self->name, RTLD_NOW);
    return true;
}

static void *run_on_thread(void *block)
{
    run(block);
    return NULL;
}

static void on_signal(int signal_number)
{
    (void)signal_number;
    run(signal_block);
}

static void on_task(const Task *task, void *user)
{
    (void)task;
    (void)user;
    run(handler_block);
}

static void run_in_child(char **block)
{
    const pid_t child = fork();
    if (!child) {
        run(block);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static bool run_elsewhere(const step *self)
{
    pthread_t thread;
    if (is(self, "handler(")) {
        handler_block = self->block;
        evr_publish(bus, Task, &(Task){0});
    } else if (is(self, "read(")) {
        result = EVR_VALUE("read", (run(self->block), 0));
    } else if (is(self, "poll(")) {
        result = EVR_POLL("slow poll", 0, (run(self->block), 0));
    } else if (is(self, "clock(")) {
        result = EVR_CLOCK("slow clock", (run(self->block), (long)now_ms));
    } else if (is(self, "signal(")) {
        signal_block = self->block;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
        raise(SIGINT);
    } else if (is(self, "thread(")) {
        return !pthread_create(&thread, NULL, run_on_thread, self->block) &&
               !pthread_join(thread, NULL);
    } else if (is(self, "background(")) {
        return !pthread_create(&thread, NULL, run_on_thread, self->block) &&
               !pthread_detach(thread);
    } else if (is(self, "child(")) {
        run_in_child(self->block);
    } else {
        return false;
    }
    return true;
}

static bool run_block(const step *self)
{
    long times = self->number;
    if (is(self, "forever(")) {
        while (!replay_path || !evr_replay_is_over())
            run(self->block);
        exit(finish());
    }
    if (is(self, "while(")) {
        while (result)
            run(self->block);
    } else if (is(self, "if(")) {
        times = result != 0;
    } else if (is(self, "live(")) {
        times = !evr_is_replaying();
    } else if (!times && !is(self, "before(")) {
        return run_elsewhere(self);
    }
    while (times--)
        run(self->block);
    return true;
}

/* Up to the end of the block. */
static void run(char **words)
{
    for (; *words && **words != ')'; words = after_step(words)) {
        const step self = parse(words);
        if (opens_block(*words) ? run_block(&self)
                                : use_evr(&self) || compute(&self) || end_process(&self))
            continue;
        fprintf(stderr, "puppet: cannot do \"%s\"\n", *words);
        abort();
    }
}

static void on_ping(const Ping *ping, void *user)
{
    (void)user;
    total += ping->amount;
}

static uint64_t clock_ns(void *user)
{
    (void)user;
    return now_ms * 1000000;
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    bus = evr_bus_create_with("stage", .clock_ns = clock_ns, .queue_limit = 4);
    evr_register(bus, Ping);
    evr_register(bus, Moved);
    evr_register(bus, Login);
    evr_register(bus, Order);
    evr_register(bus, Score);
    evr_register(bus, Task);
    evr_register_with(bus, Asset, .awaited = true);
    evr_subscribe(bus, Ping, on_ping, NULL);
    evr_subscribe(bus, Task, on_task, NULL);

    if (count > 1 && strcmp(arguments[1], "before(") == 0)
        run(arguments + 2);
    if ((record_path = getenv("PUPPET_RECORD")))
        evr_record_start(record_path, NULL, NULL);
    if ((replay_path = getenv("PUPPET_REPLAY")))
        evr_replay_start(replay_path, &(evr_replay_options){.allow = getenv("PUPPET_ALLOW")}, NULL);
    run(arguments + 1);
    return finish();
}
