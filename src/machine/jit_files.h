// Finds and follows the files in which one process names its generated code.
//
// Anyone may write to /tmp, and PIDs are used again. So a file counts only if it is a regular one
// that belongs to the process's user or to root, and only for what was written since it started.
#pragma once

#include "binary/jit_symbols.h"
#include "machine/mapped_file.h"

struct jit_files;

// `start_time` is on clock_now(), or 0 if it is not known.
struct jit_files *jit_files_create(pid_t pid, bool is_live, uint64_t start_time);
// The child has the code that its parent had when it was first met, and may name more of its own.
struct jit_files *jit_files_fork(struct jit_files *parent, pid_t pid);
void jit_files_destroy(struct jit_files *files);

// A runtime announces its jitdump by mapping it as code.
bool is_jitdump(const struct mapped_file *file);
void jit_files_add_dump(struct jit_files *files, const struct mapped_file *file);

// Reads what the files have gained, unless that was done after `time`. Returns when it was done.
uint64_t jit_files_update(struct jit_files *files, uint64_t time);
// The last update: from now on, a file with this PID is another process's.
void jit_files_end(struct jit_files *files);

// As jit_symbols_tenancy() and jit_symbols_locate(), over all the files.
struct jit_tenancy jit_files_tenancy(struct jit_files *files, uint64_t address, uint64_t time);
bool jit_files_locate(struct jit_files *files, uint64_t address, uint64_t time,
                      struct location *location);
// By a perf map that was written after `time`, for code that is known to have stayed until then.
bool jit_files_locate_later(struct jit_files *files, uint64_t address, uint64_t time,
                            struct location *location);

bool jit_files_has_any(const struct jit_files *files);
// The path of a file that was passed over because of its owner, or NULL.
const char *jit_files_refused(const struct jit_files *files);
