// Expressions and statements, by recursive descent. MAX_NESTING and MAX_DEPTH bound the recursion,
// here and in every later pass.
#include "collect/probe/language/parsing.h"

#define MAX_NESTING 200
#define MAX_DEPTH 1000

#define BUILD(parser, kind, token, ...)                                                            \
    build(parser, kind, token, (const struct syntax *[]){__VA_ARGS__},                             \
          sizeof((const struct syntax *[]){__VA_ARGS__}) / sizeof(struct syntax *))

static const struct syntax *parse_unary(struct parser *parser);
static const struct syntax *parse_statement(struct parser *parser);

static struct syntax *build(struct parser *parser, enum syntax_kind kind, struct token token,
                            const struct syntax **parts, size_t count)
{
    struct arena *arena = parser->lexer.script->arena;
    struct syntax syntax = {kind,
                            token.place,
                            token.text,
                            .count = count,
                            .number = token.number,
                            .number_type = token.type};
    syntax.parts = keep_bytes(arena, parts, count * sizeof *parts);
    for (size_t i = 0; i < count; i++)
        syntax.depth = MAX(syntax.depth, parts[i]->depth + 1);
    if (syntax.depth > MAX_DEPTH)
        parser_fail(parser, "an expression may chain at most %d operators", MAX_DEPTH);
    return KEEP(arena, syntax);
}

static const struct syntax *nested(struct parser *parser,
                                   const struct syntax *(*parse)(struct parser *))
{
    if (++parser->nesting > MAX_NESTING)
        parser_fail(parser, "this is nested more than %d deep", MAX_NESTING);
    const struct syntax *syntax = parse(parser);
    parser->nesting--;
    return syntax;
}

// The rest of a list in brackets, after `first` unless that is NULL.
static const struct syntax *parse_list(struct parser *parser, enum syntax_kind kind,
                                       struct token token, const struct syntax *first,
                                       const char *closer)
{
    AUTO_FREE struct syntax_list list = {0};
    if (first)
        vector_push(&list, first);
    if (first || !parser_is_at(parser, closer)) {
        do
            vector_push(&list, nested(parser, parse_operand));
        while (parser_accept(parser, ","));
    }
    parser_expect(parser, closer);
    return build(parser, kind, token, list.items, list.count);
}

static const struct syntax *parse_offset(struct parser *parser, struct token token)
{
    struct syntax *offset = build(parser, SYNTAX_OFFSET, token, NULL, 0);
    offset->type_name = parse_type_name(parser);
    parser_expect(parser, ",");
    offset->text = parse_name(parser);
    parser_expect(parser, ")");
    return offset;
}

static const struct syntax *parse_primary(struct parser *parser)
{
    static const enum syntax_kind kinds[] = {[TOKEN_NAME] = SYNTAX_NAME,
                                             [TOKEN_AGGREGATION] = SYNTAX_AGGREGATION,
                                             [TOKEN_STRING] = SYNTAX_STRING,
                                             [TOKEN_DESCRIPTION] = SYNTAX_NUMBER};
    if (parser_accept(parser, "(")) {
        const struct syntax *inner = nested(parser, parse_expression);
        parser_expect(parser, ")");
        return inner;
    }
    if (parser->token.kind == TOKEN_MARK || parser->token.kind == TOKEN_END)
        parser_miss(parser, "an expression");
    struct token token = parser_advance(parser);
    if (token.kind != TOKEN_NAME || !parser_accept(parser, "("))
        return build(parser, kinds[token.kind], token, NULL, 0);
    return is_same(token.text, "offsetof") ? parse_offset(parser, token)
                                           : parse_list(parser, SYNTAX_CALL, token, NULL, ")");
}

static const struct syntax *parse_postfix(struct parser *parser)
{
    for (const struct syntax *left = parse_primary(parser);;) {
        struct token token = parser->token;
        if (parser_accept(parser, "[")) {
            token.place = left->place;
            left = parse_list(parser, SYNTAX_INDEX, token, left, "]");
        } else if (parser_accept(parser, "->") || parser_accept(parser, ".")) {
            token = (struct token){.place = left->place, .text = parse_name(parser)};
            left = BUILD(parser, SYNTAX_MEMBER, token, left);
        } else if (parser_accept(parser, "++") || parser_accept(parser, "--")) {
            left = BUILD(parser, SYNTAX_POSTFIX, token, left);
        } else {
            return left;
        }
    }
}

// The kernel's types are not known yet, but `(name *)` can be nothing else.
static bool is_at_type_in_brackets(struct parser *parser)
{
    if (!parser_is_at(parser, "("))
        return false;
    struct lexer ahead = parser->lexer;
    struct token word = lexer_next(&ahead);
    if (word.kind != TOKEN_NAME || is_type_word(word.text))
        return word.kind == TOKEN_NAME;
    bool has_star = false;
    for (; lexer_peek(&ahead) == '*'; lexer_next(&ahead))
        has_star = true;
    return has_star && lexer_peek(&ahead) == ')';
}

static struct type_name parse_type_in_brackets(struct parser *parser)
{
    parser_expect(parser, "(");
    struct type_name type = parse_type_name(parser);
    parser_expect(parser, ")");
    return type;
}

static const struct syntax *parse_size(struct parser *parser, struct token token)
{
    if (!is_at_type_in_brackets(parser))
        return BUILD(parser, SYNTAX_SIZE, token, nested(parser, parse_unary));
    struct syntax *size = build(parser, SYNTAX_SIZE, token, NULL, 0);
    size->type_name = parse_type_in_brackets(parser);
    return size;
}

static const struct syntax *parse_unary(struct parser *parser)
{
    static const char *const prefixes[] = {"-", "+", "!", "~", "*", "&", "++", "--"};
    struct token token = parser->token;
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (parser_accept(parser, prefixes[i]))
            return BUILD(parser, SYNTAX_PREFIX, token, nested(parser, parse_unary));
    if (parser_accept(parser, "sizeof"))
        return parse_size(parser, token);
    struct type_name type = {"string"};
    if (is_at_type_in_brackets(parser))
        type = parse_type_in_brackets(parser);
    else if (!parser_accept(parser, "stringof"))
        return parse_postfix(parser);
    struct syntax *cast = BUILD(parser, SYNTAX_CAST, token, nested(parser, parse_unary));
    cast->type_name = type;
    return cast;
}

// 0 if the next token is no binary operator.
static unsigned precedence(struct parser *parser)
{
    static const char *const levels[][5] = {
        {"||"},       {"^^"},     {"&&"},          {"|"},
        {"^"},        {"&"},      {"==", "!="},    {"<", "<=", ">", ">="},
        {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
    };
    if (parser->is_in_predicate && parser_is_at(parser, "/") &&
        strchr("{;", lexer_peek(&parser->lexer)))
        return 0;
    for (unsigned level = 0; level < ARRAY_LENGTH(levels); level++)
        for (const char *const *mark = levels[level]; *mark; mark++)
            if (parser_is_at(parser, *mark))
                return level + 1;
    return 0;
}

static const struct syntax *parse_binary(struct parser *parser, unsigned above)
{
    const struct syntax *left = parse_unary(parser);
    for (unsigned level; (level = precedence(parser)) > above;) {
        struct token token = parser_advance(parser);
        left = BUILD(parser, SYNTAX_BINARY, token, left, parse_binary(parser, level));
    }
    return left;
}

const struct syntax *parse_operand(struct parser *parser)
{
    const struct syntax *left = parse_binary(parser, 0);
    struct token token = parser->token;
    if (parser_accept(parser, "?")) {
        const struct syntax *then = nested(parser, parse_expression);
        parser_expect(parser, ":");
        // Tables are written as long chains of choices, which MAX_DEPTH alone should limit.
        if (parser->chained++ > MAX_DEPTH)
            parser_fail(parser, "an expression may chain at most %d operators", MAX_DEPTH);
        left = BUILD(parser, SYNTAX_CHOICE, token, left, then, parse_operand(parser));
        parser->chained--;
        return left;
    }
    // The comparisons that end in `=` have been taken by now.
    if (token.kind != TOKEN_MARK || !strchr(token.text, '='))
        return left;
    parser_advance(parser);
    token.text = arena_copy_text(parser->lexer.script->arena, token.text, strlen(token.text) - 1);
    return BUILD(parser, SYNTAX_ASSIGNMENT, token, left, nested(parser, parse_operand));
}

const struct syntax *parse_expression(struct parser *parser)
{
    const struct syntax *left = parse_operand(parser);
    while (parser_is_at(parser, ",")) {
        struct token token = parser_advance(parser);
        left = BUILD(parser, SYNTAX_BINARY, token, left, parse_operand(parser));
    }
    return left;
}

const struct syntax *parse_open_block(struct parser *parser)
{
    struct token token = parser->token;
    AUTO_FREE struct syntax_list statements = {0};
    parser_expect(parser, "{");
    while (!parser_is_at(parser, "}") && !parser->error) {
        if (parser->token.kind == TOKEN_END)
            parser_miss(parser, "'}'");
        else if (!parser_accept(parser, ";"))
            vector_push(&statements, nested(parser, parse_statement));
    }
    return build(parser, SYNTAX_BLOCK, token, statements.items, statements.count);
}

static const struct syntax *parse_if(struct parser *parser, struct token token)
{
    parser_expect(parser, "(");
    const struct syntax *condition = parse_expression(parser);
    parser_expect(parser, ")");
    const struct syntax *then = nested(parser, parse_statement);
    const struct syntax *otherwise = parser_accept(parser, "else")
                                         ? nested(parser, parse_statement)
                                         : build(parser, SYNTAX_BLOCK, token, NULL, 0);
    return BUILD(parser, SYNTAX_IF, token, condition, then, otherwise);
}

static const struct syntax *parse_statement(struct parser *parser)
{
    struct token token = parser->token;
    if (parser_accept(parser, "if"))
        return parse_if(parser, token);
    if (parser_is_at(parser, "for") || parser_is_at(parser, "while") || parser_is_at(parser, "do"))
        parser_fail(parser, "D has no loops");
    bool is_block = parser_is_at(parser, "{");
    const struct syntax *statement = is_block ? parse_open_block(parser) : parse_expression(parser);
    if (is_block || !parser_is_at(parser, "}"))
        parser_expect(parser, is_block ? "}" : ";");
    return statement;
}
