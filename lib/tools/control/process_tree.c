/* A tree is killed one generation at a time. When a subreaper's children die, their children become
 * its own, so it kills its children again and again until it has none. That also catches a process
 * that is forked meanwhile, which one walk of the whole tree would miss. */
#include "tools/control/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* 0 if there is no such process. */
static pid_t parent_of(pid_t process)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t size = read(file, line, sizeof line - 1);
    close(file);
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *name_end = size > 0 ? strrchr(line, ')') : NULL;
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

bool evr_is_descendant(pid_t process)
{
    const pid_t self = getpid();
    while (process > 1)
        if ((process = parent_of(process)) == self)
            return true;
    return false;
}

/* Only children are signalled, since no other process can take a child's id before it is reaped. */
static bool kill_if_child(pid_t process)
{
    return process > 0 && parent_of(process) == getpid() && kill(process, SIGKILL) == 0;
}

/* The kernel's list may miss a child while others end, and some kernels have none. */
static bool kill_listed_children(void)
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return false;
    bool killed = false;
    for (char word[16]; fscanf(list, "%15s", word) == 1;)
        killed |= kill_if_child((pid_t)strtol(word, NULL, 10));
    fclose(list);
    return killed;
}

/* This reads a file for every process of the machine. */
static bool kill_found_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool killed = false;
    for (const struct dirent *entry; (entry = readdir(processes));)
        killed |= kill_if_child((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(processes);
    return killed;
}

/* False if no child is left. */
static bool reap_ended_children(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return ended == 0;
}

void evr_kill_descendants(void)
{
    while (reap_ended_children() && (kill_listed_children() || kill_found_children()))
        waitpid(-1, NULL, __WALL);
}
