// Two habits of hand-written assembly, as in OpenSSL, that leave its unwind tables right but of no
// use with a sample alone.
#pragma once

#include "machine/address_space.h"
#include "unwind/unwind.h"

// A frame may be based on a scratch register, which its author knows the callees to leave alone.
// True if the code shows that the register keeps its value from the frame's PC to its return.
bool assembly_keeps_register(const struct mapping *mapping, const struct walk *walk,
                             unsigned number);

// A function may keep its first stack pointer below the present one, where the kernel's copy does
// not reach, and a second time in its frame. This finds that one, by its pointing at the return
// address of a call that leads to the walk's PC, and takes the step with it.
enum step assembly_step_without_red_zone(const struct mapping *mapping, struct walk *walk);
