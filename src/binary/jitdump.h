// Reads jitdump, the log of generated code that perf defines, a part at a time.
#pragma once

#include "base/id_map.h"
#include "binary/jit_code.h"

struct jitdump {
    bool has_header, has_times;
    uint32_t line_bias;
    struct id_map piece_by_number; // one more than its index, for moves
    // Lines come before the code that they describe.
    struct {
        uint64_t address;
        size_t first, count;
    } lines;
};

void jitdump_deinit(struct jitdump *dump);
bool jitdump_recognises(struct bytes start);
// Takes the whole records that `bytes` starts with, and returns their size.
size_t jitdump_read(struct jitdump *dump, struct bytes bytes, struct jit_code *code);
