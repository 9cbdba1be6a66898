#!/usr/bin/env -S sonde trace -s
/*
 * The calls and the inclusive time of each function in the module $1, such as a.out or libz.
 * Give it -p or -c.
 */

#pragma D option quiet
#pragma D option aggsortpos=1

pid$target:$1::entry
{
    @calls[probefunc] = count();
    if (self->depth[probefunc]++ == 0) {
        self->start[probefunc] = timestamp;
    }
}

pid$target:$1::return
/self->depth[probefunc] && --self->depth[probefunc] == 0/
{
    @time[probefunc] = sum(timestamp - self->start[probefunc]);
    self->start[probefunc] = 0;
}

END
{
    normalize(@time, 1000);
    printf("%-40s %10s %14s\n", "FUNCTION", "CALLS", "INCLUSIVE(us)");
    printa("%-40s %@10d %@14d\n", @calls, @time);
}
