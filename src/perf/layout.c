#include "perf/layout.h"

#include "base/cursor.h"
#include "base/text.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_COUNT 256
#define BUILD_ID_SIZE 20
#define BUILD_ID_HAS_SIZE (1 << 15)
#define UPDATE_OF_NAME 2

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPUS = 7,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK = 29,
};

struct file_section {
    uint64_t offset, size;
};

struct file_header {
    char magic[MAGIC_SIZE];
    uint64_t size, event_size;
    struct file_section events, data, unused;
    uint8_t features[FEATURE_COUNT / 8];
};

void layout_deinit(struct layout *layout)
{
    vector_deinit(&layout->events);
    id_map_deinit(&layout->events_by_id);
    string_table_deinit(&layout->paths);
    vector_deinit(&layout->build_ids);
    arena_deinit(&layout->storage);
}

static bool has_magic(struct bytes start, const char *magic)
{
    return start.size >= MAGIC_SIZE && memcmp(start.data, magic, MAGIC_SIZE) == 0;
}

bool layout_recognises(struct bytes start)
{
    return has_magic(start, MAGIC) || has_magic(start, SWAPPED_MAGIC);
}

size_t layout_pipe_header_size(struct bytes start)
{
    struct cursor size = cursor_at(start, MAGIC_SIZE);
    return cursor_u64(&size) == PIPE_HEADER_SIZE ? PIPE_HEADER_SIZE : 0;
}

static const char *keep_text(struct layout *layout, struct bytes padded)
{
    const char *text = padded.size ? (const char *)padded.data : "";
    return arena_copy_text(&layout->storage, text, strnlen(text, padded.size));
}

static const char *read_text(struct layout *layout, struct cursor *cursor)
{
    return keep_text(layout, cursor_bytes(cursor, cursor_u32(cursor)));
}

static struct error *add_event(struct layout *layout, struct bytes attributes, struct cursor ids)
{
    if (attributes.size < PERF_ATTR_SIZE_VER0 || ids.failed)
        return error_create("its list of events is damaged or cut short");
    if (layout->events.count == LAYOUT_MAX_EVENTS)
        return error_create("it has more than the limit of %d events", LAYOUT_MAX_EVENTS);
    struct perf_event *event = arena_allocate(&layout->storage, sizeof *event);
    *event = (struct perf_event){0};
    memcpy(&event->attributes, attributes.data, MIN(attributes.size, sizeof event->attributes));
    vector_push(&layout->events, event);
    while (cursor_left(&ids) >= WORD_SIZE)
        id_map_put(&layout->events_by_id, cursor_u64(&ids), event);
    return NULL;
}

static void read_build_id(struct layout *layout, struct cursor body, uint16_t misc)
{
    cursor_u32(&body); // the PID, of a guest
    struct bytes id = cursor_bytes(&body, BUILD_ID_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&body);
    const char *path = cursor_string(&body);
    int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    if (misc & BUILD_ID_HAS_SIZE)
        id.size = MIN(id.size, size);
    else // perf before 5.11 pads a shorter ID
        while (id.size > 4 && memcmp(id.data + id.size - 4, "\0\0\0", 4) == 0)
            id.size -= 4;
    char text[BUILD_ID_TEXT_SIZE];
    build_id_format(id, text);
    uint32_t index = string_table_intern(&layout->paths, path, strlen(path));
    if (index == layout->build_ids.count)
        vector_push(&layout->build_ids, arena_copy_text(&layout->storage, text, strlen(text)));
    else if (strcmp(layout->build_ids.items[index], text) != 0)
        layout->build_ids.items[index] = "";
}

static struct cursor read_body(struct cursor *records, struct perf_event_header *header)
{
    cursor_copy(records, header, sizeof *header);
    return cursor_split(records, header->size - sizeof *header);
}

static void read_build_ids(struct layout *layout, struct cursor records)
{
    while (cursor_left(&records)) {
        struct perf_event_header header;
        struct cursor body = read_body(&records, &header);
        read_build_id(layout, body, header.misc);
    }
}

// What was recorded if `--` shows that, and else all of perf's own command.
static void read_command(struct layout *layout, struct cursor words)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    bool is_target = false;
    for (uint32_t i = 0, count = cursor_u32(&words); i < count && cursor_left(&words); i++) {
        const char *word = read_text(layout, &words);
        if (!is_target && strcmp(word, "--") == 0 && i + 1 < count) {
            is_target = true;
            line.count = 0;
            continue;
        }
        buffer_add_string(&line, line.count ? " " : "");
        text_quote_for_shell(&line, i ? word : path_base_name(word));
    }
    layout->command = keep_text(layout, buffer_bytes(&line));
}

static void read_event_names(struct layout *layout, struct cursor list)
{
    uint32_t count = cursor_u32(&list), attributes_size = cursor_u32(&list);
    for (size_t i = 0; i < MIN(count, layout->events.count); i++) {
        cursor_skip(&list, attributes_size);
        uint64_t id_count = cursor_u32(&list);
        const char *name = read_text(layout, &list);
        cursor_skip(&list, id_count * WORD_SIZE);
        if (*name)
            layout->events.items[i]->name = name;
    }
}

// These are all extras, so damage only leaves them out.
static void read_feature(struct layout *layout, uint64_t feature, struct cursor body)
{
    switch (feature) {
    case FEATURE_BUILD_IDS:
        read_build_ids(layout, body);
        break;
    case FEATURE_HOST:
        layout->host = read_text(layout, &body);
        break;
    case FEATURE_RELEASE:
        layout->release = read_text(layout, &body);
        break;
    case FEATURE_ARCHITECTURE:
        layout->architecture = read_text(layout, &body);
        break;
    case FEATURE_CPUS:
        cursor_u32(&body); // those that are not online too
        layout->cpus = cursor_u32(&body);
        break;
    case FEATURE_COMMAND:
        read_command(layout, body);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(layout, body);
        break;
    case FEATURE_CLOCK:
        cursor_u64(&body); // the version, and which clock it is
        layout->wall_time = cursor_u64(&body);
        layout->wall_time_on_clock = cursor_u64(&body);
        break;
    default:
        break;
    }
}

static struct cursor section_cursor(struct bytes file, struct file_section section)
{
    struct cursor rest = cursor_at(file, section.offset);
    return cursor_split(&rest, section.size);
}

static struct cursor read_section(struct bytes file, struct cursor *table)
{
    struct file_section section;
    cursor_copy(table, &section, sizeof section);
    struct cursor contents = section_cursor(file, section);
    contents.failed |= table->failed;
    return contents;
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
    return header->features[feature / 8] >> feature % 8 & 1;
}

// Their sections are listed right after the records. False if any is missing.
static bool read_features(struct layout *layout, struct bytes file,
                          const struct file_header *header)
{
    struct cursor table = cursor_at(file, header->data.offset + header->data.size);
    bool is_whole = true;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        struct cursor body =
            has_feature(header, feature) ? read_section(file, &table) : (struct cursor){0};
        is_whole &= !body.failed;
        if (cursor_left(&body))
            read_feature(layout, feature, body);
    }
    return is_whole;
}

static struct error *read_events(struct layout *layout, struct bytes file,
                                 const struct file_header *header)
{
    struct cursor list = section_cursor(file, header->events);
    size_t room = file.size; // for IDs: events that shared theirs could take for ever
    do {
        struct bytes attributes = cursor_bytes(&list, header->event_size - SECTION_SIZE);
        struct cursor ids = read_section(file, &list);
        ids.failed |= __builtin_sub_overflow(room, cursor_left(&ids), &room);
        TRY(add_event(layout, attributes, ids));
    } while (cursor_left(&list));
    return NULL;
}

struct error *layout_read_file(struct layout *layout, struct bytes file, struct layout_data *data)
{
    if (has_magic(file, SWAPPED_MAGIC))
        return error_create("it is from a big-endian machine; give sonde the output of `perf "
                            "script` instead");
    struct cursor cursor = cursor_over(file);
    struct file_header header;
    cursor_copy(&cursor, &header, sizeof header);
    if (cursor.failed)
        return error_create("it is cut short inside its header");
    if (has_feature(&header, FEATURE_DIRECTORY))
        return error_create("it is part of a recording made with --threads; join the parts with "
                            "`perf inject -i DIRECTORY -o FILE`");
    TRY(read_events(layout, file, &header));
    // The size is written last, so a perf that was killed leaves 0.
    struct cursor records = cursor_at(file, header.data.offset);
    bool has_all = header.data.size && header.data.size <= cursor_left(&records);
    data->records = cursor_bytes(&records, has_all ? header.data.size : cursor_left(&records));
    data->is_cut_short = !has_all || !read_features(layout, file, &header);
    return NULL;
}

static struct error *read_event_record(struct layout *layout, struct cursor body)
{
    struct cursor start = body;
    cursor_u32(&start); // the type comes before the size
    struct bytes attributes = cursor_bytes(&body, cursor_u32(&start));
    return add_event(layout, attributes, body);
}

static void read_event_update(struct layout *layout, struct cursor body)
{
    uint64_t what = cursor_u64(&body);
    struct perf_event *event = id_map_get(&layout->events_by_id, cursor_u64(&body));
    if (event && what == UPDATE_OF_NAME)
        event->name = keep_text(layout, cursor_bytes(&body, cursor_left(&body)));
}

struct error *layout_read_record(struct layout *layout, struct bytes record)
{
    struct cursor whole = cursor_over(record);
    struct perf_event_header header;
    struct cursor body = read_body(&whole, &header);
    if (header.type == RECORD_ATTRIBUTES)
        return read_event_record(layout, body);
    if (header.type == RECORD_BUILD_ID) {
        read_build_id(layout, body, header.misc);
    } else if (header.type == RECORD_EVENT_UPDATE) {
        read_event_update(layout, body);
    } else if (header.type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        read_feature(layout, feature, body);
    }
    return NULL;
}

const struct perf_event *layout_decode(const struct layout *layout, struct bytes bytes,
                                       struct record *record)
{
    if (!layout->events.count)
        return NULL;
    const struct perf_event *event = *layout->events.items;
    if (layout->events.count > 1) {
        // Events with no identifier have their ID in the same place. Those records that perf
        // makes up have an ID of 0, and are laid out as the first event's.
        bool has_identifier = event->attributes.sample_type & PERF_SAMPLE_IDENTIFIER;
        if (!has_identifier)
            record_decode(bytes, &event->attributes, record);
        uint64_t id = has_identifier ? record_identifier(bytes) : record->id;
        const struct perf_event *own = id_map_get(&layout->events_by_id, id);
        if (!own && id && record_type(bytes) == PERF_RECORD_SAMPLE)
            return NULL;
        event = own ? own : event;
    }
    return record_decode(bytes, &event->attributes, record) ? event : NULL;
}

const char *layout_build_id(const struct layout *layout, const char *path)
{
    uint32_t index = string_table_find(&layout->paths, path, strlen(path));
    return index == NOT_FOUND ? "" : layout->build_ids.items[index];
}
