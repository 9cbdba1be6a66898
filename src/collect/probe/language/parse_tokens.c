// The parser's smallest steps: single tokens, and the names of types.
#include "collect/probe/language/parsing.h"

void parser_fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_at(&parser->error, parser->token.place, format, arguments);
    va_end(arguments);
    parser->token.kind = TOKEN_END;
}

void parser_miss(struct parser *parser, const char *what)
{
    if (parser->token.kind == TOKEN_END)
        parser_fail(parser, "expected %s, but the script ends here", what);
    else
        parser_fail(parser, "expected %s, not '%s'", what, parser->token.text);
}

struct token parser_advance(struct parser *parser)
{
    struct token token = parser->token;
    parser->token = lexer_next(&parser->lexer);
    return token;
}

bool parser_is_at(const struct parser *parser, const char *text)
{
    return (parser->token.kind == TOKEN_MARK || parser->token.kind == TOKEN_NAME) &&
           is_same(parser->token.text, text);
}

bool parser_accept(struct parser *parser, const char *text)
{
    bool is_there = parser_is_at(parser, text);
    if (is_there)
        parser_advance(parser);
    return is_there;
}

void parser_expect(struct parser *parser, const char *text)
{
    if (!parser_accept(parser, text))
        parser_miss(parser, keep_format(parser->lexer.script->arena, "'%s'", text));
}

const char *parse_name(struct parser *parser)
{
    if (parser->token.kind != TOKEN_NAME)
        parser_miss(parser, "a name");
    return parser_advance(parser).text;
}

bool is_type_word(const char *word)
{
    static const char *const keywords[] = {"char",   "short",    "int",   "long",
                                           "signed", "unsigned", "void",  "string",
                                           "struct", "union",    "const", "volatile"};
    for (size_t i = 0; i < ARRAY_LENGTH(keywords); i++)
        if (is_same(word, keywords[i]))
            return true;
    return type_find_integer(word, &(struct type){0});
}

static void skip_qualifiers(struct parser *parser)
{
    while (parser_accept(parser, "const") || parser_accept(parser, "volatile"))
        continue;
}

// Words such as `unsigned long long`; NULL if there are none.
static const char *parse_integer_words(struct parser *parser)
{
    unsigned bits = 32;
    bool is_unsigned = false;
    for (bool has_word = false;; has_word = true) {
        if (parser_accept(parser, "unsigned"))
            is_unsigned = true;
        else if (parser_accept(parser, "char"))
            bits = 8;
        else if (parser_accept(parser, "short"))
            bits = 16;
        else if (parser_accept(parser, "long"))
            bits = 64;
        else if (!parser_accept(parser, "int") && !parser_accept(parser, "signed"))
            return has_word ? keep_format(parser->lexer.script->arena, "%sint%u_t",
                                          is_unsigned ? "u" : "", bits)
                            : NULL;
    }
}

struct type_name parse_type_name(struct parser *parser)
{
    skip_qualifiers(parser);
    struct type_name type = {.is_struct =
                                 parser_accept(parser, "struct") || parser_accept(parser, "union")};
    type.name = parse_integer_words(parser) ?: parse_name(parser);
    for (skip_qualifiers(parser); parser_accept(parser, "*"); skip_qualifiers(parser))
        type.stars++;
    return type;
}
