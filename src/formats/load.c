// Tells what a file is by its content, and hands it to the reader or the importer for that.
#include "formats/format.h"
#include "formats/lines.h"
#include "profile/reader.h"

static bool starts_with(struct bytes bytes, const char *prefix)
{
    return slice_starts_with(lines_over(bytes).rest, prefix);
}

static struct bytes without_byte_order_mark(struct bytes bytes)
{
    return starts_with(bytes, "\xef\xbb\xbf") ? (struct bytes){bytes.data + 3, bytes.size - 3}
                                              : bytes;
}

static const struct format *recognise(struct bytes content)
{
    for (const struct format *const *format = formats; content.size && *format; format++)
        if ((*format)->recognises && (*format)->recognises(content))
            return *format;
    return NULL;
}

static struct error *describe_unknown(const char *name, struct bytes content)
{
    CLEANUP(lines_deinit) struct lines lines = lines_over(content);
    struct slice first;
    if (!lines_next_data(&lines, &first))
        return error_create(content.size ? "%s holds only blank lines and comments" : "%s is empty",
                            name);
    first.end = first.start + MIN(slice_length(first), 32);
    AUTO_FREE char *excerpt = line_excerpt(first);
    return error_create("%s is in no format that sonde knows (it starts with '%s')", name, excerpt);
}

static struct error *explain_unknown(const char *name, struct bytes content)
{
    if (starts_with(content, "\xff\xfe") || starts_with(content, "\xfe\xff"))
        return error_create("%s is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`", name);
    CLEANUP(buffer_deinit) struct buffer known = {0};
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->recognises)
            buffer_format(&known, ", %s", (*format)->summary);
    return error_advise(describe_unknown(name, content), "expected one of: a sonde recording%s",
                        buffer_string(&known));
}

// Such a text would pass for one long line of folded stacks.
static struct error *check_line_ends(const char *name, struct bytes head)
{
    struct slice text = lines_over(head).rest;
    slice_drop(&text, "\n");
    slice_drop(&text, "\r");
    if (!slice_find(text, "\r") || slice_find(text, "\n") || memchr(head.data, '\0', head.size))
        return NULL;
    return error_create("the lines of %s end in CR alone; convert it with `tr '\\r' '\\n'`", name);
}

// `more` is where the text after `content` comes from, or NULL if that is all.
static struct error *import(struct profile *profile, const struct format *format,
                            struct bytes content, struct input *more,
                            const struct import_options *options)
{
    CLEANUP(lines_deinit) struct lines lines = lines_from(more, content);
    profile_set_text(profile, PROPERTY_FORMAT, format->name);
    struct error *error = format->import_lines ? format->import_lines(profile, &lines, options)
                                               : format->import(profile, content, options);
    profile_seal(profile);
    return error_wrap(error, "%s", options->name);
}

static struct error *load_whole(struct profile *profile, struct input *input,
                                const struct import_options *options)
{
    CLEANUP(file_contents_deinit) struct file_contents whole = {0};
    TRY(input_take_whole(input, &whole));
    if (reader_recognises(whole.bytes))
        return error_wrap(reader_load(profile, &whole), "%s", options->name);
    struct bytes content = without_byte_order_mark(whole.bytes);
    const struct format *format = recognise(content);
    return format ? import(profile, format, content, NULL, options)
                  : explain_unknown(options->name, content);
}

struct error *format_load(const char *path, struct import_options options, struct profile **profile)
{
    CLEANUP(input_deinit) struct input input = {0};
    TRY(input_open(&input, path));
    options.name = input.name;

    OWNED(profile) *loaded = profile_create();
    struct bytes head = without_byte_order_mark(buffer_bytes(&input.window));
    TRY(check_line_ends(input.name, head));
    const struct format *format = reader_recognises(head) ? NULL : recognise(head);
    TRY(format && format->import_lines ? import(loaded, format, head, &input, &options)
                                       : load_whole(loaded, &input, &options));
    *profile = TAKE(loaded);
    return NULL;
}
