#include "analyse/annotation.h"

#include "analyse/function_code.h"
#include "analyse/names.h"
#include "analyse/place_costs.h"
#include "base/id_map.h"
#include "binary/program_file.h"

#define LINES_BEFORE 2
#define LINES_AFTER 1
#define LONGEST_FILLED_GAP 100

struct annotator {
    struct annotation_options options;
    struct program_search search;
    struct id_map binaries; // by module
    struct id_map sources;  // by path, and by whether it was vouched for
};

struct line_row {
    struct code_line line;
    struct cost cost;
};

// The work on one function.
struct job {
    struct annotator *annotator;
    const struct study *study;
    struct profile *profile;
    struct annotation *annotation;
    struct local_binary *binary;
    struct sightings sightings;
    struct code_lines code_lines; // by instruction
    TABLE(struct line_row) rows;
    struct frame_place *places; // by frame
};

struct error *annotator_create(const struct annotation_options *options, struct annotator **result)
{
    TRY(source_places_check(&options->places));
    OWNED(annotator) *annotator = NEW(struct annotator);
    annotator->options = *options;
    TRY(program_search_init(&annotator->search, options->binary, options->search));
    *result = TAKE(annotator);
    return NULL;
}

void annotator_destroy(struct annotator *annotator)
{
    if (!annotator)
        return;
    ID_MAP_FOR_EACH (entry, &annotator->binaries)
        local_binary_destroy(entry->object);
    ID_MAP_FOR_EACH (entry, &annotator->sources) {
        source_file_deinit(entry->object);
        free(entry->object);
    }
    id_map_deinit(&annotator->binaries);
    id_map_deinit(&annotator->sources);
    program_search_deinit(&annotator->search);
    free(annotator);
}

void annotation_deinit(struct annotation *annotation)
{
    vector_deinit(&annotation->files);
    vector_deinit(&annotation->lines);
    vector_deinit(&annotation->instructions);
    arena_deinit(&annotation->storage);
}

static void job_deinit(struct job *job)
{
    vector_deinit(&job->sightings);
    vector_deinit(&job->code_lines);
    table_deinit(&job->rows);
    free(job->places);
}

static struct local_binary *find_binary(struct annotator *annotator, const struct profile *profile,
                                        module_id id)
{
    struct local_binary *binary = id_map_get(&annotator->binaries, id);
    if (binary)
        return binary;
    struct module module = profile->modules.items[id];
    struct image *image =
        module.kind != MODULE_USER
            ? NULL
            : program_file_find(&annotator->search, profile_text(profile, module.path),
                                profile_text(profile, module.build_id));
    binary = local_binary_create(image, &annotator->search.debug);
    id_map_put(&annotator->binaries, id, binary);
    return binary;
}

static const struct source_file *find_source(const struct job *job, string_id path)
{
    struct annotator *annotator = job->annotator;
    const char *text = profile_text(job->profile, path);
    bool is_vouched_for =
        string_table_find(&job->binary->named_files, text, strlen(text)) != NOT_FOUND;
    uint64_t key = (uint64_t)path * 2 + is_vouched_for;
    struct source_file *source = id_map_get(&annotator->sources, key);
    if (!source) {
        source = NEW(struct source_file);
        source_file_read(source, text, is_vouched_for, &annotator->options.places);
        id_map_put(&annotator->sources, key, source);
    }
    return source;
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

// The function's innermost site in the frame's chain of inlined calls, or 0.
static site_id own_site(const struct job *job, frame_id frame)
{
    const struct site *sites = job->profile->sites.items;
    site_id site = job->profile->frames.items[frame].site;
    while (site && sites[site].function != job->annotation->function)
        site = sites[site].caller;
    return site;
}

static void find_sightings(struct job *job)
{
    const struct profile *profile = job->profile;
    for (frame_id id = 1; id < profile->frames.count; id++) {
        site_id site = own_site(job, id);
        if (!site)
            continue;
        const struct frame *frame = &profile->frames.items[id];
        vector_push(&job->sightings, {frame->address, id, profile->sites.items[site].caller});
        job->places[id] = (struct frame_place){1, site == frame->site};
    }
    vector_sort(&job->sightings, compare_sightings);
}

static void weigh_function(struct job *job)
{
    AUTO_FREE struct cost *costs = place_costs(job->study, job->places, 1);
    job->annotation->cost = costs[1];
}

static void weigh_lines(struct job *job)
{
    FOR_EACH (sighting, &job->sightings) {
        struct site site = job->profile->sites.items[own_site(job, sighting->frame)];
        job->places[sighting->frame].place =
            site.line ? 1 + table_intern_by(&job->rows, line, {{site.file, site.line}}) : 0;
    }
    AUTO_FREE struct cost *costs = place_costs(job->study, job->places, job->rows.count);
    for (size_t row = 0; row < job->rows.count; row++)
        job->rows.items[row].cost = costs[row + 1];
}

static void weigh_instructions(struct job *job)
{
    struct annotation *annotation = job->annotation;
    FOR_EACH (sighting, &job->sightings) {
        struct annotated_instruction *found = function_code_find(annotation, sighting->address);
        job->places[sighting->frame] =
            (struct frame_place){found ? 1 + found - annotation->instructions.items : 0, true};
    }
    AUTO_FREE struct cost *costs =
        place_costs(job->study, job->places, annotation->instructions.count);
    for (size_t i = 0; i < annotation->instructions.count; i++)
        annotation->instructions.items[i].cost = costs[i + 1];
}

static char *explain_no_code(const struct job *job)
{
    const struct profile *profile = job->profile;
    struct module module =
        profile->modules.items[profile->functions.items[job->annotation->function].module];
    const char *path = profile_text(profile, module.path);
    if (module.kind != MODULE_USER)
        return string_copy("the code of the kernel, of JIT compilers and of GPUs is not kept");
    if (!job->sightings.count || !vector_last(&job->sightings)->address)
        return string_copy("the profile has no addresses for this function");
    if (job->binary->image)
        return NULL;
    if (!module.build_id)
        return string_format("%s was recorded with no build ID; if it has not changed, name it "
                             "with --binary",
                             path);
    return string_format("%s is gone or has changed; name the build that ran (build ID %s) with "
                         "--binary or --symbols",
                         path, profile_text(profile, module.build_id));
}

static void read_code(struct job *job)
{
    struct annotation *annotation = job->annotation;
    AUTO_FREE char *obstacle = explain_no_code(job);
    if (obstacle) {
        annotation->code_obstacle =
            arena_copy_text(&annotation->storage, obstacle, strlen(obstacle));
        return;
    }
    // The binary vouches for its sources even where its code cannot be disassembled.
    FOR_EACH (sighting, &job->sightings)
        local_binary_locate(job->binary, sighting->address);
    function_code_read(annotation, &job->code_lines, job->profile, job->binary, &job->sightings,
                       job->annotator->options.syntax);
    weigh_instructions(job);
    FOR_EACH (line, &job->code_lines)
        if (line->number)
            table_intern_by(&job->rows, line, {*line});
}

static uint32_t file_index(const struct annotation *annotation, string_id path)
{
    uint32_t index = 0;
    while (index < annotation->files.count && annotation->files.items[index].path != path)
        index++;
    return index;
}

static uint32_t add_file(struct job *job, string_id path)
{
    uint32_t index = file_index(job->annotation, path);
    if (index == job->annotation->files.count) {
        const struct source_file *source = find_source(job, path);
        int64_t date = profile_get_integer(job->profile, PROPERTY_DATE, INT64_MAX);
        vector_push(&job->annotation->files,
                    {path, source, source->path && source->modified > date});
    }
    return index;
}

static void add_line(struct annotation *annotation, uint32_t file, uint32_t number,
                     struct cost cost)
{
    const struct source_file *source = annotation->files.items[file].source;
    const char *text = number <= source->lines.count ? source->lines.items[number - 1] : NULL;
    vector_push(&annotation->lines, {file, number, text, cost});
}

// Those from `first` to `last` that the source has.
static void add_plain_lines(struct annotation *annotation, uint32_t file, int64_t first,
                            int64_t last)
{
    last = MIN(last, (int64_t)annotation->files.items[file].source->lines.count);
    for (int64_t number = MAX(first, 1); number <= last; number++)
        add_line(annotation, file, number, (struct cost){0});
}

static int compare_lines(const void *left, const void *right)
{
    const struct annotated_line *a = left, *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->number, b->number);
}

static bool are_close(const struct annotated_line *before, const struct annotated_line *after)
{
    return before->file == after->file && after->number - before->number <= LONGEST_FILLED_GAP;
}

static void list_lines(struct job *job)
{
    struct annotation *annotation = job->annotation;
    string_id own_file = job->profile->functions.items[annotation->function].file;
    FOR_EACH (row, &job->rows)
        if (row->line.file == own_file)
            add_file(job, own_file);
    AUTO_VECTOR(struct annotated_line) known = {0};
    FOR_EACH (row, &job->rows)
        vector_push(&known, {add_file(job, row->line.file), row->line.number, .cost = row->cost});
    vector_sort(&known, compare_lines);
    FOR_EACH (line, &known) {
        int64_t number = line->number;
        if (line == known.items || !are_close(line - 1, line))
            add_plain_lines(annotation, line->file, number - LINES_BEFORE, number - 1);
        add_line(annotation, line->file, line->number, line->cost);
        bool goes_on = line != vector_last(&known) && are_close(line, line + 1);
        add_plain_lines(annotation, line->file, number + 1,
                        goes_on ? line[1].number - 1 : number + LINES_AFTER);
    }
}

static void link_lines(struct job *job)
{
    struct annotation *annotation = job->annotation;
    for (size_t i = 0; i < job->code_lines.count; i++) {
        struct code_line line = job->code_lines.items[i];
        struct annotated_line key = {file_index(annotation, line.file), line.number};
        if (line.number)
            annotation->instructions.items[i].line = bsearch(
                &key, annotation->lines.items, annotation->lines.count, sizeof key, compare_lines);
    }
}

void annotate(struct annotator *annotator, const struct study *study, function_id function,
              struct annotation *annotation)
{
    struct profile *profile = study->profile;
    annotation->function = function;
    CLEANUP(job_deinit) struct job job = {annotator, study, profile, annotation};
    job.binary = find_binary(annotator, profile, profile->functions.items[function].module);
    job.places = NEW_ARRAY(struct frame_place, profile->frames.count);
    find_sightings(&job);
    weigh_function(&job);
    weigh_lines(&job);
    read_code(&job);
    list_lines(&job);
    link_lines(&job);
}
