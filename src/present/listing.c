#include "present/listing.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "present/units.h"

#define MNEMONIC_WIDTH 7

void listing_deinit(struct listing *listing)
{
    vector_deinit(&listing->rows);
    vector_deinit(&listing->remarks);
    arena_deinit(&listing->storage);
}

void listing_add_share(struct buffer *into, const struct annotation *annotation, int64_t part)
{
    if (part)
        units_share(into, share_of(part, annotation->cost.total));
}

enum style listing_heat(double share)
{
    share = fabs(share);
    return share >= 0.1 ? STYLE_BAD : share >= 0.01 ? STYLE_DOUBTFUL : STYLE_PLAIN;
}

static PRINTF(2) const char *keep(struct listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_copy_text(&listing->storage, text, strlen(text));
}

static void add_row(struct listing *listing, struct listing_row row)
{
    listing->place_width = MAX(listing->place_width, strlen(row.place));
    vector_push(&listing->rows, row);
}

static const char *file_path(const struct profile *profile, const struct annotated_file *file)
{
    return file->source->path ? file->source->path
           : file->path       ? profile_text(profile, file->path)
                              : "an unnamed file";
}

static void add_source(struct listing *listing, const struct profile *profile,
                       const struct annotation *annotation)
{
    FOR_EACH (line, &annotation->lines) {
        if (line == annotation->lines.items || line[-1].file != line->file)
            add_row(listing, (struct listing_row){
                                 "", file_path(profile, &annotation->files.items[line->file]),
                                 STYLE_STRONG});
        else if (line->text && line[-1].number + 1 != line->number)
            add_row(listing, (struct listing_row){"", "…", STYLE_FAINT});
        if (line->text || line->cost.total)
            add_row(listing, (struct listing_row){keep(listing, "%" PRIu32, line->number),
                                                  line->text ? line->text : "", STYLE_PLAIN,
                                                  line->cost, line});
    }
}

static bool starts_run(const struct annotated_instruction *before,
                       const struct annotated_instruction *now)
{
    return !before || before->line != now->line ||
           strcmp(before->inlined ?: "", now->inlined ?: "") != 0;
}

static void add_run_heading(struct listing *listing, const struct profile *profile,
                            const struct annotation *annotation,
                            const struct annotated_instruction *first)
{
    const struct annotated_line *line = first->line;
    const char *file = file_path(profile, &annotation->files.items[line->file]);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "%s:%" PRIu32, path_base_name(file), line->number);
    if (first->inlined)
        buffer_format(&text, " (in %s)", first->inlined);
    if (line->text)
        buffer_format(&text, "  %s", line->text + strspn(line->text, " "));
    add_row(listing, (struct listing_row){"", keep(listing, "%s", buffer_string(&text)),
                                          STYLE_KERNEL, .line = line});
}

static void add_instruction(struct listing *listing,
                            const struct annotated_instruction *instruction)
{
    const char *text = instruction->text, *target = instruction->target_name;
    int mnemonic = (int)strcspn(text, " ");
    const char *aligned = keep(listing, "%c %-*.*s%s%s%s%s", instruction->is_jumped_to ? '>' : ' ',
                               text[mnemonic] ? MNEMONIC_WIDTH : 0, mnemonic, text, text + mnemonic,
                               target ? " <" : "", target ? target : "", target ? ">" : "");
    add_row(listing,
            (struct listing_row){keep(listing, "%" PRIx64, instruction->address), aligned,
                                 STYLE_PLAIN, instruction->cost, instruction->line, instruction});
}

static void add_assembly(struct listing *listing, const struct profile *profile,
                         const struct annotation *annotation)
{
    const struct annotated_instruction *before = NULL;
    FOR_EACH (instruction, &annotation->instructions) {
        if (before && before->address + before->size != instruction->address)
            add_row(listing, (struct listing_row){"", "…", STYLE_FAINT});
        if (instruction->line && starts_run(before, instruction))
            add_run_heading(listing, profile, annotation, instruction);
        add_instruction(listing, instruction);
        before = instruction;
    }
}

static void add_remarks(struct listing *listing, const struct profile *profile,
                        const struct annotation *annotation, enum listing_view view)
{
    if (view == LISTING_ASSEMBLY && annotation->code_obstacle)
        vector_push(&listing->remarks, annotation->code_obstacle);
    if (view == LISTING_SOURCE && !annotation->lines.count)
        vector_push(&listing->remarks, "no line of this function is known; build it with -g, or "
                                       "give its debug file with --symbols");
    FOR_EACH (file, &annotation->files) {
        const char *path = file_path(profile, file);
        if (file->is_newer)
            vector_push(
                &listing->remarks,
                keep(listing, "%s is newer than the recording, so its lines may have moved", path));
        else if (!file->source->path && view == LISTING_SOURCE)
            vector_push(&listing->remarks,
                        keep(listing, "%s %s; say where it is with --source-dir or --source-map",
                             path, file->source->obstacle));
    }
}

// Such as code that the compiler gave no line.
static void remark_on_unlisted_cost(struct listing *listing, const struct annotation *annotation)
{
    int64_t unlisted = annotation->cost.self;
    FOR_EACH (row, &listing->rows)
        unlisted -= row->cost.self;
    CLEANUP(buffer_deinit) struct buffer share = {0};
    listing_add_share(&share, annotation, unlisted);
    if (listing->rows.count && unlisted > 0)
        vector_push(&listing->remarks,
                    keep(listing, "%s of its total belongs to no row here", buffer_string(&share)));
}

void listing_init(struct listing *listing, const struct profile *profile,
                  const struct annotation *annotation, enum listing_view view)
{
    (view == LISTING_SOURCE ? add_source : add_assembly)(listing, profile, annotation);
    add_remarks(listing, profile, annotation, view);
    remark_on_unlisted_cost(listing, annotation);
}
