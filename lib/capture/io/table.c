#include "capture/io/table.h"

#include "base/own_calls.h"
#include "bus/thread.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE_ENTRIES = 256,
    PAGES = 4096
};

/* Pages are never freed, so that readers need no lock. */
static struct {
    evr_descriptor *_Atomic pages[PAGES];
    _Atomic int end;
    _Atomic pid_t pid;
    bool is_inherited;
    evr_descriptor spare;
} table;

evr_descriptor *evr_descriptor_find(int file)
{
    evr_descriptor *page =
        file >= 0 && file < PAGES * PAGE_ENTRIES ? table.pages[file / PAGE_ENTRIES] : NULL;
    return page ? &page[file % PAGE_ENTRIES] : NULL;
}

evr_descriptor *evr_descriptor_at(int file)
{
    EVR_KEEP_ERRNO;
    if (file >= 0 && file < PAGES * PAGE_ENTRIES && !evr_descriptor_find(file)) {
        evr_descriptor *page = calloc(PAGE_ENTRIES, sizeof *page), *none = NULL;
        if (!atomic_compare_exchange_strong(&table.pages[file / PAGE_ENTRIES], &none, page))
            free(page);
    }
    evr_descriptor *found = evr_descriptor_find(file);
    for (int end = table.end; found && end <= file;)
        atomic_compare_exchange_weak(&table.end, &end, file + 1);
    return found ? found : &table.spare;
}

int evr_descriptors_end(void)
{
    return table.end;
}

evr_route evr_route_of(int file)
{
    const evr_descriptor *found = evr_descriptor_find(file);
    return found ? found->route : EVR_ROUTE_UNKNOWN;
}

void evr_descriptor_forget(int file)
{
    evr_descriptor *found = evr_descriptor_find(file);
    if (!found)
        return;
    found->kind = EVR_UNMET;
    found->route = EVR_ROUTE_UNKNOWN;
    found->loopback = EVR_NO_LOOPBACK;
    found->generation++;
}

evr_descriptor *evr_descriptor_begin(int file, int number, evr_descriptor_kind kind,
                                     const char *what)
{
    evr_descriptor *self = evr_descriptor_at(file);
    evr_descriptor *namesake = file == number ? NULL : evr_descriptor_numbered(number);
    if (namesake)
        namesake->number = -1;
    self->file = file;
    self->number = number;
    if (*what == '/' || strncmp(what, "std", strlen("std")) == 0)
        snprintf(self->name, sizeof self->name, "%s", what);
    else
        snprintf(self->name, sizeof self->name, "%s %d", what, number);
    self->is_inherited = self->is_nonblocking = self->may_give_zero = self->gives_at_once = false;
    self->is_ready = self->has_stalled = false;
    self->credit = 0;
    evr_buffer_free(&self->rest);
    self->route = EVR_ROUTE_SENT;
    self->kind = kind;
    return self;
}

static bool has_number(const evr_descriptor *self, int number)
{
    return self && self->kind >= EVR_STREAM && self->number == number;
}

evr_descriptor *evr_descriptor_numbered(int number)
{
    if (has_number(evr_descriptor_find(number), number))
        return evr_descriptor_find(number);
    for (int file = 0; file < table.end; file++)
        if (has_number(evr_descriptor_find(file), number))
            return evr_descriptor_find(file);
    return NULL;
}

void evr_descriptors_follow_copy(void)
{
    EVR_OWN_CALLS;
    table.pid = getpid();
}

static void take_table(void)
{
    evr_descriptors_follow_copy();
    table.is_inherited = true;
}

bool evr_descriptors_are_inherited(void)
{
    return table.is_inherited;
}

bool evr_descriptors_are_ours(void)
{
    if (evr_makes_own_calls && !evr_this_thread.logic_of)
        return false;
    EVR_OWN_CALLS;
    return table.pid == getpid();
}

void evr_descriptors_restart(void)
{
    static const char *const names[] = {"stdin", "stdout", "stderr"};
    static const evr_route routes[] = {EVR_ROUTE_SENT, EVR_ROUTE_SHOWN, EVR_ROUTE_UNCHECKED};
    if (!table.pid)
        pthread_atfork(NULL, NULL, take_table);
    take_table();
    table.is_inherited = false;
    for (int file = 0; file < table.end; file++)
        evr_descriptor_forget(file);
    for (int file = 0; file <= STDERR_FILENO; file++) {
        evr_descriptor *standard = evr_descriptor_begin(file, file, EVR_STREAM, names[file]);
        standard->route = routes[file];
        standard->is_inherited = true;
    }
}
