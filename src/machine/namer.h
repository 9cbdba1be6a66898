// Names frames on a thread of its own, so that a large debug file never holds up the collector.
// All but create, finish and destroy are called under the profile's lock.
#pragma once

#include "machine/code.h"

// `search` may be NULL. Kernel frames get names only if they are `this_kernel`'s.
MUST_USE struct error *namer_create(struct profile *profile, const struct debug_search *search,
                                    bool this_kernel, struct namer **namer);
void namer_destroy(struct namer *namer);
// Returns when every frame has its name.
void namer_finish(struct namer *namer);

// The code must outlive the namer.
frame_id namer_add_frame(struct namer *namer, struct code *code, uint64_t elf_address);
// The frame holds no address, as that would tell the file's readers where the kernel lies.
frame_id namer_kernel_frame(struct namer *namer, uint64_t address);
