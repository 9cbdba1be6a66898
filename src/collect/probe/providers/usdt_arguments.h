// From the assembler's operands in a USDT note, such as "-4@%edi 8@16(%rbp)", to definitions in D.
#pragma once

#include "collect/probe/providers/modules.h"

// `address` is the probe's, in the file.
void usdt_define_arguments(struct buffer *into, const char *operands,
                           const struct module_file *file, uint64_t address);
