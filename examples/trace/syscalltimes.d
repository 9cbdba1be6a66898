#!/usr/bin/env -S sonde trace -s
/* The number, the failures and the time of a process's system calls. Give it -p or -c. */

#pragma D option quiet
#pragma D option aggsortpos=2

syscall:::entry
/pid == $target/
{
    self->start = timestamp;
}

syscall:::return
/self->start/
{
    @calls[probefunc] = count();
    @failures[probefunc] = sum(errno != 0);
    @time[probefunc] = sum(timestamp - self->start);
    @longest[probefunc] = max(timestamp - self->start);
    self->start = 0;
}

END
{
    normalize(@time, 1000);
    normalize(@longest, 1000);
    printf("%-20s %10s %10s %12s %12s\n", "CALL", "COUNT", "FAILED", "TOTAL(us)", "LONGEST(us)");
    printa("%-20s %@10d %@10d %@12d %@12d\n", @calls, @failures, @time, @longest);
}
