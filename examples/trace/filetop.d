#!/usr/bin/env -S sonde trace -s
/* Every second, or every $1 seconds: the files through which most bytes have gone. */

#pragma D option quiet
#pragma D option defaultargs

inline int INTERVAL = $1 > 0 ? $1 : 1;

syscall::read:entry, syscall::readv:entry, syscall::pread64:entry,
syscall::write:entry, syscall::writev:entry, syscall::pwrite64:entry
{
    self->fd = arg0 + 1;
}

syscall:::return
/self->fd && arg0 > 0/
{
    this->way = strstr(probefunc, "read") != NULL ? "R" : "W";
    @bytes[execname, this->way, fds[self->fd - 1].fi_pathname] = sum(arg0);
}

syscall:::return
/self->fd/
{
    self->fd = 0;
}

tick-1s, END
/probename == "END" || ++seconds % INTERVAL == 0/
{
    trunc(@bytes, 20);
    printf("\n%Y\n%-16s %s %14s %s\n", walltimestamp, "COMMAND", "D", "BYTES", "FILE");
    printa("%-16s %s %@14d %s\n", @bytes);
    trunc(@bytes);
}
