// Text for people: styled and fitted to a terminal, and plain anywhere else. All of it is escaped.
#pragma once

#include "base/output.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_DOUBTFUL,
    STYLE_BAD,
    STYLE_KERNEL,
};

// Everything that is added until the next call has this style.
void terminal_style(struct output *output, enum style style);
void terminal_write(struct output *output, enum style style, const char *format, ...) PRINTF(3);
// A line of its own, which is shortened if it does not fit.
void terminal_line(struct output *output, enum style style, const char *format, ...) PRINTF(3);
// `label`, and then text that is wrapped under its own start.
void terminal_paragraph(struct output *output, enum style style, const char *label,
                        const char *text);

// Of the text that is not yet written, from that offset on.
size_t terminal_count_lines(const struct output *output, size_t start);

// These two take text that has been escaped.
size_t terminal_width(const char *text, size_t length);
// Adds the text, cut in the middle if it is wider than `width`.
void terminal_fit(struct buffer *into, const char *text, size_t length, size_t width);
