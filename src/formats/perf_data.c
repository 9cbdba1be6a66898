// The files and pipes of `perf record`.
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "formats/format.h"
#include "formats/lines.h"
#include "formats/perf_data_samples.h"
#include "perf/recorded_files.h"
#include "perf/recorded_kernel.h"
#include "perf/stream.h"

// The namer needs the profile's lock now and then.
#define FEEDING_STEP (256 * KIB)
#define MAX_MAPPINGS_OF_PROCESS 65536
#define MAX_MAPPINGS 8000000

struct importer {
    struct profile *profile;
    struct layout layout;
    struct stream stream;
    struct machine machine;
    struct recorded_files files;
    struct recorded_kernel kernel;
    struct data_samples samples;
    uint64_t inode_generation; // of the mapping being applied
    size_t copied_mappings;    // since they were last counted
    struct error *failure;
    bool is_cut_short;
};

static void importer_deinit(struct importer *importer)
{
    machine_deinit(&importer->machine);
    data_samples_deinit(&importer->samples);
    recorded_kernel_deinit(&importer->kernel);
    recorded_files_deinit(&importer->files);
    stream_deinit(&importer->stream);
    layout_deinit(&importer->layout);
    error_destroy(importer->failure);
}

static struct image *open_file(void *context, const struct mapped_file *file)
{
    struct importer *importer = context;
    return recorded_files_open(&importer->files, file, importer->inode_generation);
}

static uint64_t kernel_address(void *context, uint64_t recorded)
{
    return recorded_kernel_address(&((struct importer *)context)->kernel, recorded);
}

static void apply_mapping(struct importer *importer, struct record record)
{
    struct mapped_file *file = &record.mapping;
    int mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        recorded_kernel_map(&importer->kernel, file);
        return;
    }
    if (!*file->build_id)
        stpcpy(file->build_id, layout_build_id(&importer->layout, file->path));
    importer->inode_generation = record.inode_generation;
    if (mode == PERF_RECORD_MISC_USER && file->start + file->size > file->start)
        replay_task_event(&importer->machine, &record, true);
}

// Each fork copies its parent's mappings, so a small file could ask for very many.
static struct error *check_mappings(struct importer *importer, pid_t pid, bool is_fork)
{
    const struct process *process = machine_find_process(&importer->machine, pid);
    if (process && process->space.count > MAX_MAPPINGS_OF_PROCESS)
        return error_create("a process has more than the limit of %d mappings of code",
                            MAX_MAPPINGS_OF_PROCESS);
    importer->copied_mappings += process && is_fork ? process->space.count : 0;
    if (importer->copied_mappings <= MAX_MAPPINGS)
        return NULL;
    size_t held = importer->copied_mappings = 0;
    ID_MAP_FOR_EACH (entry, &importer->machine.threads) {
        const struct process *owner = ((const struct thread *)entry->object)->process;
        held += owner->space.count / owner->thread_count;
    }
    return held <= MAX_MAPPINGS ? NULL
                                : error_create("its processes have more than the limit of %d "
                                               "mappings of code at once",
                                               MAX_MAPPINGS);
}

static void apply(void *context, const struct perf_event *event, const struct record *record)
{
    struct importer *importer = context;
    // perf makes up a fork for each task that was already running, and lists its mappings anyway.
    bool is_made_up = record->type == PERF_RECORD_FORK && record->misc & PERF_RECORD_MISC_FORK_EXEC;
    if (importer->failure || is_made_up)
        return;
    if (record->type == PERF_RECORD_SAMPLE)
        importer->failure = data_samples_add(&importer->samples, event, *record);
    else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_mapping(importer, *record);
    else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        data_samples_add_loss(&importer->samples, record);
    else
        replay_task_event(&importer->machine, record, true);
    if (record->type != PERF_RECORD_SAMPLE)
        importer->failure =
            check_mappings(importer, record->pid,
                           record->type == PERF_RECORD_FORK && record->pid != record->parent_pid);
}

static struct error *feed(struct importer *importer, struct bytes *bytes, bool stays)
{
    namer_give_way(importer->machine.namer);
    profile_lock(importer->profile);
    struct error *error = stream_feed(&importer->stream, bytes, stays);
    profile_unlock(importer->profile);
    return error_first(TAKE(importer->failure), error);
}

// `rest` is what could not be fed.
static struct error *end_stream(struct importer *importer, struct bytes rest)
{
    profile_lock(importer->profile);
    importer->is_cut_short |= !stream_finish(&importer->stream) || rest.size;
    profile_unlock(importer->profile);
    return TAKE(importer->failure);
}

static struct error *read_records(struct importer *importer, struct bytes rest)
{
    for (size_t used = 1; used;) {
        struct bytes piece = {rest.data, MIN(rest.size, FEEDING_STEP)};
        used = piece.size;
        TRY(feed(importer, &piece, true));
        used -= piece.size;
        rest = (struct bytes){piece.data, rest.size - used};
    }
    return end_stream(importer, rest);
}

static struct error *read_file(struct importer *importer, struct input *input)
{
    CLEANUP(file_contents_deinit) struct file_contents file = {0};
    TRY(input_take_whole(input, &file));
    struct layout_data data;
    TRY(layout_read_file(&importer->layout, file.bytes, &data));
    importer->is_cut_short = data.is_cut_short;
    return read_records(importer, data.records);
}

static struct error *read_pipe(struct importer *importer, struct input *input, size_t header_size)
{
    struct bytes rest = {.size = input->window.count - header_size};
    do {
        TRY(input_advance(input, input->window.count - rest.size));
        rest = buffer_bytes(&input->window);
        TRY(feed(importer, &rest, false));
    } while (!input->ended && !importer->stream.is_broken);
    return end_stream(importer, rest);
}

// 0 for a pipe, which says nothing of when it was recorded.
static int64_t time_of_writing(const struct input *input)
{
    struct stat status;
    if (fstat(input->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return status.st_mtim.tv_sec * (int64_t)SECOND + status.st_mtim.tv_nsec;
}

static void set_properties(const struct importer *importer, int64_t written)
{
    struct profile *profile = importer->profile;
    const struct layout *layout = &importer->layout;
    const struct data_samples *samples = &importer->samples;
    uint64_t start = layout->wall_time ? layout->wall_time
                     : written         ? written - (samples->last_time - samples->first_time)
                                       : 0;
    if (start)
        profile_set_integer(profile, PROPERTY_DATE, (int64_t)(start / SECOND));
    if (layout->command)
        profile_set_text(profile, PROPERTY_COMMAND, layout->command);
    if (layout->release)
        profile_set_text(profile, PROPERTY_KERNEL, layout->release);
    if (layout->cpus)
        profile_set_integer(profile, PROPERTY_CPUS, layout->cpus);
}

static struct error *explain_no_samples(const struct importer *importer)
{
    if (importer->stream.is_broken)
        return error_create("it holds no samples, or is damaged before the first");
    if (importer->is_cut_short)
        return error_create("it is cut short before its first sample");
    if (importer->stream.has_trace_data)
        return error_create("it holds a hardware trace and no samples; make some with `perf "
                            "inject --itrace`");
    if (importer->stream.damaged)
        return error_create("it has no sample that sonde can decode");
    return error_create("it holds no samples; record a longer run, or at a higher rate with -F");
}

static void add_notes(const struct importer *importer)
{
    struct profile *profile = importer->profile;
    const struct stream *stream = &importer->stream;
    AUTO_FREE char *end = string_format("the file %s, and is read up to there",
                                        stream->is_broken ? "is damaged" : "is cut short");
    if (stream->is_broken || importer->is_cut_short)
        profile_add_note(profile, end, NULL);
    AUTO_FREE char *damaged =
        string_format("%" PRIu64 " of its records could not be decoded", stream->damaged);
    if (stream->damaged)
        profile_add_note(profile, damaged, NULL);
    if (stream->has_trace_data)
        profile_add_note(profile, "its hardware trace is not read",
                         "turn that into samples with `perf inject --itrace`");
    recorded_files_explain(&importer->files, profile);
    AUTO_FREE char *kernel =
        string_format("kernel frames have no names, as %s", importer->kernel.obstacle ?: "");
    if (importer->kernel.obstacle)
        profile_add_note(profile, kernel, importer->kernel.remedy);
}

static struct error *importer_init(struct importer *importer, const struct import_options *options,
                                   int64_t written)
{
    const struct layout *layout = &importer->layout;
    importer->stream = (struct stream){&importer->layout, apply, importer};
    importer->files = (struct recorded_files){layout, .written = written ? written : INT64_MAX};
    importer->kernel.layout = layout;
    importer->samples = (struct data_samples){layout, &importer->machine};
    TRY(program_search_init(&importer->files.search, options->binary,
                            options->search ? *options->search : (struct debug_search){0}));
    return machine_init(&importer->machine, importer->profile,
                        (struct machine_options){.search = &importer->files.search.debug,
                                                 .open_file = open_file,
                                                 .kernel_address = kernel_address,
                                                 .context = importer});
}

// It takes the input from under the lines, so that a pipe need not fit into memory.
static struct error *import(struct profile *profile, struct lines *lines,
                            const struct import_options *options)
{
    struct input *input = lines->input;
    if (!input || !layout_recognises(buffer_bytes(&input->window)))
        return error_create("it has bytes before perf's header");
    int64_t written = time_of_writing(input);
    CLEANUP(importer_deinit) struct importer importer = {profile};
    TRY(importer_init(&importer, options, written));
    size_t pipe_header_size = layout_pipe_header_size(buffer_bytes(&input->window));
    TRY(pipe_header_size ? read_pipe(&importer, input, pipe_header_size)
                         : read_file(&importer, input));
    machine_finish(&importer.machine);
    if (!importer.samples.first_sampled)
        return explain_no_samples(&importer);
    set_properties(&importer, written);
    add_notes(&importer);
    data_samples_finish(&importer.samples);
    return NULL;
}

const struct format perf_data_format = {
    .name = "perf-data",
    .summary = "perf.data",
    .recognises = layout_recognises,
    .import_lines = import,
};
