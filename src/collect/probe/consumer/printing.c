#include "collect/probe/consumer/printing.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

#define TRACED_STRING_WIDTH 33
#define KEY_STRING_WIDTH 50

// Lines and columns pass, since scripts print what programs read and write.
static void add_foreign_text(struct buffer *into, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        size_t run = MIN(strcspn(text, "\n\t"), (size_t)(end - text));
        text_escape(into, text, run, TEXT_PLAIN);
        text += run;
        if (text < end)
            buffer_add_byte(into, *text++);
    }
}

// Pads what was added since `start`.
static void pad(struct buffer *into, size_t start, const struct conversion *conversion)
{
    size_t length = into->count - start;
    if (conversion->width <= 0 || length >= (size_t)conversion->width)
        return;
    size_t gap = conversion->width - length;
    bool is_left = strchr(conversion->flags, '-');
    vector_reserve(into, gap);
    if (!is_left)
        memmove(into->items + start + gap, into->items + start, length);
    memset(into->items + (is_left ? into->count : start), ' ', gap);
    into->count += gap;
}

static void print_text(struct buffer *into, const struct conversion *conversion, struct value value)
{
    size_t length =
        strnlen(value.text, conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision);
    if (conversion->letter == 'S')
        text_escape(into, value.text, length, TEXT_PLAIN);
    else if (value.is_scripted)
        buffer_add(into, value.text, length);
    else
        add_foreign_text(into, value.text, length);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
// As in DTrace, %d shows an unsigned value as it is.
static void print_integer(struct buffer *into, const struct conversion *conversion,
                          struct value value)
{
    char letter = conversion->letter == 'p' ? 'x' : conversion->letter;
    bool is_decimal = letter == 'd' || letter == 'i';
    bool is_signed = is_decimal && (value.type.is_signed || letter == 'i');
    uint32_t size = conversion->size ?: MAX(value.type.size, 4U);
    int64_t number = type_wrap(INTEGER_TYPE(size, is_signed), value.number);
    bool is_plain = conversion->precision < 0 && !conversion->flags[*conversion->flags == '-'];
    if (is_decimal && is_plain && (is_signed || number >= 0))
        return buffer_add_decimal(into, number);
    char format[32];
    snprintf(format, sizeof format, "%%%s*.*l%c", conversion->flags,
             is_decimal && !is_signed ? 'u' : letter);
    buffer_format(into, format, MAX(conversion->width, 0), conversion->precision, number);
}
#pragma GCC diagnostic pop

static void print_date(struct buffer *into, int64_t nanoseconds)
{
    char text[64];
    struct tm parts;
    localtime_r(&(time_t){nanoseconds / (int64_t)SECOND}, &parts);
    buffer_add(into, text, strftime(text, sizeof text, "%Y %b %e %H:%M:%S", &parts));
}

static void print_stack(const struct printer *printer, struct value value, int indent)
{
    buffer_add_byte(printer->into, '\n');
    stacks_print(printer->stacks, value.number,
                 indent < 0 ? printer->options->stack_indent : (unsigned)indent, printer->into);
}

void print_conversion(const struct printer *printer, struct conversion conversion,
                      struct value value)
{
    struct buffer *into = printer->into;
    size_t start = into->count;
    if (conversion.letter == 'k')
        return print_stack(printer, value, conversion.width);
    if (value.text)
        print_text(into, &conversion, value);
    else if (conversion.letter == 'Y')
        print_date(into, value.number);
    else if (conversion.letter == 'c' && value.is_scripted)
        buffer_add_byte(into, value.number);
    else if (conversion.letter == 'c')
        add_foreign_text(into, (const char[]){(char)value.number, '\0'}, (char)value.number != 0);
    else
        print_integer(into, &conversion, value);
    pad(into, start, &conversion);
}

static int take_width(const struct value **values)
{
    int width = (int)(*values)++->number;
    return MAX(MIN(width, FORMAT_MAX_WIDTH), -FORMAT_MAX_WIDTH);
}

void print_formatted(const struct printer *printer, struct format format,
                     const struct value *values)
{
    for (size_t i = 0; i < format.count; i++) {
        struct conversion conversion = format.items[i];
        buffer_add(printer->into, conversion.text, conversion.length);
        if (conversion.width == FORMAT_FROM_ARGUMENT) {
            int width = take_width(&values);
            conversion.width = abs(width);
            if (width < 0)
                conversion.flags[strlen(conversion.flags)] = '-';
        }
        if (conversion.precision == FORMAT_FROM_ARGUMENT)
            conversion.precision = take_width(&values);
        if (conversion.letter)
            print_conversion(printer, conversion, *values++);
    }
}

static void print_in_column(const struct printer *printer, struct value value, char letter,
                            int string_width)
{
    static const uint8_t widths[] = {[1] = 3, [2] = 5, [4] = 8, [8] = 16};
    if (type_is_stack(value.type))
        return print_stack(printer, value, FORMAT_ABSENT);
    struct conversion conversion = {.letter = letter, .flags = "-", .width = string_width};
    if (!value.text)
        conversion = (struct conversion){.letter = 'd', .width = widths[value.type.size]};
    conversion.precision = FORMAT_ABSENT;
    buffer_add_string(printer->into, value.text ? "  " : " ");
    print_conversion(printer, conversion, value);
}

void print_traced(const struct printer *printer, struct value value)
{
    if (!printer->options->quiet || type_is_stack(value.type))
        return print_in_column(printer, value, 's', TRACED_STRING_WIDTH);
    print_conversion(
        printer, (struct conversion){.letter = value.text ? 's' : 'd', .precision = FORMAT_ABSENT},
        value);
}

// A newline in a name must not pass for another row of the table.
void print_key(const struct printer *printer, struct value value)
{
    print_in_column(printer, value, 'S', KEY_STRING_WIDTH);
}
