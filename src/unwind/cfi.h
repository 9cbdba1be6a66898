// Call frame information: a module's .eh_frame or .debug_frame, as bytes that someone else holds.
// Everything here only reads, so threads may share it. Damaged bytes give "not found".
#pragma once

#include "base/compiler.h"

// Bytes, and the ELF address of the first.
struct cfi_section {
    struct bytes bytes;
    uint64_t address;
};

struct cfi_index_entry {
    uint64_t start;  // of a function
    uint64_t offset; // of its entry in `frames`
};

struct cfi {
    struct cfi_section frames; // it may run on past the section's end, to that of its segment
    bool is_debug_frame;
    // An entry is found through .eh_frame_hdr, or else through an index sorted by `start`.
    struct cfi_section header;
    const struct cfi_index_entry *index;
    size_t index_count;
};

// The ELF address of .eh_frame, or 0 if this .eh_frame_hdr has no table that can be searched.
uint64_t cfi_frames_address(struct cfi_section header);

// Lists the entries, for an index. Start with `*offset` at 0; false at the end.
bool cfi_next_entry(const struct cfi *cfi, uint64_t *offset, struct cfi_index_entry *entry);

// The extent of the entry that covers an ELF address.
bool cfi_find_function(const struct cfi *cfi, uint64_t address, uint64_t *start, uint64_t *end);
