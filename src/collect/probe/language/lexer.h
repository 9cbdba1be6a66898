// Cuts D into tokens. It replaces macros such as $1 and $target, and obeys `#pragma D option`.
#pragma once

#include "collect/probe/language/syntax.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_AGGREGATION,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK,
    TOKEN_DESCRIPTION,
};

struct token {
    enum token_kind kind;
    struct place place;
    const char *text;
    uint64_t number;
    struct type type; // of a number
};

// A copy of it can look ahead.
struct lexer {
    struct script *script;
    const char *at, *line_start;
    struct place place;   // of the token being read
    struct error **error; // once this is set, there are only TOKEN_ENDs
};

struct lexer lexer_over(struct script *script, const struct source *source, struct error **error);
struct token lexer_next(struct lexer *lexer);
// Where a clause may start, characters such as `*`, `:` and `-` are parts of one word.
struct token lexer_next_description(struct lexer *lexer);
// The next character that is neither blank nor in a comment.
char lexer_peek(struct lexer *lexer);
