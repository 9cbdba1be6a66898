// gmon.out, as glibc writes it for gprof. Its addresses are those of the program's ELF file.
//
//     header:     "gmon", version (32 bits), 12 spare bytes
//     histogram:  0, low, high, bins (32), samples a second (32), unit (16 bytes), bins (16 each)
//     arc:        1, caller, callee, calls (32)
//     blocks:     2, blocks (32), then an address and a count for each
#include <elf.h>
#include <unistd.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "formats/format.h"
#include "formats/gmon_costs.h"
#include "unwind/cpu.h"

#define DEFAULT_PROGRAM "a.out"
#define HEADER_SIZE 20
// glibc rounds a caller's address down to a multiple of this.
#define CALLER_GRAIN 16

enum tag {
    TAG_HISTOGRAM,
    TAG_ARC,
    TAG_BLOCKS,
};

struct importer {
    struct profile *profile;
    struct cursor cursor;
    struct image *image;
    struct symbols *symbols;
    struct location location;
    module_id module;
    struct gmon_costs costs;
};

static void importer_deinit(struct importer *importer)
{
    gmon_costs_deinit(&importer->costs);
    location_deinit(&importer->location);
    symbols_destroy(importer->symbols);
    image_destroy(importer->image);
}

static bool recognises(struct bytes input)
{
    return input.size >= HEADER_SIZE && memcmp(input.data, "gmon\1\0\0\0", 8) == 0;
}

static uint64_t next_address(struct importer *importer)
{
    return importer->image->is_32_bit ? cursor_u32(&importer->cursor)
                                      : cursor_u64(&importer->cursor);
}

// As in gprof, inlined code is part of the function that it lies in: only that has calls.
static stack_id stack_at(struct importer *importer, uint64_t address)
{
    struct location *location = &importer->location;
    symbols_locate(importer->symbols, address, location);
    location->calls.count = MIN(location->calls.count, 1);
    struct frame frame = {address, importer->module,
                          location_site(location, importer->profile, importer->module)};
    return profile_stack(importer->profile, 0, profile_frame(importer->profile, frame));
}

static struct error *is_of_another_program(const struct importer *importer)
{
    return error_create("it was not written by this build of %s; give --binary the very program "
                        "that ran",
                        importer->image->path);
}

static struct error *read_histogram(struct importer *importer)
{
    struct cursor *cursor = &importer->cursor;
    uint64_t low = next_address(importer), high = next_address(importer);
    uint32_t count = cursor_u32(cursor), rate = cursor_u32(cursor);
    cursor_skip(cursor, 16);
    struct cursor bins = cursor_split(cursor, (uint64_t)count * sizeof(uint16_t));
    if (cursor->failed)
        return NULL;
    if (!rate || high <= low || high - low > UINT32_MAX)
        return error_create("its histogram is damaged, or %s is not the program that wrote it",
                            importer->image->path);
    for (uint64_t bin = 0; bin < count; bin++) {
        uint16_t samples = cursor_u16(&bins);
        // A bin may begin in the padding before a function, or end in that after one.
        uint64_t address = low + (2 * bin + 1) * ((high - low) / 2) / count;
        if (!samples)
            continue;
        if (!image_bytes_at(importer->image, address).size)
            return is_of_another_program(importer);
        stack_id stack = stack_at(importer, address);
        if (!importer->location.calls.count)
            stack = stack_at(importer, low + bin * (high - low) / count);
        gmon_costs_add_samples(&importer->costs, stack, samples, samples * SECOND / rate);
    }
    AUTO_FREE char *method = string_format("gprof at %u Hz", rate);
    profile_set_text(importer->profile, PROPERTY_METHOD, method);
    return NULL;
}

// False if no call ends there. `*target` is where it leads, or 0 if that is not written in it.
static bool find_call(const struct image *image, uint64_t end, uint64_t *target)
{
    struct bytes code = image_bytes_at(image, end - CALL_MAX_SIZE);
    int64_t distance = 0;
    bool is_call = code.size >= CALL_MAX_SIZE &&
                   cpu_ends_with_call((struct bytes){code.data, CALL_MAX_SIZE}, &distance);
    *target = distance ? end + distance : 0;
    return is_call;
}

// The rounded address may lie in the function before the caller. The code shows the true one.
static uint64_t exact_caller(struct importer *importer, uint64_t rounded, stack_id callee)
{
    const struct profile *profile = importer->profile;
    for (uint64_t end = rounded, target; end - rounded < CALLER_GRAIN; end++)
        if (find_call(importer->image, end, &target) && target &&
            stack_function(profile, stack_at(importer, target)) == stack_function(profile, callee))
            return end - 1;
    return rounded;
}

static struct error *read_arc(struct importer *importer)
{
    uint64_t from = next_address(importer), hook = next_address(importer), target;
    uint32_t calls = cursor_u32(&importer->cursor);
    if (importer->cursor.failed)
        return NULL;
    bool is_x86 = importer->image->machine == EM_X86_64;
    if (!image_bytes_at(importer->image, from).size)
        return is_of_another_program(importer);
    // glibc also records the program's calls of libraries, but not where those were loaded.
    if (!image_bytes_at(importer->image, hook).size)
        return NULL;
    if (is_x86 && !find_call(importer->image, hook, &target))
        return is_of_another_program(importer);
    stack_id callee = stack_at(importer, hook - 1);
    stack_id caller = stack_at(importer, is_x86 ? exact_caller(importer, from, callee) : from);
    gmon_costs_add_calls(&importer->costs, caller, callee, calls);
    return NULL;
}

static struct error *read_record(struct importer *importer)
{
    uint8_t tag = cursor_u8(&importer->cursor);
    switch (tag) {
    case TAG_HISTOGRAM:
        return read_histogram(importer);
    case TAG_ARC:
        return read_arc(importer);
    case TAG_BLOCKS:
        cursor_skip(&importer->cursor, (uint64_t)cursor_u32(&importer->cursor) *
                                           (importer->image->is_32_bit ? 8 : 16));
        return NULL;
    default:
        return error_create("it has a record of the unknown kind %u; it is damaged, or %s is not "
                            "the program that wrote it",
                            tag, importer->image->path);
    }
}

static struct error *import(struct profile *profile, struct bytes input,
                            const struct import_options *options)
{
    const char *program = options->binary ?: DEFAULT_PROGRAM;
    if (!options->binary && access(program, F_OK) != 0)
        return error_create("gprof's file holds only addresses; give the program that wrote it "
                            "with --binary PROGRAM");
    CLEANUP(importer_deinit)
    struct importer importer = {profile, cursor_at(input, HEADER_SIZE), .costs = {profile}};
    TRY(image_open_path(program, &importer.image));
    importer.symbols = symbols_create(importer.image, options->search);
    importer.module =
        profile_module(profile, importer.image->path, importer.image->build_id, MODULE_USER);
    while (cursor_left(&importer.cursor))
        TRY(read_record(&importer));
    if (importer.cursor.failed)
        profile_add_note(profile, "the file is cut short, so calls are missing", NULL);
    gmon_costs_finish(&importer.costs);
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
    profile_add_note(profile,
                     "gprof's file has no stacks, so time is divided among callers as if all calls "
                     "of a function cost the same, and that in libraries is missing",
                     "`sonde calls -- PROGRAM` measures both");
    return NULL;
}

const struct format gmon_format = {
    .name = "gmon",
    .summary = "gprof's gmon.out",
    .recognises = recognises,
    .import = import,
};
