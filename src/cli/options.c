#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>

#include "base/buffer.h"
#include "base/text.h"

// What getopt returns for the option at an index; letters lie below.
#define FIRST_CODE 256
#define ARGUMENT_CODE 1 // for a word that is no option
#define HELP_CODE (FIRST_CODE - 1)

struct bound_option {
    const struct command_option *option;
    void *field;
};

struct parser {
    VECTOR(struct bound_option) options;
    VECTOR(struct option) names;
    struct buffer letters;
};

static void parser_deinit(struct parser *parser)
{
    vector_deinit(&parser->options);
    vector_deinit(&parser->names);
    buffer_deinit(&parser->letters);
}

static void parser_init(struct parser *parser, const struct command *command, char *settings)
{
    buffer_add_string(&parser->letters, command->needs_dashes   ? "-:"
                                        : command->is_collector ? "+:"
                                                                : ":");
    FOR_EACH_OPTION (group, option, command) {
        int value = !option->value          ? no_argument
                    : *option->value == '[' ? optional_argument
                                            : required_argument;
        if (option->name)
            vector_push(&parser->names,
                        {option->name, value, NULL, FIRST_CODE + (int)parser->options.count});
        if (option->letter)
            buffer_format(&parser->letters, "%c%.*s", option->letter, value, "::");
        vector_push(&parser->options, {option, settings + group->offset + option->offset});
    }
    buffer_add_byte(&parser->letters, 'h');
    vector_push(&parser->names, {"help", no_argument, NULL, HELP_CODE});
    vector_push(&parser->names, {0});
}

static const struct bound_option *find_option(const struct parser *parser, int code)
{
    if (code >= FIRST_CODE)
        return &parser->options.items[code - FIRST_CODE];
    FOR_EACH (bound, &parser->options)
        if (code && bound->option->letter == code)
            return bound;
    return NULL;
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"", 1e9},  {"ns", 1},   {"us", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 6e10}, {"h", 3.6e12}};
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; end != text && i < ARRAY_LENGTH(units); i++) {
        if (strcmp(end, units[i].name) == 0 && number >= 0 && number * units[i].size < 0x1p62) {
            *nanoseconds = llround(number * units[i].size);
            return true;
        }
    }
    return false;
}

bool parse_count(const char *text, uint64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static bool parse_real(const char *text, double *real)
{
    char *end;
    *real = strtod(text, &end);
    return end != text && !*end && isfinite(*real);
}

static bool parse_choice(const char *text, const char *choices, int *position)
{
    for (*position = 0;; ++*position) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && memcmp(choices, text, length) == 0)
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

// Returns what was expected instead, or NULL.
static const char *store(const struct bound_option *bound, const char *text)
{
    switch (bound->option->type) {
    case OPTION_FLAG:
        *(bool *)bound->field = true;
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
        *(const char **)bound->field = text;
        break;
    case OPTION_LIST:
        vector_push((struct words *)bound->field, text);
        break;
    case OPTION_COUNT:
        return parse_count(text, bound->field) ? NULL : "a whole number";
    case OPTION_REAL:
        return parse_real(text, bound->field) ? NULL : "a number";
    case OPTION_DURATION:
        return parse_duration(text, bound->field) ? NULL : "a time such as 2.5, 200ms or 3m";
    case OPTION_CHOICE:
        return parse_choice(text, bound->option->value, bound->field) ? NULL : bound->option->value;
    case OPTION_IGNORED:
        break;
    }
    return NULL;
}

static char *spell(const struct command_option *option, int code)
{
    return code >= FIRST_CODE ? string_format("--%s", option->name)
                              : string_format("-%c", option->letter);
}

static struct error *explain_unknown(const struct parser *parser, const char *argument)
{
    if (optopt && optopt < HELP_CODE)
        return error_create("there is no option -%c", optopt);
    AUTO_FREE char *name = string_copy(argument + strspn(argument, "-"));
    name[strcspn(name, "=")] = '\0';
    if (optopt)
        return error_create("--%s takes no value", name);
    for (const struct option *known = parser->names.items; known->name; known++)
        if (text_starts_with(known->name, name) || text_distance(known->name, name) <= 2)
            return error_create("there is no option --%s (did you mean --%s?)", name, known->name);
    return error_create("there is no option --%s", name);
}

static struct error *take_option(const struct parser *parser, int code, const char *argument)
{
    if (code == '?')
        return explain_unknown(parser, argument);
    bool lacks_value = code == ':';
    code = lacks_value ? optopt : code;
    const struct bound_option *bound = find_option(parser, code);
    AUTO_FREE char *name = spell(bound->option, code);
    if (lacks_value)
        return error_create("%s needs a value: %s", name, bound->option->value);
    const char *expected = store(bound, optarg ? optarg : "");
    return expected ? error_create("%s takes %s, not '%s'", name, expected, optarg) : NULL;
}

struct error *options_parse(struct parsed_options *parsed, const struct command *command, int count,
                            char **arguments)
{
    void *settings = memory_allocate(command->settings_size, 1);
    if (command->defaults)
        memcpy(settings, command->defaults, command->settings_size);
    *parsed = (struct parsed_options){.command = command, .invocation.settings = settings};
    CLEANUP(parser_deinit) struct parser parser = {0};
    parser_init(&parser, command, settings);

    __auto_type next = command->single_dash_names ? getopt_long_only : getopt_long;
    const char *letters = buffer_string(&parser.letters);
    optind = 0;
    for (int code; (code = next(count, arguments, letters, parser.names.items, NULL)) != -1;) {
        if (code == HELP_CODE || (code == 'h' && !find_option(&parser, code))) {
            parsed->wants_help = true;
            return NULL;
        }
        if (code == ARGUMENT_CODE)
            vector_push(&parsed->invocation.arguments, optarg);
        else
            TRY(take_option(&parser, code, arguments[optind - 1]));
    }
    parsed->invocation.operands = arguments + optind;
    parsed->invocation.operand_count = count - optind;
    bool takes_command =
        command->is_collector ||
        (command->may_take_command && command->may_take_command(parsed->invocation.settings));
    if (!takes_command && parsed->invocation.operand_count > command->max_operands)
        return error_create("'%s' is one argument too many",
                            parsed->invocation.operands[command->max_operands]);
    return NULL;
}

void parsed_options_deinit(struct parsed_options *parsed)
{
    char *settings = parsed->invocation.settings;
    if (!settings)
        return;
    FOR_EACH_OPTION (group, option, parsed->command)
        if (option->type == OPTION_LIST)
            vector_deinit((struct words *)(settings + group->offset + option->offset));
    vector_deinit(&parsed->invocation.arguments);
    free(settings);
}
