#include "profile/merge.h"

#include "base/text.h"
#include "cli/command.h"
#include "formats/format.h"
#include "profile/writer.h"

struct settings {
    const char *output, *binary;
};

struct sources {
    VECTOR_FIELDS(struct merge_source);
};

static void sources_deinit(struct sources *sources)
{
    FOR_EACH (source, sources)
        profile_destroy(source->profile);
    vector_deinit(sources);
}

static struct error *join_files(char **paths, const char *binary, struct profile *merged)
{
    CLEANUP(sources_deinit) struct sources sources = {0};
    for (char **path = paths; *path; path++) {
        struct merge_source source = {.name = *path};
        TRY(format_load(*path, (struct import_options){.binary = binary}, &source.profile));
        vector_push(&sources, source);
    }
    return profile_merge(merged, sources.items, sources.count);
}

static struct error *save(struct profile *profile, const char *path)
{
    OWNED(writer) *writer = NULL;
    TRY(writer_create(strcmp(path, "-") == 0 ? "/dev/stdout" : path, profile, &writer));
    struct error *error = writer_finish(writer);
    if (error)
        writer_abandon(writer);
    else if (writer_earlier_path(writer))
        say("the earlier %s is now %s", path, writer_earlier_path(writer));
    return error;
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    if (!invocation->operand_count) {
        invocation->exit_status = EXIT_USAGE;
        return error_create("name the files to merge, as in `sonde merge a.sonde b.sonde`");
    }
    OWNED(profile) *merged = profile_create();
    TRY(join_files(invocation->operands, settings->binary, merged));
    FOR_EACH (note, &merged->notes)
        if (note->text)
            say("%s%s%s", profile_text(merged, note->text), note->remedy ? "; " : "",
                profile_text(merged, note->remedy));
    TRY(save(merged, settings->output));
    say("wrote %s", settings->output);
    return NULL;
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", OPTION_PATH, offsetof(struct settings, output),
     "the recording to write (default merged.sonde)"},
    {"binary", 0, "PROGRAM", OPTION_PATH, offsetof(struct settings, binary),
     "name the addresses in another tool's file from this program"},
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .summary = "join recordings and other tools' files into one recording",
    .operands = "FILE...",
    .description = "Costs of the same code add up. Processes and threads stay apart, and times "
                   "move to the clock of the file that began first.\n\n"
                   "With one FILE, it turns another tool's file into a recording.",
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .defaults = &(struct settings){.output = "merged.sonde"},
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde merge -o all.sonde run1.sonde run2.sonde", "add two runs together"},
            {"sonde merge -o app.sonde --binary ./app app.prof",
             "keep a gperftools profile with its names"},
            {0},
        },
    .run = run,
};
