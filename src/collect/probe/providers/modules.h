// The program and the libraries of a process, or of a command that has yet to start.
#pragma once

#include <sys/types.h>

#include "base/id_map.h"
#include "binary/go_table.h"
#include "collect/probe/storage.h"

struct module_function {
    const char *symbol;
    const char *name; // demangled, without parameters
    uint64_t address, size;
    bool is_global;
    bool is_chosen_late; // an IFUNC: this code only picks the function
    bool is_cold;        // part of another function
};

struct module_functions {
    VECTOR_FIELDS(struct module_function);
};

struct module_file {
    const char *path;
    const char *handle; // a path that leads to this very file while sonde runs
    int fd;
    dev_t device;
    ino_t inode;
    struct image *image, *debug_file;
    struct go_table go;
    bool has_functions; // see module_functions()
    struct module_functions functions;
};

// The program comes first.
struct module_files {
    VECTOR_FIELDS(struct module_file *);
};

struct modules {
    struct arena *arena;
    pid_t target;
    const char *command; // that the target is about to run, or NULL
    struct module_files all;
    struct id_map by_process;
};

void modules_deinit(struct modules *modules);

// Those whose names match the pattern: "libc" and "libc.so" match libc.so.6, and "a.out" the
// program. A path names a file that the process may load later.
MUST_USE struct error *modules_match(struct modules *modules, pid_t pid, const char *pattern,
                                     struct module_files *matches);

// Fills `functions`, in order of address.
void module_functions(struct module_file *file, struct arena *arena);
// By address, and of the names for one address the most public first.
void module_functions_sort(struct module_functions *functions);
// The function around an address, or NULL. It needs module_functions().
const struct module_function *module_function_at(const struct module_file *file, uint64_t address);
// False if the file has no bytes at that ELF address.
bool module_offset(const struct module_file *file, uint64_t address, uint64_t *offset);
