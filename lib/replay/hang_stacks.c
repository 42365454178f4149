#include "replay/hang_stacks.h"

#include "platform/process.h"
#include "platform/ticks.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    REQUEST_MARK = 0x65767273,
    OTHER_THREADS_MAX = 8,
    NAP_NS = 1000000,
    NAPS_FOR_ANSWER = 2000
};

typedef struct asking {
    evr_channel *channel;
    unsigned others;
} asking;

bool evr_is_stack_request(const siginfo_t *info)
{
    return info->si_code == SI_QUEUE && info->si_value.sival_int == REQUEST_MARK;
}

/* False if it did not answer. */
static bool ask(evr_channel *channel, pid_t thread)
{
    const uint32_t before = channel->stack_answers;
    siginfo_t info = {.si_signo = EVR_STACK_REQUEST, .si_code = SI_QUEUE};
    info.si_pid = getpid();
    info.si_value.sival_int = REQUEST_MARK;
    if (syscall(SYS_rt_tgsigqueueinfo, channel->succession.holder, thread, info.si_signo, &info))
        return false;
    for (int nap = 0; nap < NAPS_FOR_ANSWER && channel->stack_answers == before; nap++)
        evr_sleep_ns(NAP_NS);
    return channel->stack_answers != before;
}

/* True to ask no more. */
static bool ask_other(pid_t thread, void *context)
{
    asking *self = context;
    if (thread == self->channel->logic_thread || !evr_thread_handles(thread, EVR_STACK_REQUEST))
        return false;
    return !ask(self->channel, thread) || ++self->others == OTHER_THREADS_MAX;
}

void evr_request_stacks(evr_channel *channel)
{
    if (!channel->answers_for_stacks || channel->has_other_pids)
        return;
    channel->holds_threads = true;
    if (evr_thread_handles(channel->logic_thread, EVR_STACK_REQUEST))
        ask(channel, channel->logic_thread);
    evr_process_find_thread(channel->succession.holder, ask_other, &(asking){channel, 0});
}
