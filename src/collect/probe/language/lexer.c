#include "collect/probe/language/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static PRINTF(2) struct token fail(struct lexer *lexer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_at(lexer->error, lexer->place, format, arguments);
    va_end(arguments);
    lexer->at = "";
    return (struct token){TOKEN_END, lexer->place, ""};
}

struct lexer lexer_over(struct script *script, const struct source *source, struct error **error)
{
    const char *text = source->text;
    text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return (struct lexer){script, text, text, {source, 1, 1}, error};
}

static const char *take(struct lexer *lexer, size_t length)
{
    lexer->at += length;
    return arena_copy_text(lexer->script->arena, lexer->at - length, length);
}

static void skip(struct lexer *lexer, size_t length)
{
    for (; length; length--) {
        if (*lexer->at++ == '\n') {
            lexer->place.line++;
            lexer->line_start = lexer->at;
        }
    }
}

static void obey_directive(struct lexer *lexer)
{
    const char *line = take(lexer, strcspn(lexer->at, "\n"));
    char word[16] = "", setting[128];
    sscanf(line, "# %15[a-z]", word);
    if (sscanf(line, "# pragma D option %127[^ \t\r;/]", setting) == 1) {
        OWNED(error) *error = script_options_set(&lexer->script->options, setting);
        if (error)
            fail(lexer, "%s", error->message);
    } else if (line[1] != '!' && !is_same(word, "pragma") && !is_same(word, "ident")) {
        fail(lexer, "sonde runs no C preprocessor; use `inline` for constants");
    }
}

char lexer_peek(struct lexer *lexer)
{
    while (!*lexer->error) {
        skip(lexer, strspn(lexer->at, " \t\r\n\f\v"));
        const char *at = lexer->at;
        lexer->place.column = at - lexer->line_start + 1;
        if (*at == '#')
            obey_directive(lexer);
        else if (text_starts_with(at, "//"))
            skip(lexer, strcspn(at, "\n"));
        else if (!text_starts_with(at, "/*"))
            return *at;
        else if (strstr(at + 2, "*/"))
            skip(lexer, strstr(at + 2, "*/") + 2 - at);
        else
            fail(lexer, "this comment has no end");
    }
    return '\0';
}

// As in C, it has the first type that holds it.
static bool parse_number(const char *text, struct token *token)
{
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(text, &suffix, 0);
    bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
    bool may_be_unsigned = is_unsigned || *text == '0';
    is_long |= value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
    is_unsigned |= value > (is_long ? INT64_MAX : INT32_MAX);
    token->kind = TOKEN_NUMBER;
    token->number = value;
    token->type = INTEGER_TYPE(is_long ? 8 : 4, !is_unsigned);
    return isdigit((unsigned char)*text) && !errno && !suffix[strspn(suffix, "uUlL")];
}

static struct token read_number(struct lexer *lexer)
{
    struct token token = {.place = lexer->place};
    token.text = take(lexer, strspn(lexer->at, NAME_CHARACTERS "."));
    if (parse_number(token.text, &token))
        return token;
    return fail(lexer, "%s is not an integer of at most 64 bits, and D has no other numbers",
                token.text);
}

static char read_escape(struct lexer *lexer)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    bool is_hex = *lexer->at == 'x';
    size_t digits = strspn(lexer->at + is_hex, is_hex ? DIGITS "abcdefABCDEF" : "01234567");
    if (digits) {
        lexer->at += is_hex;
        return (char)strtoul(take(lexer, MIN(digits, is_hex ? 2U : 3U)), NULL, is_hex ? 16 : 8);
    }
    const char *letter = strchr(letters, *lexer->at++);
    return letter ? meanings[letter - letters] : lexer->at[-1];
}

static struct token read_quoted(struct lexer *lexer)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    char quote = *lexer->at++;
    for (char next; (next = *lexer->at++) != quote;) {
        if (!next || next == '\n' || (next == '\\' && !*lexer->at))
            return fail(lexer, "the closing %c is missing on this line", quote);
        if (next == '\\' && strchr("\r\n", *lexer->at))
            skip(lexer, *lexer->at == '\r' && lexer->at[1] == '\n' ? 2 : 1);
        else
            buffer_add_byte(&text, next == '\\' ? read_escape(lexer) : next);
    }
    const char *kept = keep_format(lexer->script->arena, "%s", buffer_string(&text));
    if (quote == '"')
        return (struct token){TOKEN_STRING, lexer->place, kept};
    if (text.count != 1)
        return fail(lexer, "single quotes hold one character; strings have double quotes");
    return (struct token){TOKEN_NUMBER, lexer->place, kept, type_wrap(CHAR_TYPE, text.items[0]),
                          INT_TYPE};
}

static const char *numbered_macro(struct lexer *lexer, size_t number, bool is_string)
{
    struct script *script = lexer->script;
    script->arguments_used = MAX(script->arguments_used, number);
    if (!number)
        return lexer->place.source->name;
    if (number <= script->argument_count)
        return script->arguments[number - 1];
    if (script->options.default_arguments)
        return is_string ? "" : "0";
    return fail(lexer, "$%zu has no value; give it after the options, or use -x defaultargs",
                number)
        .text;
}

// The text that the macro at the lexer's `$` stands for.
static const char *read_macro(struct lexer *lexer, bool *is_string)
{
    const struct {
        const char *name;
        int value;
    } named[] = {{"target", lexer->script->target},
                 {"pid", getpid()},
                 {"ppid", getppid()},
                 {"uid", getuid()},
                 {"gid", getgid()}};
    *is_string = lexer->at[1] == '$';
    lexer->at += 1 + *is_string;
    if (isdigit((unsigned char)*lexer->at))
        return numbered_macro(lexer, strtoul(take(lexer, strspn(lexer->at, DIGITS)), NULL, 10),
                              *is_string);
    const char *name = take(lexer, strspn(lexer->at, NAME_CHARACTERS));
    if (is_same(name, "target") && !lexer->script->target)
        return fail(lexer, "$target needs a process: add -p PID or -c COMMAND").text;
    for (size_t i = 0; i < ARRAY_LENGTH(named); i++)
        if (is_same(name, named[i].name))
            return keep_format(lexer->script->arena, "%d", named[i].value);
    return fail(lexer, "there is no macro $%s", name).text;
}

// An argument is one token and never code: what is no number is a string.
static struct token read_macro_token(struct lexer *lexer)
{
    bool is_string;
    const char *text = read_macro(lexer, &is_string);
    struct token token = {.place = lexer->place, .text = text};
    bool is_negative = *text == '-';
    if (!is_string && parse_number(text + is_negative, &token)) {
        token.number = type_wrap(token.type, is_negative ? -token.number : token.number);
        return token;
    }
    size_t length = strlen(text);
    if (!is_string && length >= 2 && *text == '"' && text[length - 1] == '"')
        text = arena_copy_text(lexer->script->arena, text + 1, length - 2);
    return (struct token){TOKEN_STRING, lexer->place, text};
}

static struct token read_mark(struct lexer *lexer)
{
    static const char *const long_marks[] = {
        "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
        "&&",  "||",  "^^", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    for (size_t i = 0; i < ARRAY_LENGTH(long_marks); i++)
        if (text_starts_with(lexer->at, long_marks[i]))
            return (struct token){TOKEN_MARK, lexer->place, take(lexer, strlen(long_marks[i]))};
    if (*lexer->at == '`')
        return fail(lexer, "the kernel's own variables cannot be named; start from curthread");
    if (!strchr("+-*/%&|^~!<>=?:;,.()[]{}", *lexer->at))
        return fail(lexer, "the character '%c' means nothing in D", *lexer->at);
    return (struct token){TOKEN_MARK, lexer->place, take(lexer, 1)};
}

struct token lexer_next(struct lexer *lexer)
{
    char first = lexer_peek(lexer);
    if (!first)
        return (struct token){TOKEN_END, lexer->place, ""};
    if (isdigit((unsigned char)first))
        return read_number(lexer);
    if (first == '"' || first == '\'')
        return read_quoted(lexer);
    if (first == '$')
        return read_macro_token(lexer);
    if (first != '@' && !strchr(NAME_CHARACTERS, first))
        return read_mark(lexer);
    const char *name = take(lexer, 1 + strspn(lexer->at + 1, NAME_CHARACTERS));
    lexer->script->uses_cpu_time |=
        is_same(name, "vtimestamp") && !lexer->place.source->is_internal;
    return (struct token){first == '@' ? TOKEN_AGGREGATION : TOKEN_NAME, lexer->place, name};
}

// A slash starts the predicate, except in a module or a function that has more parts after it.
static bool is_in_description(const char *start, const char *at)
{
    if (*at == '/')
        return memchr(start, ':', at - start) && at[strcspn(at, ": \t\r\n{?\"")] == ':';
    return *at && strchr(NAME_CHARACTERS "-:.*?[]!\\+$~", *at);
}

struct token lexer_next_description(struct lexer *lexer)
{
    if (!lexer_peek(lexer) || !is_in_description(lexer->at, lexer->at))
        return lexer_next(lexer);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    bool is_string;
    for (const char *start = lexer->at; is_in_description(start, lexer->at);) {
        if (*lexer->at == '$')
            buffer_add_string(&text, read_macro(lexer, &is_string));
        else
            buffer_add_byte(&text, *lexer->at++);
    }
    return (struct token){TOKEN_DESCRIPTION, lexer->place,
                          keep_format(lexer->script->arena, "%s", buffer_string(&text))};
}
