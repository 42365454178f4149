/* usage: restricted HOST COMMAND...
 *
 * Runs a command with the system calls refused that such a host refuses: a "container", an "old"
 * kernel in one, or a filesystem with "no_locks". */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct refusal {
    const char *hosts;
    unsigned call, error;
    unsigned argument, mask, value; /* it is refused where that argument, masked, has the value */
} refusal;

static const refusal refusals[] = {
    {"container old", SYS_personality, EPERM, 0, ~0u, ADDR_NO_RANDOMIZE},
    {"container old", SYS_perf_event_open, EPERM, 0, 0, 0},
    {"container old", SYS_unshare, EPERM, 0, 0, 0},
    {"old", SYS_close_range, ENOSYS, 0, 0, 0},
    {"old", SYS_shmget, ENOSYS, 0, 0, 0},
    {"old", SYS_landlock_create_ruleset, ENOSYS, 0, 0, 0},
    {"no_locks", SYS_fcntl, ENOLCK, 1, ~0u, F_OFD_SETLK},
};

static bool install(const refusal *rule)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + sizeof(__u64) * rule->argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, rule->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | rule->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

int main(int count, char **words)
{
    bool ready = count > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    for (size_t i = 0; ready && i < sizeof refusals / sizeof *refusals; i++)
        ready = !strstr(refusals[i].hosts, words[1]) || install(&refusals[i]);
    if (ready)
        execvp(words[2], words + 2);
    return 99;
}
