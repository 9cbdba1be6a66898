// The runtime's life in a process.
#pragma once

#include "wire/calls.h"

// NULL unless calls are being counted. The first call attaches it.
struct call_board *process_board(void);

// Zeroed memory that is never given back; NULL if there is none.
void *process_allocate(size_t size);
