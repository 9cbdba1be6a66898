#include "analyse/filters.h"

#include <stdio.h>

#include "analyse/pattern.h"
#include "base/text.h"

#define MAX_SUGGESTIONS 8

// What the filters say of a function, and so of the sites and stacks that include it.
enum mark {
    FOCUSED = 1,
    IGNORED = 2,
    HIDDEN = 4,
};

// Things that are chosen by name: the tracks of one kind, or modules.
struct choice {
    const struct profile *profile;
    enum track_kind kind; // TRACK_NONE for modules
    const char *noun;
    size_t count;
    bool *chosen;
};

// NULL for a row that is not on offer.
static const char *name_of(const struct choice *choice, size_t row)
{
    const struct profile *profile = choice->profile;
    if (!choice->kind)
        return path_base_name(profile_text(profile, profile->modules.items[row].path));
    const struct track *track = &profile->tracks.items[row];
    return track->kind == choice->kind ? profile_text(profile, track->name) : NULL;
}

static bool has_other_name(const struct choice *choice, size_t row, const char *word)
{
    const struct profile *profile = choice->profile;
    if (!choice->kind)
        return strcmp(profile_text(profile, profile->modules.items[row].path), word) == 0;
    char number[16];
    snprintf(number, sizeof number, "%u", profile->tracks.items[row].number);
    return strcmp(number, word) == 0;
}

static bool choose_one(struct choice *choice, const char *word)
{
    bool found = false;
    for (size_t row = 1; row < choice->count; row++) {
        const char *name = name_of(choice, row);
        if (name && (strcmp(name, word) == 0 || has_other_name(choice, row, word)))
            found = choice->chosen[row] = true;
    }
    return found;
}

static struct error *explain_absence(const struct choice *choice, const char *word)
{
    CLEANUP(string_table_deinit) struct string_table names = {0};
    for (size_t row = 1; row < choice->count; row++) {
        const char *name = name_of(choice, row);
        if (name && *name)
            string_table_intern(&names, name, strlen(name));
    }
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; i < MIN(names.count, MAX_SUGGESTIONS); i++)
        buffer_format(&list, "%s%s", i ? ", " : "", names.items[i].text);
    if (names.count > MAX_SUGGESTIONS)
        buffer_format(&list, " and %zu more", names.count - MAX_SUGGESTIONS);
    return error_create("there is no %s '%s'; the profile has %s", choice->noun, word,
                        names.count ? buffer_string(&list) : "none with a name");
}

static struct error *choose(struct choice *choice, const struct filter_words *words)
{
    FOR_EACH (word, words) {
        if (choose_one(choice, *word))
            continue;
        AUTO_FREE char *list = string_copy(*word);
        for (char *rest = list, *part; (part = strsep(&rest, ","));)
            if (!choose_one(choice, part))
                return explain_absence(choice, part);
    }
    return NULL;
}

// Keeps the tracks that are chosen, and those under them.
static struct error *narrow_tracks(struct selection *selection, const struct profile *profile,
                                   enum track_kind kind, const struct filter_words *words)
{
    if (!words->count)
        return NULL;
    size_t count = profile->tracks.count;
    AUTO_FREE bool *chosen = NEW_ARRAY(bool, count);
    const char *noun = kind == TRACK_THREAD ? "thread" : "process";
    TRY(choose(&(struct choice){profile, kind, noun, count, chosen}, words));
    while (selection->tracks.count < count)
        vector_push(&selection->tracks, true);
    for (track_id track = 0; track < count; track++) {
        if (profile->tracks.items[track].kind != kind)
            chosen[track] = chosen[profile->tracks.items[track].parent];
        selection->tracks.items[track] &= chosen[track];
    }
    return NULL;
}

static struct error *mark_functions(const struct profile *profile,
                                    const struct filter_words *patterns, enum mark mark,
                                    uint8_t *marks)
{
    FOR_EACH (pattern, patterns) {
        CLEANUP(matches_deinit) struct matches matches = {0};
        TRY(pattern_find(profile, *pattern, &matches));
        if (!matches.count && mark == FOCUSED)
            return error_create("no function matches '%s'", *pattern);
        // Without its marker, a broken or idle stack would pass for a sound one.
        FOR_EACH (function, &matches)
            if (mark != HIDDEN || !(profile->functions.items[*function].flags & FUNCTION_MARKER))
                marks[*function] |= mark;
    }
    return NULL;
}

// For each site: the marks of its whole inline chain, and that chain without its hidden links.
struct filtered_site {
    site_id shown;
    uint8_t marks;
};

static struct filtered_site *filter_sites(struct profile *profile, const uint8_t *function_marks)
{
    size_t count = profile->sites.count;
    struct filtered_site *filtered = NEW_ARRAY(struct filtered_site, count);
    for (site_id id = 1; id < count; id++) {
        struct site site = profile->sites.items[id];
        struct filtered_site caller = filtered[site.caller];
        uint8_t marks = function_marks[site.function];
        site.caller = caller.shown;
        filtered[id].marks = caller.marks | marks;
        filtered[id].shown = marks & HIDDEN          ? caller.shown
                             : caller.marks & HIDDEN ? profile_site(profile, site)
                                                     : id;
    }
    return filtered;
}

static stack_id without_hidden(struct profile *profile, stack_id id, stack_id shown_caller,
                               struct filtered_site site)
{
    struct stack stack = profile->stacks.items[id];
    if (site.marks & HIDDEN) {
        if (!site.shown)
            return shown_caller;
        struct frame frame = profile->frames.items[stack.frame];
        frame.site = site.shown;
        return profile_stack(profile, shown_caller, profile_frame(profile, frame));
    }
    return shown_caller == stack.caller ? id : profile_stack(profile, shown_caller, stack.frame);
}

static void narrow_stacks(struct selection *selection, struct profile *profile,
                          const struct filters *filters, const uint8_t *function_marks,
                          const bool *modules)
{
    AUTO_FREE struct filtered_site *sites = filter_sites(profile, function_marks);
    size_t count = profile->stacks.count;
    AUTO_FREE uint8_t *marks = NEW_ARRAY(uint8_t, count);
    vector_extend(&selection->stacks, count);
    stack_id *shown = selection->stacks.items;
    for (stack_id id = 1; id < count; id++) {
        struct stack stack = profile->stacks.items[id];
        struct filtered_site site = sites[profile->frames.items[stack.frame].site];
        marks[id] = marks[stack.caller] | site.marks;
        shown[id] = without_hidden(profile, id, shown[stack.caller], site);
    }
    for (stack_id id = 0; id < count; id++) {
        module_id module = profile->frames.items[profile->stacks.items[shown[id]].frame].module;
        if (marks[id] & IGNORED || (filters->focus.count && !(marks[id] & FOCUSED)) ||
            (filters->modules.count && !modules[module]))
            shown[id] = STACK_DROPPED;
    }
}

struct error *filters_apply(const struct filters *filters, struct profile *profile,
                            struct selection *selection)
{
    TRY(narrow_tracks(selection, profile, TRACK_THREAD, &filters->threads));
    TRY(narrow_tracks(selection, profile, TRACK_PROCESS, &filters->processes));
    if (!filters->modules.count && !filters->focus.count && !filters->ignore.count &&
        !filters->hide.count)
        return NULL;
    AUTO_FREE bool *modules = NEW_ARRAY(bool, profile->modules.count);
    TRY(choose(&(struct choice){profile, TRACK_NONE, "module", profile->modules.count, modules},
               &filters->modules));
    AUTO_FREE uint8_t *marks = NEW_ARRAY(uint8_t, profile->functions.count);
    TRY(mark_functions(profile, &filters->focus, FOCUSED, marks));
    TRY(mark_functions(profile, &filters->ignore, IGNORED, marks));
    TRY(mark_functions(profile, &filters->hide, HIDDEN, marks));
    narrow_stacks(selection, profile, filters, marks, modules);
    return NULL;
}
