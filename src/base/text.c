#include "base/text.h"

#include <stdio.h>

static bool is_harmless(uint32_t character, enum text_medium medium)
{
    bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    bool invalid = (character >= 0xd800 && character <= 0xdfff) || character == 0xfffe ||
                   character == 0xffff || character > 0x10ffff;
    return !invalid && (medium == TEXT_UNICODE || (!control && !reorders));
}

// The size of the harmless UTF-8 character at `text`, or 0.
static size_t harmless_size(const uint8_t *text, size_t length, enum text_medium medium)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return is_harmless(text[0], medium);
    size_t size = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] >= 0xf8 || size > length)
        return 0;
    uint32_t character = text[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        character = character << 6 | (text[i] & 0x3f);
    }
    return character >= smallest[size] && is_harmless(character, medium) ? size : 0;
}

void text_escape(struct buffer *into, const char *text, size_t length, enum text_medium medium)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
    };
    const uint8_t *bytes = (const uint8_t *)text;
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        const char *entity = medium == TEXT_MARKUP ? entities[bytes[at]] : NULL;
        size_t size = entity ? 0 : harmless_size(bytes + at, length - at, medium);
        if (LIKELY(size)) {
            at += size;
            continue;
        }
        buffer_add(into, text + copied, at - copied);
        if (entity)
            buffer_add_string(into, entity);
        else
            buffer_format(into, "\\x%02x", bytes[at]);
        copied = ++at;
    }
    buffer_add(into, text + copied, length - copied);
}

void text_quote_for_shell(struct buffer *into, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*text && !text[strspn(text, plain)]) {
        buffer_add_string(into, text);
        return;
    }
    buffer_add_byte(into, '\'');
    for (; *text; text++)
        buffer_add(into, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buffer_add_byte(into, '\'');
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t text_distance(const char *a, const char *b)
{
    size_t height = strlen(a) + 1, width = strlen(b) + 1;
    AUTO_FREE size_t *rows = NEW_ARRAY(size_t, 3 * width);
    size_t *row = rows;
    for (size_t i = 0; i < height; i++) {
        const size_t *above = rows + (i + 2) % 3 * width, *two_above = rows + (i + 1) % 3 * width;
        row = rows + i % 3 * width;
        for (size_t j = 0; j < width; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return row[width - 1];
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *words = string_vformat(format, arguments);
    va_end(arguments);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    text_escape(&line, words, strlen(words), TEXT_PLAIN);
    fprintf(stderr, "sonde: %s\n", buffer_string(&line));
}
