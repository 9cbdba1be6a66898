#!/usr/bin/env -S sonde trace -s
/*
 * Where a process sleeps, and for how many microseconds. Give it -p or -c, and --save for a flame
 * graph. The time is added as the thread returns from its system call, whose stack it still has.
 */

#pragma D option quiet

sched:::sleep
/pid == $target/
{
    self->since = timestamp;
}

sched:::on-cpu
/self->since/
{
    self->slept += timestamp - self->since;
    self->since = 0;
}

syscall:::entry
/self->slept/
{
    self->slept = 0; /* in a page fault, and not in this call */
}

syscall:::return
/self->slept/
{
    @microseconds[probefunc, ustack()] = sum(self->slept / 1000);
    self->slept = 0;
}
