// Finds what an exec would run, and starts the translator on it.
#pragma once

#include <linux/limits.h>

#include "translate/thread.h"

#define MAX_SCRIPT_DEPTH 4
#define SCRIPT_LINE_SIZE 256

struct program {
    const char *file;     // the ELF file: the path itself, or a script's interpreter
    const char *obstacle; // why it cannot be translated, such as "is a 32-bit program", or NULL
    // What comes before a script's own path among its arguments, last first.
    const char *words[2 * MAX_SCRIPT_DEPTH];
    size_t word_count;
    char lines[MAX_SCRIPT_DEPTH][SCRIPT_LINE_SIZE];
};

// Of the running program, whereas /proc names the translator.
extern char program_path[PATH_MAX];
extern char segment_digits[SEGMENT_DIGITS + 1];

bool is_link_to_program(const char *path);
// 0, or minus the errno that exec would give.
long program_inspect(struct program *program, const char *path);
// Returns only if it fails. The two lists are in the program's memory.
long program_run(struct thread *thread, const struct program *program, const char *path,
                 uint64_t arguments, uint64_t environment);
