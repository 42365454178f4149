/* A guessing game in a plain read() loop, with no bus. Three reads, two checks and a frame make it
 * replayable, and a replay needs no stdin. Try: seq 100 | evr record -- polled */
#include <errno.h>
#include <evr.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

typedef struct game {
    int secret, guesses;
    int typed; /* the number so far, or -1 */
    bool won;
} game;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static uint32_t fresh_seed(void)
{
    uint32_t seed;
    return getentropy(&seed, sizeof seed) ? (uint32_t)now_ms() : seed;
}

static void end_guess(game *self)
{
    if (self->typed < 0 || self->won)
        return;
    self->guesses++;
    self->won = self->typed == self->secret;
    const char *answer = self->won ? "right" : self->typed < self->secret ? "too low" : "too high";
    EVR_CHECK("answer", answer);
    printf("%d is %s\n", self->typed, answer);
    self->typed = -1;
}

static void take_byte(game *self, char byte)
{
    if (byte < '0' || byte > '9')
        end_guess(self);
    else if (self->typed < 1000)
        self->typed = (self->typed < 0 ? 0 : self->typed * 10) + (byte - '0');
}

int main(void)
{
    game self = {.secret = 1 + (int)(EVR_VALUE("seed", fresh_seed()) % 100), .typed = -1};
    const int64_t start_ms = EVR_CLOCK("ms", now_ms());
    puts("Guess my number, from 1 to 100.");
    while (!self.won) {
        char bytes[64];
        const ssize_t size =
            EVR_BLOB("stdin", bytes, sizeof bytes, read(STDIN_FILENO, bytes, sizeof bytes));
        if (size == 0 || (size < 0 && errno != EINTR))
            break;
        for (ssize_t i = 0; i < size; i++)
            take_byte(&self, bytes[i]);
        evr_frame();
    }
    end_guess(&self);
    EVR_CHECK("guesses", self.guesses);
    printf("It was %d. You made %d guesses in %d ms.\n", self.secret, self.guesses,
           (int)(EVR_CLOCK("ms", now_ms()) - start_ms));
}
