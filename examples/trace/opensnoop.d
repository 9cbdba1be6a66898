#!/usr/bin/env -S sonde trace -s
/* Each file that is opened, or that fails to open, as it happens. */

#pragma D option quiet

BEGIN
{
    printf("%5s %7s %-16s %4s %3s %s\n", "UID", "PID", "COMMAND", "FD", "ERR", "PATH");
}

syscall::open:entry    { self->path = arg0; }
syscall::openat*:entry { self->path = arg1; }

/* By now the kernel has read the name, so its page is present. */
syscall::open:return,
syscall::openat*:return
/self->path/
{
    this->path = self->path;
    self->path = 0;
    printf("%5d %7d %-16s %4d %3d %s\n", uid, pid, execname, arg0, errno, copyinstr(this->path));
}
