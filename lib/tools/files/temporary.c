#include "tools/files/temporary.h"

#include "platform/files.h"
#include "platform/shared.h"
#include "platform/sweeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_NAME "/unfinished.evr"

enum {
    SWEPT_MAX = 16
};

typedef struct temporary {
    struct temporary *next;
    char folder[PATH_MAX];
    char path[PATH_MAX + sizeof FILE_NAME];
} temporary;

/* A signal handler walks this list, so it changes only while signals are blocked. */
static temporary *temporaries;

static char (*swept)[PATH_MAX]; /* the folders that the sweeper is to remove; or NULL */

void evr_temporary_start_sweeper(void)
{
    swept = evr_shared_create(SWEPT_MAX * sizeof *swept);
    if (swept)
        (void)evr_sweeper_start(*swept, SWEPT_MAX, NULL);
}

/* Either may be empty. */
static void change_swept(const char *old, const char *folder)
{
    for (size_t i = 0; swept && i < SWEPT_MAX; i++)
        if (strcmp(swept[i], old) == 0) {
            /* Half of a path would name another folder, so the first byte goes in last. */
            swept[i][0] = '\0';
            if (*folder)
                memcpy(swept[i] + 1, folder + 1, strlen(folder));
            atomic_signal_fence(memory_order_seq_cst);
            swept[i][0] = *folder;
            return;
        }
}

static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

/* readdir allocates, which a signal handler must not. */
static void remove_folder(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
    rmdir(path);
}

static void name_folder(temporary *entry, const char *beside)
{
    const char *slash = beside ? strrchr(beside, '/') : NULL;
    if (beside)
        snprintf(entry->folder, sizeof entry->folder, "%.*s.evr-XXXXXX",
                 slash ? (int)(slash + 1 - beside) : 0, beside);
    else
        snprintf(entry->folder, sizeof entry->folder, "%s/evr-XXXXXX", evr_temporary_folder());
}

const char *evr_temporary_create(const char *beside, evr_error *error)
{
    temporary *entry = malloc(sizeof *entry);
    if (!entry) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    name_folder(entry, beside);
    const sigset_t before = block_signals();
    const char *path = NULL;
    if (mkdtemp(entry->folder)) {
        snprintf(entry->path, sizeof entry->path, "%s" FILE_NAME, entry->folder);
        change_swept("", entry->folder);
        entry->next = temporaries;
        temporaries = entry;
        path = entry->path;
    } else {
        evr_error_set(error, EVR_ERROR_IO, "%s: cannot be created: %s",
                      beside ? beside : entry->folder, strerror(errno));
        free(entry);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return path;
}

void evr_temporary_remove(const char *path)
{
    const sigset_t before = block_signals();
    temporary **link = &temporaries;
    while (*link && (*link)->path != path)
        link = &(*link)->next;
    temporary *entry = *link;
    if (entry) {
        remove_folder(entry->folder);
        change_swept(entry->folder, "");
        *link = entry->next;
        free(entry);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void evr_temporary_follow_folder(const char *folder, bool exists)
{
    const sigset_t before = block_signals();
    temporary *entry = exists ? calloc(1, sizeof *entry) : temporaries;
    if (exists && entry) {
        snprintf(entry->folder, sizeof entry->folder, "%s", folder);
        change_swept("", entry->folder);
        entry->next = temporaries;
        temporaries = entry;
    }
    while (!exists && entry && strcmp(entry->folder, folder) != 0)
        entry = entry->next;
    if (!exists && entry)
        evr_temporary_remove(entry->path);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void evr_temporary_remove_all(void)
{
    for (const temporary *entry = temporaries; entry; entry = entry->next)
        remove_folder(entry->folder);
}
