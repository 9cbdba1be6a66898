// Source text and machine code. The page works out their costs, which follow its filters.
#include "present/page/packing.h"

// A saved page has those of the costliest functions, by own cost and again by total.
#define MOST_BY_EACH_COST 60

struct placed_frame {
    uint64_t address;
    frame_id frame;
};

struct placed_frames {
    VECTOR_FIELDS(struct placed_frame);
};

static int compare_addresses(const void *left, const void *right)
{
    const struct placed_frame *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

static void find_frames(struct placed_frames *frames, const struct profile *profile,
                        const struct annotation *annotation)
{
    module_id module = profile->functions.items[annotation->function].module;
    const struct annotated_instruction *first = annotation->instructions.items,
                                       *last = vector_last(&annotation->instructions);
    FOR_EACH (frame, &profile->frames)
        if (frame->module == module && frame->address >= first->address &&
            frame->address < last->address + last->size)
            vector_push(frames, {frame->address, frame - profile->frames.items});
    vector_sort(frames, compare_addresses);
}

static void pack_place(struct packet *packet, const struct profile *profile,
                       const struct annotation *annotation, const struct annotated_line *line)
{
    string_id file = line ? annotation->files.items[line->file].path : 0;
    packet_text(packet, "file", profile_text(profile, file));
    json_integer(&packet->json, "line", line ? line->number : 0);
}

static void pack_lines(struct packet *packet, const struct profile *profile,
                       const struct annotation *annotation)
{
    json_begin_array(&packet->json, "lines");
    FOR_EACH (line, &annotation->lines) {
        json_begin_object(&packet->json, NULL);
        pack_place(packet, profile, annotation, line);
        packet_text(packet, "text", line->text ?: "");
        json_end_object(&packet->json);
    }
    json_end_array(&packet->json);
}

static void pack_code(struct packet *packet, const struct annotated_instruction *instruction)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "%llx", (unsigned long long)instruction->address);
    json_string(&packet->json, "address", buffer_string(&text));
    text.count = 0;
    buffer_format(&text, "%s %s", instruction->is_jumped_to ? "→" : " ", instruction->text);
    if (instruction->target_name)
        buffer_format(&text, " <%s>", instruction->target_name);
    packet_text(packet, "text", buffer_string(&text));
    packet_text(packet, "inlined", instruction->inlined ?: "");
}

static void pack_instructions(struct packet *packet, const struct profile *profile,
                              const struct annotation *annotation)
{
    struct json *json = &packet->json;
    AUTO_FREE struct placed_frames frames = {0};
    if (annotation->instructions.count)
        find_frames(&frames, profile, annotation);
    size_t next = 0;
    json_begin_array(json, "instructions");
    FOR_EACH (instruction, &annotation->instructions) {
        json_begin_object(json, NULL);
        pack_code(packet, instruction);
        pack_place(packet, profile, annotation, instruction->line);
        json_begin_array(json, "frames");
        uint64_t end = instruction->address + instruction->size;
        for (; next < frames.count && frames.items[next].address < end; next++)
            if (frames.items[next].address >= instruction->address)
                json_integer(json, NULL, frames.items[next].frame);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void pack_remarks(struct packet *packet, const struct profile *profile,
                         const struct annotation *annotation)
{
    json_begin_array(&packet->json, "remarks");
    FOR_EACH (file, &annotation->files) {
        const char *trouble = file->is_newer
                                  ? "is newer than the recording, so lines may have moved"
                                  : file->source->obstacle;
        AUTO_FREE char *remark =
            trouble ? string_format("%s %s", profile_text(profile, file->path), trouble) : NULL;
        if (remark && file->path)
            packet_text(packet, NULL, remark);
    }
    if (annotation->code_obstacle)
        packet_text(packet, NULL, annotation->code_obstacle);
    json_end_array(&packet->json);
}

void pack_annotation(struct packet *packet, const char *key, struct annotator *annotator,
                     const struct study *study, function_id function)
{
    CLEANUP(annotation_deinit) struct annotation annotation = {0};
    annotate(annotator, study, function, &annotation);
    json_begin_object(&packet->json, key);
    pack_lines(packet, study->profile, &annotation);
    pack_instructions(packet, study->profile, &annotation);
    pack_remarks(packet, study->profile, &annotation);
    json_end_object(&packet->json);
}

void pack_annotations(struct packing *packing, struct annotator *annotator)
{
    CLEANUP(tally_deinit) struct tally tally = {0};
    tally_build(&tally, &packing->study, BY_FUNCTION);
    AUTO_TABLE(function_id) chosen = {0};
    for (int by_total = false; by_total <= true; by_total++) {
        AUTO_FREE struct ranking ranking = {0};
        tally_rank(&tally, &packing->study, by_total, &ranking);
        for (size_t i = 0; i < MIN(ranking.count, MOST_BY_EACH_COST); i++)
            table_intern(&chosen, tally.keys.items[ranking.items[i].row].function);
    }
    json_begin_object(&packing->packet->json, "annotations");
    FOR_EACH (function, &chosen) {
        AUTO_FREE char *key = string_format("%u", *function);
        pack_annotation(packing->packet, key, annotator, &packing->study, *function);
    }
    json_end_object(&packing->packet->json);
}
