// From D text to a plan. Nothing here needs a privilege, except to list the kernel's tracepoints.
#pragma once

#include "base/buffer.h"
#include "collect/probe/plan.h"
#include "collect/probe/providers/catalogue.h"

// What a command is called between its fork and its exec. library.d knows this name.
#define HELD_COMMAND_NAME "sonde-held"

struct compiler {
    struct arena arena;
    struct script script;
    struct kernel_types kernel;
    struct catalogue catalogue;
    struct plan plan;
    struct buffer matches; // a line for each source, on how many probes it has
};

// `command` is the program that the target is about to run, or NULL. It must not move after this.
void compiler_init(struct compiler *compiler, const char *const *arguments, size_t argument_count,
                   pid_t target, const char *command);
void compiler_deinit(struct compiler *compiler);

// In this order; the first two any number of times. The text's descriptions end with `last`.
MUST_USE struct error *compiler_add_text(struct compiler *compiler, const char *text,
                                         enum probe_part last);
MUST_USE struct error *compiler_add_file(struct compiler *compiler, const char *path);
// Fills the catalogue with the script's probes.
MUST_USE struct error *compiler_match(struct compiler *compiler);
MUST_USE struct error *compiler_plan(struct compiler *compiler);
