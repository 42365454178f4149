/* All of this runs in signal handlers, perhaps inside malloc or with no stack left, so it uses only
 * static memory. The stack goes into the channel, and into the ring if the run is being recorded.
 *
 * A recording gets no signal that the program would not have got anyway, since one can cut a sleep
 * short. So a recorded hang has its stack from the Ctrl-C or SIGTERM that was meant to end it. */
#include "session/stacks.h"

#include "capture/sites.h"
#include "intercept/fatal_signals.h"
#include "platform/backtrace.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/ticks.h"
#include "record/recorder.h"
#include "replay/hang_stacks.h"
#include "types/print.h"

#include <sys/prctl.h>
#include <unistd.h>

enum {
    NAP_NS = 1000000,
    NAPS_FOR_TURN = 2000,
    NAPS_FOR_LOGIC = 100,
    OTHER_THREAD_FRAMES = 16,
    OTHER_THREADS_BYTES = EVR_STACK_TEXT / 2,
    LINE_EXTRA_BYTES = 32 /* besides its site, with room for the last line */
};

static struct {
    evr_channel *_Atomic channel; /* the latest session's */
    _Atomic pid_t taker;          /* the thread that may use the rest */
    evr_backtrace trace;
    char lines[EVR_STACK_TEXT];
} stacks;

static bool begin_turn(void)
{
    const pid_t self = gettid();
    for (int nap = 0; nap < NAPS_FOR_TURN && stacks.taker != self; nap++) {
        pid_t none = 0;
        if (atomic_compare_exchange_strong(&stacks.taker, &none, self))
            return true;
        evr_sleep_ns(NAP_NS);
    }
    return false;
}

/* Returns the end of the text. */
static char *write_lines(char *text, size_t capacity)
{
    const evr_backtrace *trace = &stacks.trace;
    char *at = text;
    size_t count = 0;
    for (; count < trace->count; count++) {
        static char site[EVR_STACK_SITE_MAX];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        evr_site_write(site, sizeof site, (const void *)trace->frames[count].address);
        if ((size_t)(at - text) + strlen(site) + LINE_EXTRA_BYTES > capacity)
            break;
        *at++ = EVR_STACK_ADDRESS;
        at = evr_format_digits(at, trace->frames[count].repeats);
        at = stpcpy(stpcpy(stpcpy(at, "\t"), site), "\n");
    }
    if (!trace->is_cut && count == trace->count)
        return stpcpy(at, "");
    *at++ = EVR_STACK_CUT;
    return stpcpy(evr_format_digits(at, trace->depth), "\n");
}

static void unwind(size_t limit, void *context, bool leaves_handler, bool is_lost)
{
    stacks.trace.limit = limit;
    stacks.trace.leaves_handler = leaves_handler;
    stacks.trace.is_lost = is_lost;
    evr_backtrace_interrupted(&stacks.trace, context);
}

static bool is_logic_thread(void)
{
    return gettid() == stacks.channel->logic_thread;
}

static void publish(evr_taken_stack *taken)
{
    evr_taken_stack_seal(taken);
    evr_recorder_leave_stack(taken);
}

static void take(int number, const evr_signal_arrival *arrival)
{
    evr_taken_stack *taken = &stacks.channel->stack;
    const ucontext_t *context = arrival->context;
    const siginfo_t *info = arrival->info;
    if (!begin_turn())
        return;
    /* Of two threads that crash, the first ends the process. */
    if (!taken->is_fatal) {
        const bool is_lost = number == SIGSEGV && info && context && info->si_code > 0 &&
                             (uintptr_t)info->si_addr == (uintptr_t)EVR_PROGRAM_COUNTER(context);
        unwind(EVR_BACKTRACE_MAX, arrival->context,
               arrival->is_in_crash || (context && evr_signal_blocked_fault(&context->uc_sigmask)),
               is_lost);
        taken->checksum = 0;
        taken->signal = number;
        taken->is_fatal = arrival->is_fatal;
        taken->is_on_logic_thread = is_logic_thread();
        write_lines(taken->text, sizeof taken->text);
        publish(taken);
    }
    stacks.taker = 0;
}

/* What matters about an interruption is where the logic was. */
static void hear(int number, const evr_signal_arrival *arrival)
{
    EVR_OWN_CALLS;
    if (evr_signal_is_of_crash(number) || is_logic_thread()) {
        take(number, arrival);
        return;
    }
    if (arrival->is_fatal && tgkill(getpid(), stacks.channel->logic_thread, number) == 0)
        for (int nap = 0; nap < NAPS_FOR_LOGIC; nap++)
            evr_sleep_ns(NAP_NS);
}

void evr_stacks_take_at_exit(int fault)
{
    EVR_OWN_CALLS;
    if (stacks.channel)
        take(fault, &(evr_signal_arrival){.is_fatal = true});
}

static char *write_thread_name(char *at)
{
    char name[17] = "";
    prctl(PR_GET_NAME, name);
    name[strcspn(name, "\t\n")] = '\0';
    return stpcpy(stpcpy(stpcpy(at, "t\t\t"), name), "\n");
}

/* The logic thread is asked first. */
static void add_answer(evr_taken_stack *taken, void *context)
{
    const bool is_logic = is_logic_thread();
    if (taken->signal)
        taken->text[0] = '\0';
    const size_t used = strnlen(taken->text, sizeof taken->text - 1);
    unwind(is_logic ? EVR_BACKTRACE_MAX : OTHER_THREAD_FRAMES, context, false, false);
    const char *end =
        write_lines(is_logic ? stacks.lines : write_thread_name(stacks.lines), OTHER_THREADS_BYTES);
    const size_t size = (size_t)(end - stacks.lines);
    if (used + size >= sizeof taken->text)
        return;
    taken->checksum = 0;
    taken->signal = 0;
    memcpy(taken->text + used, stacks.lines, size + 1);
    publish(taken);
}

static bool answer(const siginfo_t *info, void *context)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    evr_channel *channel = stacks.channel;
    if (!channel || !evr_is_stack_request(info))
        return false;
    if (begin_turn()) {
        if (!channel->stack.is_fatal)
            add_answer(&channel->stack, context);
        stacks.taker = 0;
    }
    channel->stack_answers++;
    /* The signal may have ended the very wait that was the hang. */
    while (channel->holds_threads && evr_process_is_alive(info->si_pid))
        evr_sleep_ns(NAP_NS);
    return true;
}

void evr_stacks_write_trapped(char *text, size_t capacity, void *context)
{
    EVR_OWN_CALLS;
    *text = '\0';
    if (!begin_turn())
        return;
    unwind(OTHER_THREAD_FRAMES, context, false, false);
    /* A trap comes after its instruction. */
    stacks.trace.frames[0].address--;
    write_lines(text, capacity);
    stacks.taker = 0;
}

static bool is_of_this_process(void)
{
    EVR_OWN_CALLS;
    const evr_channel *channel = stacks.channel;
    return channel && channel->succession.holder == getpid();
}

void evr_stacks_start(evr_channel *channel)
{
    static const evr_signal_watcher of_crashes = {is_of_this_process, hear, false};
    static const evr_signal_watcher of_all = {is_of_this_process, hear, true};
    const bool is_replay = channel->request.mode != EVR_MODE_RECORD;
    /* Process 1 ignores a signal that has no handler. */
    const evr_signal_watcher *watcher =
        (is_replay && !channel->request.takes_over) || getpid() == 1 ? &of_crashes : &of_all;
    stacks.channel = channel;
    evr_backtrace_prepare();
    /* A debugger would stop twice at each crash, and shows the stack itself. */
    evr_watch_fatal_signals(evr_is_in_debugger() ? NULL : watcher);
    channel->answers_for_stacks = is_replay && evr_claim_signal(EVR_STACK_REQUEST, answer);
}
