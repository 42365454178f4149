/* usage: actor [FRAME:DEED]...
 *
 * Five frames, each with a random key that leads to two events and a check. A deed changes that
 * frame, or with * for FRAME, all of them. The deeds are the quoted words below. */
#include "evr.h"
#include "tests/support/hanging.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <termios.h>
#include <unistd.h>

typedef struct Key {
    uint8_t code;
} Key;
EVR_DESCRIBE(Key, code);

#ifndef REARRANGED
typedef struct Hit {
    uint8_t target;
    int64_t damage;
    const void *attacker;
} Hit;
EVR_DESCRIBE(Hit, target, damage, attacker);
#else
typedef struct Hit {
    const void *attacker;
    int64_t damage;
    uint8_t target;
} Hit;
EVR_DESCRIBE(Hit, damage, attacker, target);
#line 1000
#endif

typedef struct actor {
    char **deeds;
    evr_bus *bus;
    long frame;
    int64_t score;
} actor;

static bool does(const actor *self, const char *deed)
{
    for (char **word = self->deeds; *word; word++) {
        const char *colon = strchr(*word, ':');
        if (colon && !strcmp(colon + 1, deed) &&
            (**word == '*' || strtol(*word, NULL, 10) == self->frame))
            return true;
    }
    return false;
}

static uint8_t random_byte(void)
{
    uint8_t byte;
    return getrandom(&byte, 1, 0) == 1 ? byte : 0;
}

static void exit_like_ncurses(int signal_number)
{
    (void)signal_number;
    _exit(1);
}

static void take_over_terminal(void)
{
    struct termios modes;
    if (!tcgetattr(STDIN_FILENO, &modes)) {
        modes.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    signal(SIGINT, exit_like_ncurses);
    printf("\033[?1049h\033[?25l\033[?1000h");
}

static void maybe_end(const actor *self)
{
    if (does(self, "crash")) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (does(self, "abort"))
        abort();
    if (does(self, "kill"))
        raise(SIGKILL);
    if (does(self, "exit0"))
        exit(0);
    if (does(self, "exit3"))
        exit(3);
    if (does(self, "_exit3"))
        _exit(3);
    if (does(self, "hang")) {
        puts("hanging");
        hang();
    }
}

static int64_t read_unset_memory(void)
{
    uint8_t *volatile memory = malloc(100000);
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
    const int64_t found = memory ? memory[99999] : 0;
    free(memory);
    return found;
}

/* What a program might use without recording it. */
static int64_t unrecorded(const actor *self)
{
    if (does(self, "pid"))
        return getpid();
    if (does(self, "address"))
        return (int64_t)(uintptr_t)self->bus;
    if (does(self, "unset"))
        return read_unset_memory();
    const char *setting = getenv("ACTOR_BONUS");
    return setting ? strtol(setting, NULL, 10) : 0;
}

static void on_hit(const Hit *hit, void *user)
{
    actor *self = user;
    maybe_end(self);
    self->score += hit->damage;
}

static void on_key(const Key *key, void *user)
{
    actor *self = user;
    Hit first = {.target = 1, .damage = key->code + unrecorded(self), .attacker = self};
    Hit second = {.target = 2, .damage = 7, .attacker = &first};
    second.damage += does(self, "alter");
    const bool swapped = does(self, "swap");
    evr_publish(self->bus, Hit, swapped ? &second : &first);
    if (!does(self, "drop"))
        evr_publish(self->bus, Hit, swapped ? &first : &second);
    if (does(self, "add"))
        evr_publish(self->bus, Hit, &second);
}

static void play_frame(actor *self, evr_listener scorer)
{
    if (does(self, "screen"))
        take_over_terminal();
    if (does(self, "deaf"))
        evr_unsubscribe(self->bus, scorer);
    if (does(self, "slow"))
        usleep(10000);
    evr_input(self->bus, Key, &(Key){random_byte()});
    EVR_CHECK("score", self->score + does(self, "cheat"));
    evr_dispatch(self->bus);
    printf("frame %ld score %lld\n", self->frame, (long long)self->score);
}

int main(int count, char **arguments)
{
    (void)count;
    setvbuf(stdout, NULL, _IONBF, 0);
    actor self = {.deeds = arguments + 1, .bus = evr_bus_create("stage")};
    self.score = EVR_VALUE("seed", random_byte());
    evr_register(self.bus, Key);
    evr_register(self.bus, Hit);
    evr_subscribe(self.bus, Key, on_key, &self);
    const evr_listener scorer = evr_subscribe_with(
        self.bus, Hit, on_hit, &self, .name = does(&self, "rename") ? "add_damage" : NULL);
    for (; self.frame < 5 || does(&self, "endless"); self.frame++)
        play_frame(&self, scorer);
    evr_bus_destroy(self.bus);
    return does(&self, "fail") ? 3 : 0;
}
