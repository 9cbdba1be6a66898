#include "analyse/names.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

struct name {
    const char *start, *at, *end;
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static bool skip_text(struct name *name, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t)(name->end - name->at) >= length && memcmp(name->at, text, length) == 0;
    name->at += found ? length : 0;
    return found;
}

// Steps over an operator whose symbol could be taken for a bracket.
static bool skip_operator(struct name *name)
{
    static const char *const symbols[] = {"()", "<=>", "<<", ">>", "->", "<", ">"};
    if (*name->at != 'o' || (name->at > name->start && is_word_character(name->at[-1])) ||
        !skip_text(name, "operator"))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(symbols) && !skip_text(name, symbols[i]);)
        i++;
    return true;
}

// Steps from an opening bracket past its partner. With none, it steps to the end and is false.
static bool skip_parentheses(struct name *name)
{
    for (size_t depth = 0; name->at < name->end;) {
        char character = *name->at++;
        depth += (character == '(') - (character == ')');
        if (!depth)
            return true;
    }
    return false;
}

static bool skip_template_arguments(struct name *name)
{
    for (size_t depth = 0; name->at < name->end;) {
        if (*name->at == '(') {
            skip_parentheses(name);
        } else if (!skip_operator(name) && !skip_text(name, "->")) {
            char character = *name->at++;
            depth += (character == '<') - (character == '>');
            if (!depth)
                return true;
        }
    }
    return false;
}

static void skip_qualifiers(struct name *name)
{
    while (skip_text(name, " const") || skip_text(name, " volatile") || skip_text(name, " &&") ||
           skip_text(name, " &"))
        ;
}

// Parameters follow a name directly. Any other parenthesis is part of the name.
static bool opens_parameters(const struct name *name)
{
    if (name->at == name->start)
        return false;
    struct name rest = *name;
    bool follows_name = !strchr(" .:(,{", name->at[-1]);
    return follows_name && !skip_text(&rest, "(anonymous namespace)");
}

void name_shorten(struct buffer *into, const char *text, size_t length)
{
    struct name name = {text, memchr(text, '(', length) ? text : text + length, text + length};
    const char *copied = text;
    while (name.at < name.end) {
        const char *here = name.at;
        if (*here == '<') {
            skip_template_arguments(&name);
        } else if (*here == '(') {
            bool are_parameters = opens_parameters(&name);
            if (skip_parentheses(&name) && are_parameters) {
                buffer_add(into, copied, here - copied);
                skip_qualifiers(&name);
                copied = name.at;
            }
        } else if (!skip_operator(&name)) {
            name.at++;
        }
    }
    buffer_add(into, copied, name.end - copied);
}

void name_drop_templates(struct buffer *into, const char *text, size_t length)
{
    struct name name = {text, text, text + length};
    const char *copied = text;
    while (name.at < name.end) {
        const char *here = name.at;
        // Rust's `<T as Trait>::f` and Java's `T.<init>` follow no name, and are no arguments.
        if (*here == '<' && here > text && (is_word_character(here[-1]) || here[-1] == ')')) {
            if (skip_template_arguments(&name)) {
                buffer_add(into, copied, here + 1 - copied);
                copied = name.at - 1;
            }
        } else if (!skip_operator(&name)) {
            name.at++;
        }
    }
    buffer_add(into, copied, name.end - copied);
}

const char *function_name(const struct profile *profile, function_id function)
{
    return function ? profile_text(profile, profile->functions.items[function].name) : "[unknown]";
}

void function_short_name(struct buffer *into, const struct profile *profile, function_id function)
{
    const char *name = function_name(profile, function);
    name_shorten(into, name, strlen(name));
}

const char *module_name(const struct profile *profile, module_id module)
{
    return path_base_name(profile_text(profile, profile->modules.items[module].path));
}

const char *metric_name(const struct profile *profile, metric_id metric)
{
    return profile_text(profile, profile->metrics.items[metric].name);
}

double metric_real(const struct profile *profile, metric_id metric, int64_t value)
{
    uint32_t decimals = profile->metrics.items[metric].decimals;
    return decimals ? (double)value / pow(10, decimals) : (double)value;
}

track_id track_ancestor(const struct profile *profile, track_id track, enum track_kind kind)
{
    while (track && profile->tracks.items[track].kind != kind)
        track = profile->tracks.items[track].parent;
    return track;
}

const char *track_name(const struct profile *profile, track_id track)
{
    while (track && !profile->tracks.items[track].name)
        track = profile->tracks.items[track].parent;
    return profile_text(profile, profile->tracks.items[track].name);
}

track_id *tracks_first_of_name(const struct profile *profile)
{
    struct namesake {
        const char *name; // equal strings of a profile have one address
        uint64_t track;
    };
    AUTO_TABLE(struct namesake) names = {0};
    track_id *first = NEW_ARRAY(track_id, profile->tracks.count);
    for (track_id track = 1; track < profile->tracks.count; track++) {
        uint32_t row = table_intern_by(&names, name, {track_name(profile, track), track});
        first[track] = names.items[row].track;
    }
    return first;
}

bool function_is_marker(const struct profile *profile, function_id function, const char *marker)
{
    return profile->functions.items[function].flags & FUNCTION_MARKER &&
           strcmp(function_name(profile, function), marker) == 0;
}

bool *stacks_under_marker(const struct profile *profile, const char *marker)
{
    if (string_table_find(&profile->strings, marker, strlen(marker)) == NOT_FOUND)
        return NULL;
    bool *under = NEW_ARRAY(bool, profile->stacks.count);
    for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
        stack_id caller = profile->stacks.items[stack].caller;
        bool is_outer = !profile->stacks.items[caller].caller;
        under[stack] =
            under[caller] ||
            (is_outer && function_is_marker(profile, stack_function(profile, stack), marker));
    }
    return under;
}
