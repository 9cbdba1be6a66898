// Names frames after the recording: where its machine had no debug files, or where another
// tool's file holds only addresses.
#pragma once

#include "binary/symbols.h"

// Names anew the frames that have no name or no line, in each module for which the search finds
// a program or debug file of the same build ID. A frame never loses its name. It fails if a
// directory cannot be read, or if debuginfod is asked for and cannot be used.
// `*renamed`, unless NULL, is set to the number of frames that changed.
MUST_USE struct error *profile_name_anew(struct profile *profile, const struct debug_search *search,
                                         size_t *renamed);

// The same for one module, from a file that the caller vouches for. The frames' addresses are the
// file's ELF addresses: see image_address_of_offset(). Frames with no site all get one.
size_t profile_name_module(struct profile *profile, module_id module, const struct image *image,
                           const struct debug_search *search);

// Fills `known_files` with the ELF files anywhere under the search's directories.
MUST_USE struct error *debug_search_learn(struct debug_search *search);
void debug_search_forget(struct debug_search *search);
