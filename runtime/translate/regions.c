#include "translate/regions.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "system_call.h"
#include "translate/memory.h"
#include "translate/shared.h"
#include "translate/translate.h"

// Each read gives whole lines if it has the room for the longest.
#define LINES_SIZE (16 * KIB)

// Like "7f3a1c028000-7f3a1c17d000 r-xp 00026000 fe:00 1312   /usr/lib/libc.so.6".
struct maps_line {
    const char *text, *permissions, *path;
    uint64_t start, end, offset, inode;
};

static struct region *regions;

static uint64_t take_hex(const char **text)
{
    uint64_t number = 0;
    for (char digit; (digit = **text) > '-' && ++*text;)
        number = number << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    *text += **text != 0;
    return number;
}

static struct maps_line parse_line(const char *text)
{
    struct maps_line line = {text};
    line.start = take_hex(&text);
    line.end = take_hex(&text);
    line.permissions = text;
    text += strlen("r-xp ");
    line.offset = take_hex(&text);
    take_hex(&text);
    line.inode = take_hex(&text);
    while (*text == ' ')
        text++;
    line.path = text;
    return line;
}

static const uint8_t *find_frame_index(uint64_t file_start)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!guest_read(&header, file_start, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    uint64_t bias = 0, at = file_start + header.e_phoff;
    for (size_t i = 0; i < header.e_phnum && guest_read(&segment, at, sizeof segment); i++) {
        if (segment.p_type == PT_LOAD && !segment.p_offset)
            bias = file_start - segment.p_vaddr;
        if (segment.p_type == PT_GNU_EH_FRAME)
            return (const uint8_t *)(bias + segment.p_vaddr);
        at += sizeof segment;
    }
    return NULL;
}

static uint32_t announce(const struct maps_line *line)
{
    uint32_t index = ++board->mapping_count;
    if (index >= MAX_CODE_MAPPINGS)
        fail("more than ", DECIMAL(MAX_CODE_MAPPINGS), " files were mapped in all");
    size_t size = strlen(line->text) + 1;
    struct text_record *record = record_create(&common_slab, RECORD_TEXT, sizeof *record + size);
    memcpy(record->text, line->text, size);
    board->mappings[index].pid = (int32_t)system_call(SYS_getpid);
    board->mappings[index].line = record;
    return index;
}

static struct region *add_region(struct region region)
{
    struct region *added = memory_take(sizeof region);
    *added = region;
    added->next = regions;
    return regions = added;
}

static struct region *add_line(const struct maps_line *line, uint64_t file_start)
{
    if (line->permissions[2] != 'x')
        return NULL;
    bool has_file = line->inode || strcmp(line->path, "[vdso]") == 0;
    bool may_change = !has_file || line->permissions[1] == 'w' || line->permissions[3] == 's' ||
                      memcmp(line->path, "/memfd:", strlen("/memfd:")) == 0;
    return add_region((struct region){line->start, line->end, has_file ? announce(line) : 0,
                                      may_change, has_file ? find_frame_index(file_start) : NULL});
}

static struct region *learn_from(long fd, uint64_t address)
{
    static char text[LINES_SIZE];
    struct maps_line first_of_file = {0};
    for (long size; (size = system_call(SYS_read, fd, text, sizeof text)) > 0;) {
        for (char *start = text, *at = text; at < text + size; at++) {
            if (*at != '\n')
                continue;
            *at = 0;
            struct maps_line line = parse_line(start);
            start = at + 1;
            if (!line.offset && (line.inode || address < line.end))
                first_of_file = line;
            if (address < line.start)
                return NULL;
            if (address < line.end)
                return add_line(&line, first_of_file.inode == line.inode ? first_of_file.start : 0);
        }
    }
    return NULL;
}

static struct region *learn(uint64_t address)
{
    long fd = system_call(SYS_open, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        remark("a process could not open /proc, so some of its code counts as generated");
        return add_region((struct region){address & -PAGE, (address & -PAGE) + PAGE, 0, true});
    }
    struct region *region = learn_from(fd, address);
    system_call(SYS_close, fd);
    return region;
}

struct region *region_at(uint64_t address)
{
    for (struct region **link = &regions, *region; (region = *link); link = &region->next) {
        if (address >= region->start && address < region->end) {
            *link = region->next;
            region->next = regions;
            return regions = region;
        }
    }
    return learn(address);
}

void regions_change(uint64_t start, uint64_t size, bool keeps_contents)
{
    for (struct region **link = &regions, *region; (region = *link);) {
        if (start >= region->end || start + size <= region->start ||
            (keeps_contents && region->may_change)) {
            link = &region->next;
            continue;
        }
        for (struct block *block = region->blocks; block; block = block->next_of_region)
            block_retire(block);
        *link = region->next;
    }
}

// The entry's rules come after its length, its parent, two addresses and its augmentation.
static bool starts_without_frame(uint64_t entry)
{
    enum {
        RULES_AT = 17,
        LAST_ADVANCE = 4,
        SHORT_ADVANCE = 1
    };
    uint32_t length;
    uint8_t augmentation, rule;
    if (!guest_read(&length, entry, sizeof length) ||
        !guest_read(&augmentation, entry + RULES_AT - 1, 1))
        return false;
    return RULES_AT + (size_t)augmentation >= sizeof length + length ||
           (guest_read(&rule, entry + RULES_AT + augmentation, 1) &&
            (rule <= LAST_ADVANCE || rule >> 6 == SHORT_ADVANCE));
}

bool is_function_start(uint64_t address)
{
    const uint32_t usual_encodings = 0x3b031b01;
    const struct region *region = region_at(address);
    uint64_t index = region ? (uint64_t)region->frame_index : 0;
    struct {
        uint32_t encodings, frames, count;
    } header;
    if (!index || !guest_read(&header, index, sizeof header) || header.encodings != usual_encodings)
        return false;
    for (size_t low = 0, high = header.count; low < high;) {
        size_t middle = (low + high) / 2;
        struct {
            int32_t start, entry;
        } row;
        if (!guest_read(&row, index + sizeof header + middle * sizeof row, sizeof row))
            return false;
        if (index + row.start == address)
            return starts_without_frame(index + row.entry);
        if (index + row.start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
