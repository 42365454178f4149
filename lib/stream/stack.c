#include "stream/stack.h"

#include "base/escape.h"
#include "base/hash.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static evr_stack_namer *name_address;

static void take_column(const char **at, char *text, size_t capacity)
{
    *at += **at == '\t';
    const size_t size = strcspn(*at, "\t\n");
    snprintf(text, capacity, "%.*s", (int)(size < capacity ? size : capacity - 1), *at);
    *at += size;
}

bool evr_stack_next(const char **rest, evr_stack_frame *frame)
{
    const char *at = *rest, *end = strchr(at, '\n');
    if (!end)
        return false;
    char marks[16] = "";
    take_column(&at, marks, sizeof marks);
    take_column(&at, frame->site, sizeof frame->site);
    take_column(&at, frame->function, sizeof frame->function);
    take_column(&at, frame->folder, sizeof frame->folder);
    frame->kind = *marks && strchr("aolect", *marks) ? (evr_stack_kind)*marks : EVR_STACK_LIBRARY;
    frame->is_inlined = marks[1] == 'i';
    frame->repeats = (uint32_t)strtoul(marks + 1 + frame->is_inlined, NULL, 10);
    *rest = end + 1;
    return true;
}

void evr_stack_add(evr_buffer *out, const evr_stack_frame *frame)
{
    evr_buffer_printf(out, "%c%s", (char)frame->kind, frame->is_inlined ? "i" : "");
    if (frame->repeats)
        evr_buffer_printf(out, "%" PRIu32, frame->repeats);
    const char *const columns[] = {frame->site, frame->function, frame->folder};
    for (size_t i = 0; i < EVR_COUNT_OF(columns); i++) {
        evr_buffer_add_text(out, "\t");
        evr_escape_text(out, columns[i]);
    }
    evr_buffer_add_text(out, "\n");
}

uint32_t evr_stack_depth(const char *stack)
{
    uint32_t depth = 0;
    for (evr_stack_frame frame; evr_stack_next(&stack, &frame) && frame.kind != EVR_STACK_THREAD;)
        depth = frame.kind == EVR_STACK_CUT ? frame.repeats : depth + 1 + frame.repeats;
    return depth;
}

bool evr_stack_frame_has_line(const evr_stack_frame *frame)
{
    /* An address has its colons encoded. */
    return strchr(frame->site, ':');
}

bool evr_stack_find_place(const char *stack, evr_stack_frame *frame)
{
    for (const char *rest = stack; evr_stack_next(&rest, frame) && frame->kind != EVR_STACK_THREAD;)
        if (frame->kind == EVR_STACK_OWN)
            return true;
    return evr_stack_next(&stack, frame) && *frame->site;
}

void evr_stacks_name_with(evr_stack_namer *namer)
{
    name_address = namer;
}

static bool is_of_system(const char *path)
{
    static const char *const folders[] = {"/usr/lib", "/lib", "linux-"};
    for (size_t i = 0; i < EVR_COUNT_OF(folders); i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

static evr_stack_kind kind_of_module(const char *path)
{
    /* The copy that the command preloads is in memory. */
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0 ||
        strncmp(basename(path), "libevr.so", strlen("libevr.so")) == 0)
        return EVR_STACK_EVR;
    return is_of_system(path) ? EVR_STACK_LIBRARY : EVR_STACK_OWN;
}

const char *evr_stack_skip_libraries(const char *stack)
{
    for (const char *site;
         (site = strchr(stack, '\t')) && is_of_system(site + 1) && strchr(site, '\n');)
        stack = strchr(site, '\n') + 1;
    return stack;
}

static void name_frame(evr_buffer *out, evr_stack_frame *frame)
{
    evr_code_address address;
    const bool is_address = evr_site_parse(evr_text_bytes(frame->site), &address);
    if (frame->kind == EVR_STACK_ADDRESS)
        frame->kind = is_address ? kind_of_module(address.module) : EVR_STACK_LIBRARY;
    if (is_address && name_address)
        name_address(out, &address, frame);
    else
        evr_stack_add(out, frame);
}

/* Whether any of these lines is of `main`, beyond which there is only the C library's start. */
static bool reaches_main(const char *lines)
{
    for (evr_stack_frame frame; evr_stack_next(&lines, &frame);)
        if (frame.kind == EVR_STACK_OWN && strcmp(frame.function, "main") == 0)
            return true;
    return false;
}

void evr_stack_name(evr_buffer *out, const char *stack)
{
    evr_buffer named = {0};
    evr_stack_frame frame;
    for (bool is_past_main = false; evr_stack_next(&stack, &frame);) {
        const size_t start = named.size;
        if (is_past_main && frame.kind != EVR_STACK_THREAD)
            continue;
        name_frame(&named, &frame);
        is_past_main = !named.failed && reaches_main(evr_buffer_text(&named) + start);
    }
    bool is_innermost = true;
    for (const char *rest = evr_buffer_text(&named); evr_stack_next(&rest, &frame);) {
        if (is_innermost || frame.kind != EVR_STACK_EVR || *rest != EVR_STACK_EVR)
            evr_stack_add(out, &frame);
        is_innermost = frame.kind == EVR_STACK_THREAD;
    }
    out->failed |= named.failed;
    evr_buffer_free(&named);
}

void evr_stack_say_site(evr_buffer *out, const evr_stack_frame *frame)
{
    evr_code_address address;
    if (!evr_site_parse(evr_text_bytes(frame->site), &address)) {
        evr_escape_text(out, frame->site);
        return;
    }
    const bool is_preloaded = kind_of_module(address.module) == EVR_STACK_EVR;
    evr_escape_text(out, is_preloaded ? "libevr.so" : basename(address.module));
    evr_buffer_printf(out, "+0x%" PRIx64, address.offset);
}

void evr_stack_say_frame(evr_buffer *out, const evr_stack_frame *frame)
{
    if (frame->kind == EVR_STACK_CUT) {
        evr_buffer_add_text(out, "(and more)");
        return;
    }
    if (frame->kind == EVR_STACK_THREAD) {
        evr_buffer_add_text(out, "another thread, ");
        evr_escape_quoted(out, evr_text_bytes(frame->function));
        evr_buffer_add_text(out, ":");
        return;
    }
    evr_escape_text(out, frame->function);
    evr_buffer_add_text(out, *frame->function && *frame->site ? " at " : "");
    evr_stack_say_site(out, frame);
    evr_buffer_add_text(out, *frame->function || *frame->site ? "" : "code in no file");
    evr_buffer_add_text(out, frame->is_inlined ? ", inlined" : "");
    if (frame->repeats)
        evr_say_counted_after(out, ", ", (uint64_t)frame->repeats + 1, "time");
}

static uint64_t checksum_of(const evr_taken_stack *taken)
{
    const uint64_t numbers[] = {taken->ticks, (uint64_t)taken->signal, taken->is_fatal,
                                taken->is_on_logic_thread};
    return evr_hash_bytes(evr_hash_text(taken->text), numbers, sizeof numbers) | 1;
}

void evr_taken_stack_seal(evr_taken_stack *taken)
{
    taken->checksum = checksum_of(taken);
}

bool evr_taken_stack_is_whole(const evr_taken_stack *taken)
{
    return taken->checksum && memchr(taken->text, 0, sizeof taken->text) &&
           taken->checksum == checksum_of(taken);
}
