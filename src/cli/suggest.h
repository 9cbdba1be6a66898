// What can come next on a command line. The scripts of shells/ ask this at each Tab.
#pragma once

#include "base/buffer.h"

// `words` follow "sonde", and the last is the one being typed. The answer's first line is "files"
// or "programs", for the shell to list, or "words". Then each word follows on a line of its own,
// with a tab and a description.
void suggest(struct buffer *into, char *const *words, size_t count);
