#include "terminal.h"

#include <curses.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    CAPTION_FRAMES = 20,
    FRAME_NS = 1000000000 / FRAMES_PER_SECOND + 1
};

static SCREEN *screen;
static volatile sig_atomic_t interruption;

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

/* When stdout is taken by --log, the game is drawn through stderr. */
bool terminal_open(void)
{
    static const short colours[WALL_ROWS] = {COLOR_RED, COLOR_YELLOW, COLOR_GREEN, COLOR_CYAN,
                                             COLOR_MAGENTA};
    FILE *out = isatty(STDOUT_FILENO) ? stdout : stderr;
    if (!isatty(fileno(out)) || !(screen = newterm(NULL, out, stdin)))
        return false;
    /* ncurses's own handlers would turn these into an ordinary exit, and hide why the run ended. */
    signal(SIGINT, note_interruption);
    signal(SIGTERM, note_interruption);
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    curs_set(0);
    const char *no_colour = getenv("NO_COLOR");
    if (!(no_colour && *no_colour) && start_color() == OK && use_default_colors() == OK)
        for (int row = 0; row < WALL_ROWS; row++)
            init_pair((short)(row + 1), colours[row], -1);
    return true;
}

void terminal_close(void)
{
    endwin();
    delscreen(screen);
}

void terminal_read_keys(evr_bus *bus)
{
    static const struct {
        int code;
        action action;
    } bindings[] = {{KEY_LEFT, LEFT}, {'a', LEFT},  {'h', LEFT},  {KEY_RIGHT, RIGHT}, {'d', RIGHT},
                    {'l', RIGHT},     {' ', SERVE}, {'p', PAUSE}, {'n', NEW_GAME},    {'q', QUIT}};
    for (int code; (code = getch()) != ERR;)
        for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
            if (bindings[i].code == code)
                evr_input(bus, Key, &(Key){bindings[i].action});
}

/* The field is centred, and (0, 0) is its top left cell. */
static void put(int x, int y, attr_t style, const char *text)
{
    attrset((int)style);
    mvaddstr((LINES - FIELD_HEIGHT) / 2 + y, (COLS - FIELD_WIDTH) / 2 + x, text);
}

static void put_centred(int y, attr_t style, const char *text)
{
    put((FIELD_WIDTH - (int)strlen(text)) / 2, y, style, text);
}

static void draw_field(const scene *view)
{
    for (int x = -1; x <= FIELD_WIDTH; x++)
        put(x, -1, A_DIM, "_");
    for (int y = 0; y < FIELD_HEIGHT; y++) {
        put(-1, y, A_DIM, "|");
        put(FIELD_WIDTH, y, A_DIM, "|");
    }
    for (int brick = 0; brick < WALL_BRICKS; brick++) {
        const int row = brick / WALL_COLUMNS, hits = view->wall.bricks[brick];
        if (hits)
            put(brick % WALL_COLUMNS * BRICK_WIDTH, WALL_TOP + row,
                A_REVERSE | (attr_t)COLOR_PAIR(row + 1), hits > 1 ? "[####]" : "[    ]");
    }
}

static void draw_bodies(const Moved *bodies)
{
    const int reach = paddle_reach(bodies->active_gift);
    for (int x = -reach; x <= reach; x++)
        put(bodies->paddle + x, PADDLE_ROW, A_BOLD, "=");
    if (bodies->falling_gift)
        put(bodies->falling[0], bodies->falling[1], A_REVERSE,
            bodies->falling_gift == FIREBALL ? "F" : "W");
    if (bodies->active_gift == FIREBALL)
        put(bodies->ball[0], bodies->ball[1], A_BOLD | (attr_t)COLOR_PAIR(1), "@");
    else
        put(bodies->ball[0], bodies->ball[1], A_BOLD, "O");
}

static void draw_words(const scene *view)
{
    char line[128];
    snprintf(line, sizeof line, "score %d   best %d   level %d   lives %d", view->score.total,
             view->best_total, view->progress.level, view->progress.lives);
    put_centred(-2, A_BOLD, line);
    put_centred(FIELD_HEIGHT + 1, A_DIM, "arrows move   space serves   p pause   n new   q quit");
    if (view->progress.stage == GAME_OVER)
        put_centred(FIELD_HEIGHT / 2, A_REVERSE, " game over: space plays again ");
    else if (view->progress.stage == PAUSED)
        put_centred(FIELD_HEIGHT / 2, A_REVERSE, " paused ");
    else if (view->ball_is_held)
        put_centred(FIELD_HEIGHT / 2, A_NORMAL, "catch W for a wide paddle, F for a fireball");
}

static void play_sound(const scene *view)
{
    static unsigned played;
    static int frames_left;
    if (played != view->sounds) {
        played = view->sounds;
        frames_left = CAPTION_FRAMES;
        if (view->sound.loud)
            beep();
    }
    if (frames_left) {
        frames_left--;
        put_centred(FIELD_HEIGHT, A_DIM, view->sound.caption);
    }
}

void terminal_draw(const scene *view)
{
    erase();
    draw_field(view);
    draw_words(view);
    draw_bodies(&view->bodies);
    play_sound(view);
    refresh();
}

/* A replay sets its own pace. */
void terminal_wait(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!evr_is_replaying())
        nanosleep(&(struct timespec){.tv_nsec = FRAME_NS - now.tv_nsec % FRAME_NS}, NULL);
    if (interruption) {
        terminal_close();
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}
