// Puts a finding's evidence and its next step into words.
#include "analyse/findings/rules.h"
#include "analyse/names.h"
#include "base/text.h"

#define SHARE_TO_BLAME 0.1
#define LONGEST_NAME_TO_TYPE 80

void finding_state(struct finding *finding, const char *words, const struct exhibit *exhibits)
{
    buffer_add_string(&finding->evidence, words);
    for (const char *mark = words; (mark = strstr(mark, EXHIBIT_MARK)); mark++)
        vector_push(&finding->exhibits, *exhibits++);
}

// All generated code that has no names is one function in the profile.
static bool is_nameless_generated(const struct profile *profile, function_id id)
{
    const struct function *function = &profile->functions.items[id];
    return function->flags & FUNCTION_UNNAMED &&
           profile->modules.items[function->module].kind == MODULE_GENERATED;
}

void finding_blame(struct finding *finding, const struct inquiry *inquiry, unsigned activities)
{
    struct culprit top = budget_top_function(&inquiry->budget, inquiry->profile, activities);
    if (top.share < SHARE_TO_BLAME || is_nameless_generated(inquiry->profile, top.id))
        return;
    finding->function = top.id;
    STATE(finding, top.unplaced < SHARE_TO_BLAME ? ", {} of it in {}" : ", at least {} of it in {}",
          SHARE("function_share", top.share), {"function", EXHIBIT_FUNCTION});
}

void finding_suggest(struct finding *finding, const char *command)
{
    buffer_add_string(&finding->next, command);
}

// Text that is shown with escapes would mean something else when it is typed.
static bool can_be_typed(const char *text)
{
    CLEANUP(buffer_deinit) struct buffer shown = {0};
    text_escape(&shown, text, strlen(text), TEXT_PLAIN);
    return *text && shown.count == strlen(text);
}

static uint32_t first_process(const struct profile *profile)
{
    FOR_EACH (track, &profile->tracks)
        if (track->kind == TRACK_PROCESS)
            return track->number;
    return 0;
}

// There is an exit status only if sonde started the command, and saw it end.
static bool was_started(const struct profile *profile)
{
    return profile_get_integer(profile, PROPERTY_EXIT_STATUS, -1) >= 0;
}

static void add_command(struct finding *finding, const struct profile *profile)
{
    const char *command = profile_get_text(profile, PROPERTY_COMMAND); // it is quoted already
    buffer_format(&finding->next, "-- %s",
                  was_started(profile) && can_be_typed(command) ? command : "COMMAND");
}

void finding_suggest_rerun(struct finding *finding, const struct inquiry *inquiry,
                           const char *options)
{
    buffer_format(&finding->next, "sonde run %s%s", options, *options ? " " : "");
    if (was_started(inquiry->profile))
        add_command(finding, inquiry->profile);
    else
        buffer_format(&finding->next, "--duration 10 -p %u", first_process(inquiry->profile));
}

// Go and the runtimes that generate code have collectors, and do not take their objects from
// malloc().
static bool has_collector(const struct profile *profile)
{
    FOR_EACH (function, &profile->functions)
        if (profile->modules.items[function->module].kind == MODULE_GENERATED ||
            strcmp(profile_text(profile, function->name), "runtime.mallocgc") == 0)
            return true;
    return false;
}

bool finding_suggest_heap(struct finding *finding, const struct inquiry *inquiry)
{
    if (has_collector(inquiry->profile) || profile_find_metric(inquiry->profile, "growth-bytes"))
        return false;
    buffer_add_string(&finding->next, "sonde heap ");
    add_command(finding, inquiry->profile);
    return true;
}

void finding_suggest_report(struct finding *finding, const struct inquiry *inquiry,
                            const char *metric, const char *view, const char *otherwise)
{
    struct buffer *next = &finding->next;
    buffer_add_string(next, "sonde report");
    if (profile_find_metric(inquiry->profile, metric) != profile_default_metric(inquiry->profile))
        buffer_format(next, " --metric %s", metric);
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (finding->function && view)
        function_short_name(&name, inquiry->profile, finding->function);
    if (name.count <= LONGEST_NAME_TO_TYPE && can_be_typed(buffer_string(&name))) {
        buffer_format(next, " %s ", view);
        text_quote_for_shell(next, buffer_string(&name));
    } else {
        buffer_format(next, " %s", otherwise);
    }
    const char *input = inquiry->study->selection->input;
    if (input)
        buffer_add_string(next, input);
}
