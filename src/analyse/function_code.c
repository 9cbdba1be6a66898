#include "analyse/function_code.h"

#include <elf.h>
#include <inttypes.h>

#include "analyse/names.h"
#include "base/text.h"
#include "binary/zydis.h"

struct reader {
    struct annotation *annotation;
    struct code_lines *lines;
    struct profile *profile;
    struct local_binary *binary;
    enum assembly_syntax syntax;
    const char *name;
    struct buffer scratch;
};

struct local_binary *local_binary_create(struct image *image, const struct debug_search *search)
{
    struct local_binary *binary = NEW(struct local_binary);
    binary->image = image;
    if (image) {
        binary->symbols = symbols_create(image, search);
        if (!symbol_table_add(&binary->table, image, SHT_SYMTAB))
            symbol_table_add(&binary->table, image, SHT_DYNSYM);
    }
    return binary;
}

void local_binary_destroy(struct local_binary *binary)
{
    symbols_destroy(binary->symbols);
    symbol_table_deinit(&binary->table);
    location_deinit(&binary->location);
    string_table_deinit(&binary->named_files);
    image_destroy(binary->image);
    free(binary);
}

const struct location *local_binary_locate(struct local_binary *binary, uint64_t address)
{
    symbols_locate(binary->symbols, address, &binary->location);
    FOR_EACH (call, &binary->location.calls)
        if (call->file)
            string_table_intern(&binary->named_files, call->file, strlen(call->file));
    return &binary->location;
}

// Of the function, or the part of one, that holds the address.
static bool find_extent(const struct local_binary *binary, uint64_t address, struct range *extent)
{
    const struct range *symbol = range_index_find(&binary->table.sized, address);
    if (symbol)
        *extent = *symbol;
    return symbol || find_unwind_entry(binary->image, address, extent);
}

static const char *keep_text(struct reader *reader, const char *text)
{
    return arena_copy_text(&reader->annotation->storage, text, strlen(text));
}

static const char *keep_short_name(struct reader *reader, const char *name, uint64_t offset)
{
    reader->scratch.count = 0;
    name_shorten(&reader->scratch, name, strlen(name));
    if (offset)
        buffer_format(&reader->scratch, "+0x%" PRIx64, offset);
    return keep_text(reader, buffer_string(&reader->scratch));
}

static const char *name_target(struct reader *reader, uint64_t target)
{
    const struct location *location = local_binary_locate(reader->binary, target);
    if (!location->calls.count)
        return NULL;
    const char *name = location->calls.items->function;
    struct range extent;
    bool has_offset = !text_ends_with(name, "@plt") && find_extent(reader->binary, target, &extent);
    return keep_short_name(reader, name, has_offset ? target - extent.start : 0);
}

// The innermost call of the function at this location, or NULL.
static const struct call *find_own_call(const struct location *location, const char *name)
{
    for (size_t i = location->calls.count; i-- > 0;)
        if (strcmp(location->calls.items[i].function, name) == 0)
            return &location->calls.items[i];
    return NULL;
}

static void add_instruction(struct reader *reader, uint64_t address,
                            const struct disassembled *decoded, bool is_surely_own)
{
    const struct location *location = local_binary_locate(reader->binary, address);
    const struct call *own = find_own_call(location, reader->name);
    if (!own && !is_surely_own)
        return;
    own = own ? own : location->calls.count ? location->calls.items : NULL;
    struct annotated_instruction instruction = {address, decoded->size,
                                                keep_text(reader, decoded->text), decoded->target};
    if (own && own != vector_last(&location->calls))
        instruction.inlined = keep_short_name(reader, vector_last(&location->calls)->function, 0);
    vector_push(reader->lines,
                {own ? profile_string(reader->profile, own->file) : 0, own ? own->line : 0});
    instruction.target_name = decoded->target ? name_target(reader, decoded->target) : NULL;
    vector_push(&reader->annotation->instructions, instruction);
}

// Returns where it stopped.
static uint64_t read_extent(struct reader *reader, struct range extent, bool is_all_own)
{
    uint64_t address = extent.start;
    for (struct disassembled decoded; address < extent.end; address += decoded.size) {
        struct bytes code = image_bytes_at(reader->binary->image, address);
        if (!code.size)
            break;
        if (reader->annotation->instructions.count == ANNOTATION_MAX_INSTRUCTIONS) {
            reader->annotation->code_obstacle = "only the first 200,000 instructions are shown";
            return UINT64_MAX;
        }
        disassemble(code, address, reader->syntax, &decoded);
        add_instruction(reader, address, &decoded, is_all_own);
    }
    return address;
}

static int compare_with_instruction(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct annotated_instruction *instruction = element;
    return address < instruction->address ? -1
                                          : address - instruction->address >= instruction->size;
}

struct annotated_instruction *function_code_find(const struct annotation *annotation,
                                                 uint64_t address)
{
    return annotation->instructions.count
               ? bsearch(&address, annotation->instructions.items, annotation->instructions.count,
                         sizeof *annotation->instructions.items, compare_with_instruction)
               : NULL;
}

static void mark_targets(struct annotation *annotation)
{
    FOR_EACH (instruction, &annotation->instructions) {
        struct annotated_instruction *target =
            instruction->target ? function_code_find(annotation, instruction->target) : NULL;
        if (target)
            target->is_jumped_to = true;
    }
}

static const char *find_obstacle(struct reader *reader)
{
    const struct image *image = reader->binary->image;
    if (image->machine != EM_X86_64 || image->is_32_bit)
        return "only x86-64 code can be disassembled";
    OWNED(error) *error = zydis_load();
    return error ? keep_text(reader, error->message) : NULL;
}

void function_code_read(struct annotation *annotation, struct code_lines *lines,
                        struct profile *profile, struct local_binary *binary,
                        const struct sightings *sightings, enum assembly_syntax syntax)
{
    struct reader reader = {annotation, lines,  profile,
                            binary,     syntax, function_name(profile, annotation->function)};
    if ((annotation->code_obstacle = find_obstacle(&reader)))
        return;
    // The stubs of a PLT share one unwind entry.
    bool is_stub = text_ends_with(reader.name, "@plt");
    uint64_t done = 0;
    FOR_EACH (sighting, sightings) {
        struct range extent;
        if (sighting->address < done || !find_extent(binary, sighting->address, &extent))
            continue;
        extent.start = MAX(extent.start, done);
        done = read_extent(&reader, extent, !sighting->is_inlined && !is_stub);
    }
    if (!annotation->instructions.count)
        annotation->code_obstacle = "the binary does not say where this function starts and ends";
    mark_targets(annotation);
    buffer_deinit(&reader.scratch);
}
