// The top level: clauses, declarations and definitions. Each function stops at its last token
// without reading on, since only the caller knows whether a probe description may follow.
#include "collect/probe/language/parser.h"

#include "collect/probe/language/parsing.h"

static void end_with(struct parser *parser, const char *mark)
{
    if (!parser_is_at(parser, mark))
        parser_expect(parser, mark);
}

static void parse_declaration(struct parser *parser)
{
    struct script *script = parser->lexer.script;
    enum variable_scope scope = parser_accept(parser, "self")   ? SCOPE_THREAD
                                : parser_accept(parser, "this") ? SCOPE_FIRING
                                                                : SCOPE_GLOBAL;
    bool has_type = !strchr(";,[", lexer_peek(&parser->lexer));
    struct type_name type = has_type ? parse_type_name(parser) : (struct type_name){"int32_t"};
    if (parser_is_at(parser, "{"))
        parser_fail(parser, "a script cannot define types; those of the kernel are known");
    do {
        while (parser_accept(parser, "*"))
            type.stars++;
        struct declaration declaration = {parser->token.place, .scope = scope, .type = type};
        declaration.name = parse_name(parser);
        AUTO_VECTOR(struct type_name) keys = {0};
        while (parser_accept(parser, keys.count ? "," : "["))
            vector_push(&keys, parse_type_name(parser));
        if (keys.count)
            parser_expect(parser, "]");
        declaration.keys = KEEP_ITEMS(script->arena, &keys);
        declaration.key_count = keys.count;
        vector_push(&script->declarations, declaration);
        type.stars = 0; // as in C, each name has its own
    } while (parser_accept(parser, ","));
    end_with(parser, ";");
}

static void parse_value(struct parser *parser, struct definition definition,
                        struct definitions *into)
{
    parser_expect(parser, "=");
    definition.value = parse_expression(parser);
    end_with(parser, ";");
    vector_push(into, definition);
}

static void parse_inline(struct parser *parser)
{
    struct definition definition = {.type = parse_type_name(parser)};
    definition.place = parser->token.place;
    definition.name = parse_name(parser);
    AUTO_VECTOR(struct parameter) keys = {0};
    while (parser_accept(parser, keys.count ? "," : "[")) {
        struct type_name type = parse_type_name(parser);
        vector_push(&keys, {parse_name(parser), .type = type});
    }
    if (keys.count)
        parser_expect(parser, "]");
    definition.is_function = keys.count;
    definition.parameters = KEEP_ITEMS(parser->lexer.script->arena, &keys);
    definition.parameter_count = keys.count;
    parse_value(parser, definition, &parser->lexer.script->inlines);
}

// Its constants become inlines.
static void parse_enumeration(struct parser *parser)
{
    struct script *script = parser->lexer.script;
    if (!parser_is_at(parser, "{"))
        parse_name(parser);
    parser_expect(parser, "{");
    for (int64_t next = 0; !parser_is_at(parser, "}") && !parser->error; next++) {
        struct definition constant = {parser->token.place, .type = {"int32_t"}};
        constant.name = parse_name(parser);
        if (parser_accept(parser, "=")) {
            bool is_negative = parser_accept(parser, "-");
            if (parser->token.kind != TOKEN_NUMBER)
                parser_miss(parser, "a number");
            next = (int32_t)(parser_advance(parser).number * (is_negative ? -1 : 1));
        }
        constant.value =
            KEEP(script->arena, (struct syntax){SYNTAX_NUMBER, constant.place, .number = next,
                                                .number_type = INT_TYPE});
        vector_push(&script->inlines, constant);
        if (!parser_is_at(parser, "}"))
            parser_expect(parser, ",");
    }
    parser_expect(parser, "}");
    end_with(parser, ";");
}

// With fewer than four parts, it is those on the left that are missing.
static struct description parse_description(struct parser *parser)
{
    struct description description = {parser->token.place, parser->token.text, {"", "", "", ""}};
    if (parser->token.kind != TOKEN_DESCRIPTION)
        parser_miss(parser, "a probe description, such as syscall::read:entry");
    char *rest = keep_format(parser->lexer.script->arena, "%s", description.text);
    for (int part = PART_NAME - (int)description.place.source->omitted_parts; part >= 0; part--) {
        char *colon = strrchr(rest, ':');
        description.parts[part] = colon ? colon + 1 : rest;
        if (!colon)
            return description;
        *colon = '\0';
    }
    if (description.place.source->omitted_parts)
        parser_fail(parser, "this description has too many parts for its option; use -n");
    parser_fail(parser, "a probe description has at most four parts; for the `::` of a C++ name, "
                        "write `??`");
    return description;
}

static void parse_clause(struct parser *parser)
{
    struct script *script = parser->lexer.script;
    AUTO_VECTOR(struct description) descriptions = {0};
    for (;; parser->token = lexer_next_description(&parser->lexer)) {
        vector_push(&descriptions, parse_description(parser));
        parser_advance(parser);
        if (!parser_is_at(parser, ","))
            break;
    }
    struct clause clause = {KEEP_ITEMS(script->arena, &descriptions), descriptions.count};
    parser->is_in_predicate = parser_accept(parser, "/");
    if (parser->is_in_predicate) {
        clause.predicate = parse_expression(parser);
        parser_expect(parser, "/");
    }
    parser->is_in_predicate = false;
    if (parser->token.kind == TOKEN_END || parser_is_at(parser, ";"))
        clause.body = KEEP(script->arena, (struct syntax){SYNTAX_BLOCK, parser->token.place});
    else
        clause.body = parse_open_block(parser);
    vector_push(&script->clauses, clause);
}

static bool starts_declaration(const char *word)
{
    return is_same(word, "self") || is_same(word, "this") || is_type_word(word);
}

static void parse_item(struct parser *parser)
{
    struct lexer before = parser->lexer;
    parser->token = lexer_next_description(&parser->lexer);
    const char *word = parser->token.text;
    if (is_same(word, "typedef") || is_same(word, "translator")) {
        parser_fail(parser, "a script cannot define types; those of the kernel are known");
    } else if (is_same(word, "enum")) {
        parser_advance(parser);
        parse_enumeration(parser);
    } else if (is_same(word, "inline")) {
        parser_advance(parser);
        parse_inline(parser);
    } else if (starts_declaration(word)) {
        parser->lexer = before;
        parser_advance(parser);
        parse_declaration(parser);
    } else if (!parser_is_at(parser, ";")) {
        parse_clause(parser);
    }
}

struct error *parse_script(struct script *script, const struct source *source)
{
    struct parser parser = {0};
    parser.lexer = lexer_over(script, source, &parser.error);
    while (lexer_peek(&parser.lexer))
        parse_item(&parser);
    return parser.error;
}

static void parse_parameters(struct parser *parser, struct definition *definition)
{
    AUTO_VECTOR(struct parameter) parameters = {0};
    size_t *count = &definition->parameter_count;
    for (; !parser_accept(parser, ")") && !parser->error; parser_accept(parser, ",")) {
        if (parser_accept(parser, ";"))
            count = &definition->variable_count;
        struct parameter parameter = {parse_name(parser)};
        parameter.value = parser_accept(parser, "=") ? parse_operand(parser) : NULL;
        vector_push(&parameters, parameter);
        ++*count;
    }
    definition->parameters = KEEP_ITEMS(parser->lexer.script->arena, &parameters);
}

static void parse_definition(struct parser *parser, struct definitions *into)
{
    struct definition definition = {parser->token.place};
    definition.name = parse_name(parser);
    if (parser_accept(parser, "."))
        definition.name = keep_format(parser->lexer.script->arena, "%s.%s", definition.name,
                                      parser_advance(parser).text);
    definition.is_function = parser_accept(parser, "(");
    if (definition.is_function)
        parse_parameters(parser, &definition);
    parse_value(parser, definition, into);
}

struct error *parse_definitions(struct script *script, const struct source *source,
                                struct definitions *definitions)
{
    struct parser parser = {0};
    parser.lexer = lexer_over(script, source, &parser.error);
    for (parser_advance(&parser); parser.token.kind != TOKEN_END; parser_advance(&parser)) {
        if (starts_declaration(parser.token.text))
            parse_declaration(&parser);
        else
            parse_definition(&parser, definitions);
    }
    return parser.error;
}

void script_deinit(struct script *script)
{
    vector_deinit(&script->clauses);
    vector_deinit(&script->declarations);
    vector_deinit(&script->inlines);
}
