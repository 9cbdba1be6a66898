#!/usr/bin/env -S sonde trace -s
/* Each program that starts, with its arguments, and each that fails to. */

#pragma D option quiet

BEGIN
{
    printf("%-20s %7s %7s %s\n", "TIME", "PID", "PPID", "COMMAND");
}

proc:::exec
{
    self->program = args[0];
}

proc:::exec-success
{
    printf("%-20Y %7d %7d %s\n", walltimestamp, pid, ppid, curpsinfo->pr_psargs);
}

proc:::exec-failure
{
    printf("%-20Y %7d %7d %s (error %d)\n", walltimestamp, pid, ppid, self->program, args[0]);
}
