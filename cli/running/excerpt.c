#include "cli/running/excerpt.h"

#include "base/escape.h"

enum {
    TAIL_LINES = 20,
    TAIL_BYTES = 2000
};

void evr_add_lines(evr_buffer *out, const char *prefix, evr_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        const uint8_t *line = text.data + at, *end = memchr(line, '\n', text.size - at);
        const size_t size = end ? (size_t)(end - line) : text.size - at;
        evr_buffer_add_text(out, size ? prefix : "");
        evr_escape(out, (evr_bytes){line, size});
        evr_buffer_add_text(out, "\n");
        at += size + 1;
    }
}

evr_bytes evr_output_tail(evr_launch *launch)
{
    const evr_bytes all = evr_buffer_bytes(evr_launch_output(launch));
    size_t start = all.size, lines = 0;
    while (start && all.size - start < TAIL_BYTES &&
           (all.data[start - 1] != '\n' || lines++ < TAIL_LINES))
        start--;
    return start ? (evr_bytes){all.data + start, all.size - start} : all;
}
