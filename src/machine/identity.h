// Who a process is in its own eyes, which in a container differs from what sonde sees.
#pragma once

#include <sys/types.h>

#include "base/compiler.h"

struct identity {
    pid_t inner_pid;
    uid_t user;          // as sonde's namespace numbers it
    int tmp_fd;          // its /tmp, which stays open past the container's end; -1 if it is sonde's
    uint64_t start_time; // on clock_now(); 0 if it is not known
};

// A process that cannot be asked is taken to be like sonde. It started at `start_time` or later.
void identity_init(struct identity *identity, pid_t pid, bool is_live, uint64_t start_time);
void identity_deinit(struct identity *identity);
// A server may give up root at any time.
void identity_renew_user(struct identity *identity, pid_t pid);
