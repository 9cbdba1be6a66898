// The code that one process has generated: a frame and an unwind rule for each address met in it.
//
// Such code is replaced without the kernel's knowing, and its names may come much later. So what
// is known of an address holds only until the process was last looked at, and a frame stands for
// the address during one stretch of time. It gets its name as soon as there is one, and again when
// the process ends. Everything here is called under the profile's lock.
#pragma once

#include "machine/code.h"
#include "machine/jit_files.h"
#include "machine/runtime.h"

struct generated;

// `start_time` is on clock_now(), or 0 if it is not known.
struct generated *generated_create(struct profile *profile, pid_t pid, bool is_live,
                                   uint64_t start_time);
struct generated *generated_fork(const struct generated *parent, pid_t pid);
void generated_destroy(struct generated *generated);
struct jit_files *generated_files(const struct generated *generated);

// `pc` is an address in the process.
struct code_place generated_place(struct generated *generated, uint64_t pc, bool is_in_call,
                                  uint64_t time);
// For a place that was found to have no frame pointer: see derive_stub_rule().
struct rule generated_stub_rule(struct generated *generated, uint64_t pc, bool is_in_call);

// Gives the frames their last names, or leaves a note on how to get some. Only the first call acts.
void generated_end(struct generated *generated, const struct runtime *runtime);
