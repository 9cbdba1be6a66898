// Opens a recording. The tables are loaded; the facts stay in the file until they are scanned.
#pragma once

#include "profile/profile.h"

bool reader_recognises(struct bytes file);

// Fills an empty profile, which takes over `file`. A file that is cut short or damaged part-way
// opens up to its last whole chunk, with a note that says so.
MUST_USE struct error *reader_load(struct profile *profile, struct file_contents *file);
