// The table of functions and lines that Go's runtime needs, and that stripping therefore leaves.
// It reads the layouts of Go 1.18 and later. Inlined calls count for the function around them.
#pragma once

#include "binary/symbols.h"

struct go_table {
    uint64_t function_count; // 0 if the image has no table
    uint64_t text_start;
    uint8_t instruction_size;
    bool has_start_lines;
    struct bytes names, unit_files, files, programs, functions;
};

struct go_frame {
    const char *function;
    int32_t size; // without the return address
    bool is_outermost, writes_stack_pointer;
};

void go_table_init(struct go_table *table, const struct image *image);
bool go_table_find(const struct go_table *table, uint64_t address, struct call *call);
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
