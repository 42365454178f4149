/* ftw and nftw. Each visit is a read, and a replay makes the recorded visits without walking. The
 * program's function runs outside the captured call, so that its own calls are captured too. */
#include "base/own_calls.h"
#include "capture/files/calls.h"
#include "capture/files/serving.h"
#include "capture/files/status.h"
#include "capture/text.h"

#include <ftw.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    VISIT_TEXT = EVR_STATUS_TEXT + 2 * PATH_MAX
};

/* ftw's function has no last parameter, and can be called as if it had. */
typedef int (*visitor)(const char *path, const struct stat *status, int kind, struct FTW *place);

typedef struct walk {
    const char *root;
    visitor visit;
    int flags; /* -1 for ftw */
    const void *caller;
    uint64_t visits; /* a rerun that has run out of results would repeat one for ever */
} walk;

/* The real walk passes its function no context. That function may begin another. */
static walk *current;

static char text[VISIT_TEXT];

/* An empty text is the walk's end. Gives the text that was read. */
static const char *read_visit(const walk *self, const char *live)
{
    EVR_CALL_FROM("nftw", self->caller);
    if (!call.is_captured)
        return "";
    const char *read =
        EVR_TEXT_IN(&call, evr_call_name("walk %s", self->root), text, sizeof text, live);
    return read ? read : "";
}

/* What the program's function returns steers a real walk. It goes into a read's name, so that a
 * replay in which it differs does not match. */
static int note_answer(const walk *self, int answer)
{
    if (answer) {
        EVR_CALL_FROM("nftw", self->caller);
        (void)EVR_CALL_VALUE(evr_call_name("walk %s is told %d", self->root, answer), 0);
    }
    return answer;
}

static void describe_visit(uint64_t number, const char *path, const struct stat *status, int kind,
                           struct FTW place)
{
    char described[EVR_STATUS_TEXT];
    snprintf(text, sizeof text, "%" PRIu64 " kind %d base %d level %d %s: %s", number, kind,
             place.base, place.level, kind == FTW_NS ? "" : evr_status_print(status, described),
             path);
}

static int visit_live(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    walk *self = current;
    describe_visit(++self->visits, path, status, kind, self->flags < 0 ? (struct FTW){0} : *place);
    read_visit(self, text);
    return note_answer(self, self->visit(path, status, kind, place));
}

/* As FTW_CHDIR has it: the entry's folder, counted from where the walk began. */
static void enter_folder_of(int start, char *path, size_t base)
{
    EVR_OWN_CALLS;
    const char first = path[base];
    path[base] = '\0';
    if (fchdir(start) == 0 && base)
        evr_serve_working_folder(path);
    path[base] = first;
}

static void visit_served(const walk *self, const char *read, int start)
{
    char path[PATH_MAX];
    struct stat status;
    const char *colon = strstr(read, ": ");
    snprintf(path, sizeof path, "%s", colon ? colon + 2 : "");
    const int kind = (int)evr_text_next_number(&read, 10);
    const uint64_t base = evr_text_next_number(&read, 10);
    struct FTW place = {.base = base < strlen(path) ? (int)base : 0,
                        .level = (int)evr_text_next_number(&read, 10)};
    evr_status_parse(read, &status);
    if (start >= 0)
        enter_folder_of(start, path, (size_t)place.base);
    note_answer(self, self->visit(path, &status, kind, &place));
}

static int open_start(const walk *self)
{
    EVR_OWN_CALLS;
    return self->flags >= 0 && self->flags & FTW_CHDIR ? open(".", O_PATH | O_CLOEXEC) : -1;
}

static void walk_served(walk *self)
{
    const int start = open_start(self);
    for (const char *read = read_visit(self, ""); evr_text_next_number(&read, 10) > self->visits++;
         read = read_visit(self, ""))
        visit_served(self, read, start);
    if (start >= 0) {
        EVR_OWN_CALLS;
        (void)!fchdir(start);
        close(start);
    }
}

static int read_result(const walk *self, int result)
{
    EVR_CALL_FROM("nftw", self->caller);
    const int cause = errno;
    return (int)EVR_CALL_VALUE(evr_call_name("result of walk %s", self->root),
                               (errno = result < 0 ? cause : 0, result));
}

typedef int walker(const char *root, visitor visit, int open_max, int flags);

static int walk_captured(walk *self, walker *live, int open_max)
{
    if (evr_call_here().is_replayed) {
        walk_served(self);
        return read_result(self, 0);
    }
    walk *outer = current;
    current = self;
    const int result = live(self->root, visit_live, open_max, self->flags);
    current = outer;
    const int cause = errno;
    read_visit(self, "");
    errno = cause;
    return read_result(self, result);
}

EVR_WRAPPER(int, nftw, (const char *root, visitor visit, int open_max, int flags))
{
    walk self = {root, visit, flags, __builtin_return_address(0), 0};
    return evr_call_here().is_captured && flags >= 0
               ? walk_captured(&self, EVR_REAL(nftw), open_max)
               : EVR_REAL(nftw)(root, visit, open_max, flags);
}

EVR_WRAPPER(int, ftw, (const char *root, visitor visit, int open_max, int unused))
{
    walk self = {root, visit, -1, __builtin_return_address(0), 0};
    return evr_call_here().is_captured ? walk_captured(&self, EVR_REAL(ftw), open_max)
                                       : EVR_REAL(ftw)(root, visit, open_max, unused);
}

void evr_capture_walks(void)
{
    static const evr_interception table[] = {EVR_WRAPS_64(nftw) EVR_WRAPS_64(ftw)};
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
