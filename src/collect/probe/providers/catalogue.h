// From probe descriptions to probes, and from those to hooks.
#pragma once

#include "collect/probe/hook.h"
#include "collect/probe/language/kernel_types.h"
#include "collect/probe/providers/modules.h"

struct catalogue {
    struct arena *arena;
    const struct script *script;
    struct kernel_types *kernel;
    struct modules modules;
    int tracefs; // use catalogue_tracefs()

    VECTOR(struct probe *) probes; // that the script names
    struct string_table probe_keys;
    struct hooks hooks;
    struct string_table hook_keys;
};

// `command` is the program that the script's target is about to run, or NULL.
void catalogue_init(struct catalogue *catalogue, const struct script *script,
                    struct kernel_types *kernel, const char *command);
void catalogue_deinit(struct catalogue *catalogue);

// Gives the clause to its probes, and adds how many there are. An error names near matches.
MUST_USE struct error *catalogue_match(struct catalogue *catalogue, size_t clause, size_t *count);
// Makes the hooks. A probe that cannot be made safe is an error if the script names it, and is
// left out, with a word, if it only came with a pattern.
MUST_USE struct error *catalogue_place(struct catalogue *catalogue);
