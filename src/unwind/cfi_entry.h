// One function's entry (FDE) in the call frame information, with what it shares (its CIE).
#pragma once

#include "base/cursor.h"
#include "unwind/cfi.h"

struct cfi_entry {
    uint64_t start, end;
    struct bytes shared_program, program;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
};

bool cfi_find_entry(const struct cfi *cfi, uint64_t address, struct cfi_entry *entry);

// Reads a DW_EH_PE_ pointer from a cursor that lies in the section.
uint64_t cfi_read_pointer(struct cursor *cursor, const struct cfi_section *section,
                          uint8_t encoding);
