/* Waits for a line of input, having first done to itself what its argument names. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void note(int number) { (void)!write(1, "caught\n", 7); }

int main(int, char **words) {
    char line[64];
    setlinebuf(stdout);
    alarm(100);
    if (!strcmp(words[1], "catching")) signal(SIGTSTP, note), signal(SIGINT, note);
    printf("pid %d is ready\n", getpid());
    if (!strcmp(words[1], "stopping")) raise(SIGTSTP), puts("resumed");
    if (!strcmp(words[1], "leaving")) return raise(SIGSTOP), puts("resumed"), 7;
    printf("read %s", fgets(line, sizeof line, stdin));
    return 7;
}
