#include "cli/folding.h"
#include "formats/folded.h"

struct settings {
    struct folding_options folding;
};

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    CLEANUP(folding_deinit) struct folding folding = {0};
    TRY(folding_open(&folding, &settings->folding, invocation));
    folded_write(&folding.source, &folding.reading.output);
    return output_finish(&folding.reading.output);
}

const struct command collapse_command = {
    .name = "collapse",
    .summary = "print folded stacks, a line for each",
    .operands = "[FILE...]",
    .description =
        "Prints `thread;outermost;...;innermost WEIGHT` for each distinct stack, in byte order, "
        "with C++ parameter lists left out. It replaces stackcollapse-perf.pl, and also reads "
        "recordings and every other format that sonde knows.\n\n"
        "Several files are added up. With no FILE it reads standard input if that is a pipe or a "
        "file, and "
        "else " DEFAULT_RECORDING ".",
    .single_dash_names = true,
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){FOLDING_GROUPS(struct settings, folding), {0}},
    .examples =
        (const struct example[]){
            {"sonde collapse --metric samples", "the last recording, in samples"},
            {"perf script | sonde collapse --all > out.folded",
             "perf's text, with kernel and JIT frames marked"},
            {0},
        },
    .run = run,
};
