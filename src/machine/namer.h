// Names frames on a thread of its own, so that a large debug file never holds up the collector.
// All but create, finish, give_way and destroy are called under the profile's lock.
#pragma once

#include "machine/code.h"
#include "machine/options.h"

MUST_USE struct error *namer_create(struct profile *profile, struct machine_options options,
                                    struct namer **namer);
void namer_destroy(struct namer *namer);
// Returns when every frame has its name.
void namer_finish(struct namer *namer);
// For one who waits for a name: has the waiting frames named now.
void namer_wake(struct namer *namer);
// For one who would take the profile's lock again at once: lets the namer have it first.
void namer_give_way(struct namer *namer);

// Before the first frame. In the files that fail the test, inlined code then counts as part of the
// function that it lies in.
void namer_keep_inlines_only(struct namer *namer, bool (*test)(const struct image *image));
// Before the first frame: see symbols_spare_start_up().
void namer_spare_start_up(struct namer *namer);

// One name for all of a module in which functions cannot be told apart.
site_id whole_module_site(struct profile *profile, module_id module);

// The code must stay until its `unnamed_count` is 0.
frame_id namer_add_frame(struct namer *namer, struct code *code, uint64_t elf_address);
// The frame holds no address, as that would tell the file's readers where the kernel lies.
frame_id namer_kernel_frame(struct namer *namer, uint64_t address);
