// What the parser's files share. After the first error there are no more tokens, so each function
// soon returns, with a tree that nobody will read.
#pragma once

#include "collect/probe/language/lexer.h"

struct parser {
    struct lexer lexer;
    struct token token; // the next one
    struct error *error;
    unsigned nesting, chained;
    bool is_in_predicate;
};

struct syntax_list {
    VECTOR_FIELDS(const struct syntax *);
};

void parser_fail(struct parser *parser, const char *format, ...) PRINTF(2);
// "expected WHAT, not TOKEN".
void parser_miss(struct parser *parser, const char *what);
struct token parser_advance(struct parser *parser);
// For marks and keywords.
bool parser_is_at(const struct parser *parser, const char *text);
bool parser_accept(struct parser *parser, const char *text);
void parser_expect(struct parser *parser, const char *text);
const char *parse_name(struct parser *parser);

bool is_type_word(const char *word);
struct type_name parse_type_name(struct parser *parser);

// With no comma at its top.
const struct syntax *parse_operand(struct parser *parser);
const struct syntax *parse_expression(struct parser *parser);
// From its `{` up to, but without, its `}`.
const struct syntax *parse_open_block(struct parser *parser);
