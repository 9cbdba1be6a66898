#include "cli/beside.h"

#include <errno.h>

#include "base/text.h"
#include "cli/reading.h"

// "profile.sonde" gives "profile.svg".
static char *path_beside(const char *recording, const char *extension)
{
    size_t length =
        strlen(recording) - (text_ends_with(recording, ".sonde") ? strlen(".sonde") : 0);
    return string_format("%.*s%s", (int)length, recording, extension);
}

// The user did not name this file, so one that is there is kept, as an earlier recording is. It
// tells what the recording tells, and so is as private.
static struct error *write_view(struct page_source source, const char *path, view_writer *write)
{
    CLEANUP(output_deinit) struct output output = {0};
    AUTO_FREE char *earlier = NULL;
    TRY(file_move_aside(path, &earlier));
    mode_t mask = umask(0077);
    struct error *error = output_open(&output, path);
    umask(mask);
    TRY(error);
    TRY(write(source, &output));
    return output_finish(&output);
}

static struct error *write_page(struct page_source source, struct output *output)
{
    return page_write(output, source, (struct page_options){0});
}

struct error *views_write_beside(struct views_beside views, struct profile *profile,
                                 const char *recording)
{
    CLEANUP(buffer_deinit) struct buffer input = {0};
    reading_spell_path(&input, recording);
    struct selection all = {profile_default_metric(profile), .input = buffer_string(&input)};
    struct page_source source = {profile, "", &all};
    AUTO_FREE char *picture = path_beside(recording, views.extension);
    AUTO_FREE char *page = path_beside(recording, ".html");
    OWNED(error) *no_picture = write_view(source, picture, views.write_picture);
    if (no_picture && no_picture->code != ENODATA)
        return TAKE(no_picture);
    TRY(write_view(source, page, write_page));
    if (views.is_quiet)
        return NULL;
    if (no_picture)
        say("wrote %s and the page %s", recording, page);
    else
        say("wrote %s, %s %s and the page %s", recording, views.description, picture, page);
    return NULL;
}
