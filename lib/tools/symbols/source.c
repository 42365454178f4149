#include "tools/symbols/source.h"

#include "base/escape.h"
#include "tools/symbols/elf_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_BYTES_MAX = 16 << 20,
    LINE_BYTES_SHOWN = 240
};

/* Returns the line, or 0. */
static long find_path(const evr_stack_frame *frame, char path[PATH_MAX])
{
    const char *colon = strrchr(frame->site, ':');
    const int size = colon ? (int)(colon - frame->site) : 0;
    snprintf(path, PATH_MAX, "%s/%.*s", frame->folder, size, frame->site);
    if (*frame->site == '/' || !*frame->folder || access(path, F_OK) != 0)
        snprintf(path, PATH_MAX, "%.*s", size, frame->site);
    const long line = colon ? strtol(colon + 1, NULL, 10) : 0;
    return line > 0 && line < INT_MAX ? line : 0;
}

void evr_source_add_site(evr_buffer *out, const evr_stack_frame *frame)
{
    char path[PATH_MAX];
    const long line = find_path(frame, path);
    if (line)
        evr_buffer_printf(out, "%s:%ld", path, line);
}

static FILE *open_source(const char *path, int64_t until_unix_ns)
{
    const int file = evr_elf_file_open(path);
    struct stat status;
    const bool is_fit = file >= 0 && fstat(file, &status) == 0 &&
                        status.st_size <= FILE_BYTES_MAX &&
                        (!until_unix_ns || status.st_mtim.tv_sec <= until_unix_ns / 1000000000);
    FILE *stream = is_fit ? fdopen(file, "r") : NULL;
    if (!stream && file >= 0)
        close(file);
    return stream;
}

bool evr_source_add_line(evr_buffer *out, const evr_stack_frame *frame, int offset,
                         int64_t until_unix_ns)
{
    char path[PATH_MAX], *text = NULL;
    const long line = find_path(frame, path);
    FILE *stream = line && line + offset > 0 ? open_source(path, until_unix_ns) : NULL;
    if (!stream)
        return false;
    size_t capacity = 0;
    long number = 0;
    while (number < line + offset && getline(&text, &capacity, stream) >= 0)
        number++;
    const bool is_found = text && number == line + offset;
    if (is_found) {
        const size_t size = strcspn(text, "\r\n");
        for (char *tab = text; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        evr_escape(out, (evr_bytes){(const uint8_t *)text,
                                    size < LINE_BYTES_SHOWN ? size : LINE_BYTES_SHOWN});
    }
    free(text);
    fclose(stream);
    return is_found;
}
