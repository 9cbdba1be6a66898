#include "present/terminal.h"

#include "base/text.h"

void terminal_style(struct output *output, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_STRONG] = "\033[1m",    [STYLE_FAINT] = "\033[2m",
        [STYLE_GOOD] = "\033[32m",   [STYLE_DOUBTFUL] = "\033[33m", [STYLE_BAD] = "\033[31m",
        [STYLE_KERNEL] = "\033[36m",
    };
    if (output->colour)
        buffer_add_string(&output->text, sequences[style]);
}

static void write_fitted(struct output *output, enum style style, const char *text, size_t width)
{
    CLEANUP(buffer_deinit) struct buffer escaped = {0};
    text_escape(&escaped, text, strlen(text), TEXT_PLAIN);
    if (style)
        terminal_style(output, style);
    const char *safe = buffer_string(&escaped);
    terminal_fit(&output->text, safe, escaped.count, width ? width : SIZE_MAX);
    if (style)
        terminal_style(output, STYLE_PLAIN);
}

void terminal_write(struct output *output, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    write_fitted(output, style, text, 0);
}

void terminal_line(struct output *output, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    write_fitted(output, style, text, output->width);
    buffer_add_byte(&output->text, '\n');
}

void terminal_paragraph(struct output *output, enum style style, const char *label,
                        const char *text)
{
    terminal_write(output, style, "%s", label);
    size_t indent = strlen(label), column = indent;
    while (*text) {
        size_t length = strcspn(text, " "), width = terminal_width(text, length);
        if (column > indent && output->width && column + 1 + width > output->width) {
            buffer_format(&output->text, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            buffer_add_byte(&output->text, ' ');
            column++;
        }
        text_escape(&output->text, text, length, TEXT_PLAIN);
        column += width;
        text += length + (text[length] == ' ');
    }
    buffer_add_byte(&output->text, '\n');
}

size_t terminal_count_lines(const struct output *output, size_t start)
{
    size_t count = 0;
    for (size_t i = start; i < output->text.count; i++)
        count += output->text.items[i] == '\n';
    return count;
}

// The columns of the character that this byte begins. East Asian scripts and emoji take two; the
// first byte tells them apart well enough for a table.
static size_t byte_width(char byte)
{
    uint8_t lead = (uint8_t)byte;
    return (lead & 0xc0) == 0x80 ? 0 : (lead >= 0xe3 && lead <= 0xed) || lead >= 0xf0 ? 2 : 1;
}

size_t terminal_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += byte_width(text[i]);
    return width;
}

void terminal_fit(struct buffer *into, const char *text, size_t length, size_t width)
{
    static const char ellipsis[] = "…";
    if (length <= width || terminal_width(text, length) <= width) {
        buffer_add(into, text, length);
        return;
    }
    size_t head = 0, tail = length, used = 1;
    for (; used + byte_width(text[head]) <= (width + 1) / 2; head++)
        used += byte_width(text[head]);
    for (; used + byte_width(text[tail - 1]) <= width; tail--)
        used += byte_width(text[tail - 1]);
    while (tail < length && !byte_width(text[tail]))
        tail++;
    buffer_add(into, text, head);
    buffer_add_string(into, ellipsis);
    buffer_add(into, text + tail, length - tail);
}
