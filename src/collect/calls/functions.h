// From the addresses that the runtime reports to frames and names. Called under the profile's lock.
#pragma once

#include "machine/machine.h"
#include "wire/calls.h"

struct called_function {
    struct code_address where;
    frame_id frame;
    struct called_file *file; // NULL if it could not be read
    uint64_t elf_address;
    string_id name; // use called_function_name()
    bool has_exit_hook;
};

// Set the machine and the board of a zeroed one.
struct called_functions {
    struct machine *machine;
    const struct call_board *board;
    TABLE(struct called_function) rows;
    TABLE(struct called_mapping) mappings;
    struct id_map files; // by the address of their code
    struct location location;
};

void called_functions_deinit(struct called_functions *functions);
// Its row. `pid` is a process that has it mapped, or that had.
uint32_t called_function_at(struct called_functions *functions, struct code_address where,
                            pid_t pid);
// At once, where its frame is named later.
string_id called_function_name(struct called_functions *functions, uint32_t row);
// How many inlined calls enclose its address. False without debug information.
bool called_function_count_inlined(struct called_functions *functions, uint32_t row, size_t *count);

// Whether the file was built with -finstrument-functions.
bool image_has_exit_hooks(const struct image *image);
