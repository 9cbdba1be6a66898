// Asks the kernel for the name of one address, through a BPF program that prints it with "%ps".
// That takes microseconds, while /proc/kallsyms must be read whole. It needs Linux 5.13, and
// CAP_BPF and CAP_PERFMON. The program is attached to nothing.
#pragma once

#include "base/compiler.h"

#define KERNEL_LOOKUP_TEXT_SIZE 640

struct kernel_lookup {
    int program_fd, answer_fd;
};

// Call kernel_lookup_deinit() even if it fails.
bool kernel_lookup_init(struct kernel_lookup *lookup);
void kernel_lookup_deinit(struct kernel_lookup *lookup);
// "name" or "name [module]"; false if the address has no name.
bool kernel_lookup_find(const struct kernel_lookup *lookup, uint64_t address,
                        char text[static KERNEL_LOOKUP_TEXT_SIZE]);
