/* confine LIMIT... -- COMMAND...: runs a command as a stricter machine would. */
#include "work.h"
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MUST(call) do { if ((call) < 0) { perror("confine: " #call); exit(99); } } while (0)

static void refuse(int call, int error) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}));
}

static void limit(int resource, rlim_t most) { MUST(setrlimit(resource, &(struct rlimit){most, most})); }

static void put(const char *path, const char *format, int id) {
    int file = open(path, O_WRONLY);
    MUST(dprintf(file, format, id));
    close(file);
}

/* Makes later mounts visible only to this process tree. */
static void own_mounts(void) {
    int user = getuid(), group = getgid();
    if (unshare(CLONE_NEWNS) < 0) {
        MUST(unshare(CLONE_NEWUSER | CLONE_NEWNS));
        put("/proc/self/setgroups", "deny", 0);
        put("/proc/self/uid_map", "0 %d 1", user);
        put("/proc/self/gid_map", "0 %d 1", group);
    }
    MUST(mount("none", "/", 0, MS_REC | MS_PRIVATE, 0));
}

static void disk(unsigned long flags, const char *options) {
    own_mounts();
    mkdir("disk", 0755);
    MUST(mount("tmpfs", "disk", "tmpfs", flags, options));
}

/* Puts ./pmus in the place of the kernel's list of performance monitoring units. */
static void pmus(void) {
    own_mounts();
    MUST(mount("pmus", "/sys/bus/event_source/devices", 0, MS_BIND, 0));
}

/* Starts a session on a new terminal, whose keyboard is descriptor 9. */
static void terminal(void) {
    MUST(dup2(posix_openpt(O_RDWR | O_NOCTTY), 9));
    MUST(unlockpt(9));
    MUST(setsid());
    MUST(ioctl(open(ptsname(9), O_RDWR), TIOCSCTTY, 0));
}

/* Leaves things for a program to inherit that are not the defaults. */
static void heirlooms(void) {
    sigset_t set;
    struct rlimit files;
    sigemptyset(&set), sigaddset(&set, SIGUSR2), sigprocmask(SIG_BLOCK, &set, 0);
    signal(SIGPIPE, SIG_IGN), signal(SIGCHLD, SIG_IGN), signal(SIGHUP, SIG_IGN), signal(SIGURG, SIG_IGN);
    getrlimit(RLIMIT_NOFILE, &files), files.rlim_cur = 200, setrlimit(RLIMIT_NOFILE, &files);
    umask(027);
    MUST(dup2(1, 17));
    close(0);
}

int main(int, char **word) {
    for (long number; strcmp(*++word, "--");) {
        if (!strcmp(*word, "no-perf")) refuse(SYS_perf_event_open, EPERM);
        else if (!strcmp(*word, "no-fallocate")) refuse(SYS_fallocate, EOPNOTSUPP);
        else if (sscanf(*word, "locked=%ld", &number)) limit(RLIMIT_MEMLOCK, number);
        else if (sscanf(*word, "file=%ld", &number)) limit(RLIMIT_FSIZE, number);
        else if (!strcmp(*word, "small-disk")) disk(0, "size=1m");
        else if (!strcmp(*word, "noexec-disk")) disk(MS_NOEXEC, "size=512m");
        else if (!strcmp(*word, "pmus")) pmus();
        else if (!strcmp(*word, "terminal")) terminal();
        else if (!strcmp(*word, "group")) MUST(setpgid(0, 0));
        else if (!strcmp(*word, "heirlooms")) heirlooms();
        else if (strcmp(*word, "ordinary")) return 98;
        else if (getuid() == 0) MUST(setgroups(0, 0) | setgid(65534) | setuid(65534));
    }
    MUST(execvp(word[1], word + 1));
}
