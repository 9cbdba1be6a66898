// Keeps users' text (symbols, paths, titles) text wherever it is shown.
#pragma once

#include "base/buffer.h"

enum text_medium {
    TEXT_PLAIN,   // terminals and line-based files
    TEXT_MARKUP,  // XML and HTML, between tags or in a quoted attribute
    TEXT_UNICODE, // a medium that quotes for itself, such as JSON: only broken bytes are spelled
};

// Adds the text as valid UTF-8 that can do nothing in its medium: control characters, marks that
// reorder text and broken bytes are spelled `\xNN`, and markup characters become entities.
void text_escape(struct buffer *into, const char *text, size_t length, enum text_medium medium);

// Adds the text as one word of a POSIX shell's command line, in quotes if it needs them.
void text_quote_for_shell(struct buffer *into, const char *text);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

// What follows the last slash.
const char *path_base_name(const char *path);

// How many insertions, deletions, replacements and swaps turn one word into the other.
size_t text_distance(const char *a, const char *b);

// sonde's own words: one line on standard error, after "sonde: ".
void say(const char *format, ...) PRINTF(1);
