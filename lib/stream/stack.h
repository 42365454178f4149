/* A thread's stack, as text with a line for each frame, innermost first:
 *
 *     KIND[i][REPEATS] <tab> SITE <tab> FUNCTION <tab> FOLDER
 *
 * The program writes only addresses (stream/site.h). The tools name them, which adds the frames
 * that were inlined. No argument or variable is ever in it. Any text is safe to read. */
#ifndef EVR_STREAM_STACK_H
#define EVR_STREAM_STACK_H

#include "stream/site.h"

#include <stdatomic.h>

typedef enum evr_stack_kind {
    EVR_STACK_ADDRESS = 'a', /* it has not been named */
    EVR_STACK_OWN = 'o',
    EVR_STACK_LIBRARY = 'l', /* or a system header */
    EVR_STACK_EVR = 'e',
    EVR_STACK_CUT =
        'c', /* not a frame: the outer ones are left out; `repeats` is the least depth */
    EVR_STACK_THREAD = 't' /* not a frame: those that follow are of the thread in `function` */
} evr_stack_kind;

enum {
    EVR_STACK_SITE_MAX = 512,
    EVR_STACK_TEXT = 12 << 10
};

/* The text is empty where it is not known. */
typedef struct evr_stack_frame {
    evr_stack_kind kind;
    bool is_inlined;  /* in the next one */
    uint32_t repeats; /* how many more calls, straight after it, are the same */
    char site[EVR_STACK_SITE_MAX];
    char function[256];
    char folder[EVR_STACK_SITE_MAX]; /* in which it was compiled */
} evr_stack_frame;

/* Takes the first frame off `rest`. False at the end. */
bool evr_stack_next(const char **rest, evr_stack_frame *frame);
void evr_stack_add(evr_buffer *out, const evr_stack_frame *frame);

/* How many calls deep the first thread is known to be. */
uint32_t evr_stack_depth(const char *stack);

/* Whether its site is "file:line". */
bool evr_stack_frame_has_line(const evr_stack_frame *frame);

/* The first thread's innermost frame in the program's own code, or else its very first. False if
 * it has none. */
bool evr_stack_find_place(const char *stack, evr_stack_frame *frame);

/* For one that has not been named: the rest from its first frame outside the system's libraries. It
 * is safe in a signal handler. */
const char *evr_stack_skip_libraries(const char *stack);

/* Adds the frames at an address, innermost first. `frame` has its kind, its site and its repeats.
 */
typedef void evr_stack_namer(evr_buffer *out, const evr_code_address *address,
                             const evr_stack_frame *frame);

/* The command calls this once, before anything else. */
void evr_stacks_name_with(evr_stack_namer *namer);

/* Adds the stack with each address named as far as it can be. Of a run of evr's own frames, only
 * the one that the program called is kept. */
void evr_stack_name(evr_buffer *out, const char *stack);

/* These are escaped. The first adds "game.c:42" or "game+0x1a2b", and the second a whole line, such
 * as "on_hit at game.c:42", with no newline. */
void evr_stack_say_site(evr_buffer *out, const evr_stack_frame *frame);
void evr_stack_say_frame(evr_buffer *out, const evr_stack_frame *frame);

/* A stack that the program has left in memory which outlives it. Zero is none. */
typedef struct evr_taken_stack {
    _Atomic uint64_t checksum; /* of the rest; it is stored last */
    uint64_t ticks;            /* in a ring: when it was taken */
    int32_t signal;            /* or 0 for a look at a replay that has hung */
    uint32_t is_fatal;         /* the process was about to end of that signal */
    uint32_t is_on_logic_thread;
    char text[EVR_STACK_TEXT];
} evr_taken_stack;

/* It is safe in a signal handler. */
void evr_taken_stack_seal(evr_taken_stack *taken);
bool evr_taken_stack_is_whole(const evr_taken_stack *taken);

#endif
