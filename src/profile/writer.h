// Moves what a profile gains into a file, while the profile is being filled.
#pragma once

#include "profile/profile.h"

struct writer;

// Creates the file, with mode 0600; an earlier one of that name is moved aside. The profile must
// outlive the writer, which takes its facts away as it stores them.
MUST_USE struct error *writer_create(const char *path, struct profile *profile,
                                     struct writer **writer);
// A file that was not finished stays, cut short.
void writer_destroy(struct writer *writer);
DEFINE_DESTROYER(writer)

// From now on a thread stores the news twice a second: use the profile only under its lock.
MUST_USE struct error *writer_start(struct writer *writer);
// True once a write has failed; writer_finish() says why.
bool writer_has_failed(const struct writer *writer);
// Stores the rest and marks the file as whole. One that was deleted meanwhile is written again.
MUST_USE struct error *writer_finish(struct writer *writer);
// For a recording that never began: removes the file and puts the earlier one back.
void writer_abandon(struct writer *writer);

// Where the finished file is: a later sonde with the same -o moves it aside.
const char *writer_path(const struct writer *writer);
// A descriptor of the file, which the caller closes; -1 for a device or a pipe.
int writer_take_file(struct writer *writer);
// Where the earlier file went, or NULL.
const char *writer_earlier_path(const struct writer *writer);
uint64_t writer_size(const struct writer *writer);
