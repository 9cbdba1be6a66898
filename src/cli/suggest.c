#include "cli/suggest.h"

#include <ctype.h>

#include "base/text.h"
#include "cli/command.h"

#define WORDS "words\n"
#define FILES "files\n"
#define PROGRAMS "programs\n"

static void offer(struct buffer *into, const char *typed, const char *word, const char *meaning)
{
    if (text_starts_with(word, typed))
        buffer_format(into, "%s\t%.*s\n", word, (int)strcspn(meaning, "\n"), meaning);
}

static void offer_commands(struct buffer *into, const char *typed)
{
    buffer_add_string(into, WORDS);
    for (const struct command *const *command = commands; *command; command++)
        offer(into, typed, (*command)->name, (*command)->summary);
}

// `choices` is like "a|b|c". The first `kept` bytes of the word, such as "--sort=", stay.
static void offer_choices(struct buffer *into, const char *typed, size_t kept, const char *choices)
{
    buffer_add_string(into, WORDS);
    AUTO_FREE char *copy = string_copy(choices);
    for (char *rest = copy; rest;) {
        AUTO_FREE char *word = string_format("%.*s%s", (int)kept, typed, strsep(&rest, "|"));
        offer(into, typed, word, "");
    }
}

static void offer_values(struct buffer *into, const struct command_option *option,
                         const char *typed, size_t kept)
{
    if (option && option->type == OPTION_CHOICE)
        offer_choices(into, typed, kept, option->value);
    else
        buffer_add_string(into, option && option->type == OPTION_PATH ? FILES : WORDS);
}

static void offer_options(struct buffer *into, const struct command *command, const char *typed)
{
    buffer_add_string(into, WORDS);
    FOR_EACH_OPTION (group, option, command) {
        AUTO_FREE char *word = option->name ? string_format("--%s", option->name)
                                            : string_format("-%c", option->letter);
        if (option->help)
            offer(into, typed, word, option->help);
    }
    offer(into, typed, "--help", "show the options and examples");
}

static void offer_operands(struct buffer *into, const struct command *command, const char *typed,
                           size_t position)
{
    if (command->is_collector)
        buffer_add_string(into, position ? FILES : PROGRAMS);
    else if (position >= command->max_operands)
        buffer_add_string(into, WORDS);
    else if (strstr(command->operands, "COMMAND"))
        offer_commands(into, typed);
    else if (islower((uint8_t)*command->operands))
        offer_choices(into, typed, 0, command->operands);
    else
        buffer_add_string(into, FILES);
}

static const struct command_option *find_name(const struct command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    FOR_EACH_OPTION (group, option, command)
        if (option->name && strlen(option->name) == length &&
            strncmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

// The option whose value is the word after this one, as with "--sort" and "-agF".
static const struct command_option *option_left_open(const struct command *command,
                                                     const char *word)
{
    const struct command_option *named =
        word[1] == '-' || command->single_dash_names ? find_name(command, word) : NULL;
    if (named || word[1] == '-')
        return named && named->value && *named->value != '[' && !strchr(word, '=') ? named : NULL;
    for (const char *letter = word + 1; *letter; letter++) {
        FOR_EACH_OPTION (group, option, command)
            if (option->letter == *letter && option->value)
                return !letter[1] && *option->value != '[' ? option : NULL;
    }
    return NULL;
}

static void suggest_within(struct buffer *into, const struct command *command, char *const *words,
                           size_t count)
{
    const struct command_option *open = NULL;
    bool options_ended = false;
    size_t operands = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        if (open) {
            open = NULL;
        } else if (options_ended || words[i][0] != '-' || !words[i][1]) {
            operands++;
            options_ended |= command->is_collector;
        } else {
            options_ended = strcmp(words[i], "--") == 0;
            open = option_left_open(command, words[i]);
        }
    }
    const char *typed = words[count - 1], *equals = strchr(typed, '=');
    if (open)
        offer_values(into, open, typed, 0);
    else if (options_ended || *typed != '-')
        offer_operands(into, command, typed, operands);
    else if (equals)
        offer_values(into, find_name(command, typed), typed, equals + 1 - typed);
    else
        offer_options(into, command, typed);
}

void suggest(struct buffer *into, char *const *words, size_t count)
{
    if (count <= 1 || (count == 2 && strcmp(words[0], "help") == 0)) {
        offer_commands(into, count ? words[count - 1] : "");
        return;
    }
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, words[0]) != 0)
        command++;
    if (*command)
        suggest_within(into, *command, words + 1, count - 1);
    else
        buffer_add_string(into, WORDS);
}
