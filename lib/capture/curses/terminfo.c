/* The kind of terminal, its description and its size decide what a program can draw. They are read
 * as the library opens the terminal. A replay hands them to the library through the variables that
 * it looks at, and has it draw into /dev/null. */
#include "capture/curses/screens.h"

#include "base/escape.h"
#include "capture/take_over.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DESCRIPTION_MAX = 32768,
    /* The program's own descriptors must get the numbers that they had. */
    HIGH_DESCRIPTOR = 900
};

static const char *const variables[] = {"TERM", "TERMINFO", "LINES", "COLUMNS"};

typedef struct opening {
    evr_call *call;
    const char *name; /* to give to the library */
    char room[NAME_MAX + 1];
    bool is_described_here; /* the terminal that is there now has the recorded description */
    char *saved[EVR_COUNT_OF(variables)];
} opening;

static int64_t copy_name(const char *name, char *room, size_t capacity)
{
    name = name ? name : getenv("TERM");
    const size_t size = name ? strnlen(name, capacity) : 0;
    if (size)
        memcpy(room, name, size);
    return (int64_t)size;
}

/* The size of the compiled description, or -1. */
static int64_t load_description(const char *name, uint8_t description[DESCRIPTION_MAX])
{
    if (!*name || strchr(name, '/') || !evr_curses._nc_first_db || !evr_curses._nc_next_db)
        return -1;
    int state, offset;
    evr_curses._nc_first_db(&state, &offset);
    for (const char *folder; (folder = evr_curses._nc_next_db(&state, &offset));) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%c/%s", folder, *name, name);
        const int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        const ssize_t size = read(file, description, DESCRIPTION_MAX);
        close(file);
        return size;
    }
    return -1;
}

static bool is_description_of_terminal(const char *name, const uint8_t *description, int64_t size)
{
    static uint8_t present[DESCRIPTION_MAX];
    char room[NAME_MAX + 1] = "";
    copy_name(name, room, sizeof room - 1);
    return size > 0 && load_description(room, present) == size &&
           memcmp(present, description, (size_t)size) == 0;
}

static int64_t read_size(evr_call *call, const char *name, const char *capability)
{
    return EVR_READ_IN(call, EVR_FORM_VALUE, name, 0, NULL, 0, evr_curses.tigetnum(capability));
}

static void set_number(const char *variable, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%d", value > 0 && value <= INT16_MAX ? (int)value : 0);
    setenv(variable, text, true);
}

static void set_variables(opening *self, evr_bytes description)
{
    for (size_t i = 0; i < EVR_COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        self->saved[i] = value ? strdup(value) : NULL;
    }
    setenv("TERM", self->name, true);
    evr_buffer text = {0};
    evr_buffer_add_text(&text, "hex:");
    evr_escape_hex(&text, description);
    if (description.size)
        setenv("TERMINFO", evr_buffer_text(&text), true);
    evr_buffer_free(&text);
    set_number("LINES", read_size(self->call, "terminal rows", "lines"));
    set_number("COLUMNS", read_size(self->call, "terminal columns", "cols"));
    evr_curses.use_env(true);
    if (evr_curses.use_tioctl)
        evr_curses.use_tioctl(false);
}

static void begin_opening(opening *self, evr_call *call, const char *name)
{
    static uint8_t description[DESCRIPTION_MAX];
    *self = (opening){.call = call, .name = name};
    if (!call->is_captured)
        return;
    EVR_KEEP_ERRNO;
    (void)EVR_READ_IN(call, EVR_FORM_BLOB, "terminal", 0, self->room, sizeof self->room - 1,
                      copy_name(name, self->room, sizeof self->room - 1));
    const int64_t size = EVR_READ_IN(call, EVR_FORM_BLOB, "terminal description", 0, description,
                                     sizeof description, load_description(self->room, description));
    if (!call->is_replayed)
        return;
    self->is_described_here =
        evr_take_over_is_wanted() && is_description_of_terminal(name, description, size);
    self->name = self->room;
    set_variables(self,
                  (evr_bytes){description, size > 0 && size <= DESCRIPTION_MAX ? (size_t)size : 0});
}

static void end_opening(opening *self)
{
    EVR_KEEP_ERRNO;
    if (self->call->is_captured && !self->call->is_replayed) {
        read_size(self->call, "terminal rows", "lines");
        read_size(self->call, "terminal columns", "cols");
    }
    if (!self->call->is_replayed)
        return;
    for (size_t i = 0; i < EVR_COUNT_OF(variables); i++) {
        if (self->saved[i])
            setenv(variables[i], self->saved[i], true);
        else
            unsetenv(variables[i]);
        free(self->saved[i]);
    }
    /* So that it never looks for another size. */
    evr_curses.use_env(false);
}

EVR_WRAPPER(int, tgetent, (char *unused, const char *name))
{
    EVR_CALL(tgetent);
    opening terminal;
    begin_opening(&terminal, &call, name);
    const int status = EVR_REAL(tgetent)(unused, terminal.name);
    end_opening(&terminal);
    return status;
}

EVR_WRAPPER(int, setupterm, (const char *name, int file, int *failure))
{
    EVR_CALL(setupterm);
    opening terminal;
    begin_opening(&terminal, &call, name);
    const int status = EVR_REAL(setupterm)(terminal.name, file, failure);
    end_opening(&terminal);
    return status;
}

static FILE *nowhere(FILE **kept)
{
    if (*kept)
        return *kept;
    const int low = open("/dev/null", O_RDWR | O_CLOEXEC);
    const int high = fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high >= 0)
        close(low);
    return *kept = fdopen(high >= 0 ? high : low, "r+");
}

static SCREEN *open_screen(const opening *terminal, FILE *output, FILE *input)
{
    static FILE *unread, *unseen;
    evr_curses.is_painted = terminal->call->is_replayed && nowhere(&unread) && nowhere(&unseen);
    if (evr_curses.is_painted) {
        evr_curses.stand_in =
            (evr_curses_stand_in){fileno(unread), fileno(unseen), fileno(input ? input : stdin),
                                  fileno(output ? output : stdout), terminal->is_described_here};
        input = unread;
        output = unseen;
    }
    SCREEN *screen = evr_curses.newterm(terminal->name, output, input);
    if (!screen)
        return NULL;
    evr_curses.echoes = evr_curses.maps_return = true;
    evr_curses.reads_lines = evr_curses.is_raw = evr_curses.hides_cursor = false;
    evr_curses.half_delay = 0;
    evr_curses_screens_begin();
    return screen;
}

EVR_WRAPPER(SCREEN *, newterm, (const char *name, FILE *output, FILE *input))
{
    EVR_CALL(newterm);
    if (call.was_nested)
        return EVR_REAL(newterm)(name, output, input);
    opening terminal;
    begin_opening(&terminal, &call, name);
    SCREEN *screen = open_screen(&terminal, output, input);
    end_opening(&terminal);
    return screen;
}

EVR_WRAPPER(WINDOW *, initscr, (void))
{
    static bool has_opened;
    EVR_CALL(initscr);
    if (has_opened)
        return *evr_curses.standard_window;
    if (!call.is_captured)
        return EVR_REAL(initscr)();
    opening terminal;
    begin_opening(&terminal, &call, NULL);
    has_opened = open_screen(&terminal, stdout, stdin);
    if (!has_opened && call.is_replayed)
        EVR_REAL(initscr)();
    end_opening(&terminal);
    /* It says what is wrong, and exits. */
    if (!has_opened)
        return EVR_REAL(initscr)();
    evr_curses.def_prog_mode();
    return *evr_curses.standard_window;
}

void evr_capture_terminfo(bool has_curses)
{
    static const evr_interception table[] = {EVR_WRAPS(tgetent) EVR_WRAPS(setupterm)};
    static const evr_interception with_curses[] = {EVR_WRAPS(newterm) EVR_WRAPS(initscr)};
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
    if (has_curses)
        evr_intercept(with_curses, EVR_COUNT_OF(with_curses), EVR_OWN_CODE);
}
