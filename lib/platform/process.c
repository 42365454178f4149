#include "platform/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

evr_process_state evr_process_look(pid_t pid)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%ld/status", (long)pid);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (evr_process_state){0};
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    return (evr_process_state){
        .traced = strstr(text, "\nTracerPid:\t") && !strstr(text, "\nTracerPid:\t0"),
        .stopped = strstr(text, "\nState:\tT") != NULL,
    };
}
