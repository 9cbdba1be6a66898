#include "present/terminal/restore.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>

#include "base/file.h"

static volatile sig_atomic_t terminal = -1;
static struct termios modes;
static char sequences[256];

// It is safe in a signal handler, which ncurses' own endwin() is not.
static void restore(void)
{
    int fd = terminal;
    terminal = -1;
    if (fd < 0)
        return;
    file_write_all(fd, (struct bytes){(const uint8_t *)sequences, strlen(sequences)});
    tcsetattr(fd, TCSANOW, &modes);
}

static void restore_and_end(int number)
{
    restore();
    signal(number, SIG_DFL);
    raise(number);
}

static bool is_fatal(int number)
{
    static const int others[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        if (others[i] == number)
            return false;
    return true;
}

static void replace_handlers(void (*from)(int), void (*to)(int))
{
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (is_fatal(number) && sigaction(number, NULL, &action) == 0 && action.sa_handler == from)
            sigaction(number, &(struct sigaction){.sa_handler = to}, NULL);
    }
}

void restore_arm(int fd)
{
    static bool runs_at_exit;
    if (!runs_at_exit)
        runs_at_exit = atexit(restore) == 0;
    *sequences = '\0';
    terminal = tcgetattr(fd, &modes) == 0 ? fd : -1;
    replace_handlers(SIG_DFL, restore_and_end);
}

void restore_add(const char *sequence)
{
    size_t used = strlen(sequences);
    snprintf(sequences + used, sizeof sequences - used, "%s", sequence);
}

void restore_disarm(void)
{
    terminal = -1;
    replace_handlers(restore_and_end, SIG_DFL);
}
