#include <fnmatch.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "collect/counters/catalogue.h"
#include "collect/counters/opening.h"

#define NAME_WIDTH 44

static const struct kind {
    const char *name, *short_name, *title;
    bool needs_counters;
} kinds[EVENT_KIND_COUNT] = {
    [EVENT_HARDWARE] = {"hardware", "hw", "Hardware events", true},
    [EVENT_SOFTWARE] = {"software", "sw", "Software events"},
    [EVENT_CACHE] = {"cache", "hwcache", "Cache events", true},
    [EVENT_PMU] = {"pmu", "pmu", "The kernel's events for each PMU"},
    [EVENT_VENDOR] = {"vendor", "pfm", "The vendor's events", true},
    [EVENT_TRACEPOINT] = {"tracepoint", "tracepoints", "Tracepoints"},
};

struct settings {
    bool json;
    const char *sysfs;
};

struct selection {
    unsigned kinds; // a bit for each; 0 for all
    VECTOR(char *) patterns;
};

static void selection_deinit(struct selection *selection)
{
    FOR_EACH (pattern, &selection->patterns)
        free(*pattern);
    vector_deinit(&selection->patterns);
}

static void select_word(struct selection *selection, const char *word)
{
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (strcmp(word, kinds[kind].name) == 0 || strcmp(word, kinds[kind].short_name) == 0) {
            selection->kinds |= 1U << kind;
            return;
        }
    }
    vector_push(&selection->patterns, string_format(strpbrk(word, "*?[") ? "%s" : "*%s*", word));
}

static bool is_selected(const struct selection *selection, const struct catalogue_entry *entry)
{
    FOR_EACH (pattern, &selection->patterns)
        if (fnmatch(*pattern, entry->name, FNM_CASEFOLD) == 0 ||
            (entry->other_name && fnmatch(*pattern, entry->other_name, FNM_CASEFOLD) == 0))
            return true;
    return !selection->patterns.count;
}

// Each CPU has only some of the generic hardware events, and only the kernel knows which.
static bool is_present(struct event_list *trials, const struct catalogue_entry *entry)
{
    if (entry->kind != EVENT_HARDWARE && entry->kind != EVENT_CACHE)
        return true;
    trials->count = 0;
    error_destroy(event_list_parse(trials, entry->name));
    FOR_EACH (part, trials)
        if (!event_is_unsupported(part))
            return true;
    return false;
}

// Returns what kept a kind from being listed.
static struct error *gather(struct event_list *trials, const struct selection *selection,
                            struct catalogue *chosen)
{
    hardware_load(&trials->hardware);
    struct error *failure = NULL;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (selection->kinds && !(selection->kinds >> kind & 1))
            continue;
        AUTO_FREE struct catalogue all = {0};
        if (!kinds[kind].needs_counters || trials->hardware.core_type_count)
            failure = error_first(failure, catalogue_add(&all, &trials->hardware, kind));
        FOR_EACH (entry, &all)
            if (is_selected(selection, entry) && is_present(trials, entry))
                vector_push(chosen, *entry);
    }
    return failure;
}

static void print_text(struct output *output, const struct catalogue *chosen)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    FOR_EACH (entry, chosen) {
        bool is_first = entry == chosen->items;
        if (is_first || entry->kind != entry[-1].kind)
            buffer_format(&output->text, "%s%s:\n", is_first ? "" : "\n", kinds[entry->kind].title);
        line.count = 0;
        buffer_format(&line, "  %s", entry->name);
        if (entry->other_name)
            buffer_format(&line, " OR %s", entry->other_name);
        if (entry->meaning)
            buffer_format(&line, "%*s  %s", MAX(0, NAME_WIDTH - (int)line.count), "",
                          entry->meaning);
        text_escape(&output->text, buffer_string(&line), line.count, TEXT_PLAIN);
        buffer_add_byte(&output->text, '\n');
    }
}

static void print_json(struct output *output, const struct catalogue *chosen)
{
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_array(&json, NULL);
    FOR_EACH (entry, chosen) {
        json_begin_object(&json, NULL);
        json_string(&json, "name", entry->name);
        json_string(&json, "kind", kinds[entry->kind].name);
        if (entry->other_name)
            json_string(&json, "alias", entry->other_name);
        if (entry->meaning)
            json_string(&json, "description", entry->meaning);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_line(&json);
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    CLEANUP(selection_deinit) struct selection selection = {0};
    for (char **word = invocation->operands; *word; word++)
        select_word(&selection, *word);
    CLEANUP(event_list_deinit) struct event_list trials = {.hardware.sysfs = settings->sysfs};
    AUTO_FREE struct catalogue chosen = {0};
    OWNED(error) *obstacle = gather(&trials, &selection, &chosen);

    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    (settings->json ? print_json : print_text)(&output, &chosen);
    TRY(output_finish(&output));
    if (!trials.hardware.core_type_count && (!chosen.count || !invocation->operand_count))
        say("the kernel finds no hardware counters here, as in most virtual machines");
    if (!chosen.count)
        return obstacle ? TAKE(obstacle) : error_create("no event matches");
    if (obstacle)
        say("%s", obstacle->message);
    return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option options[] = {
    {"json", 'j', NULL, OPTION_FLAG, FIELD(json), "print a JSON array"},
    {"sysfs", 0, "DIR", OPTION_PATH, FIELD(sysfs), "find the PMUs under DIR instead of /sys"},
    {0},
};

const struct command list_command = {
    .name = "list",
    .summary = "list the events that this machine can count",
    .operands = "[KIND|PATTERN]...",
    .description = "A KIND is hardware, software, cache, pmu, vendor or tracepoint. A PATTERN is "
                   "part of a name, or a shell pattern for a whole one. `sonde stat -e` and `sonde "
                   "record -e` take the names.",
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde list hardware cache", "the generic events that this CPU has"},
            {"sonde list 'sched:*'", "the scheduler's tracepoints"},
            {0},
        },
    .run = run,
};
