#include "perf/record.h"

#include "base/cursor.h"

#define MMAP_BUILD_ID_SIZE 20
#define BRANCH_SIZE 24
#define BRANCH_HAS_COUNTERS (1 << 19) // since Linux 6.8

uint32_t record_type(struct bytes bytes)
{
    struct cursor header = cursor_over(bytes);
    return cursor_u32(&header);
}

uint64_t record_identifier(struct bytes bytes)
{
    bool is_first = record_type(bytes) == PERF_RECORD_SAMPLE;
    struct cursor id =
        cursor_at(bytes, is_first ? sizeof(struct perf_event_header) : bytes.size - WORD_SIZE);
    return cursor_u64(&id);
}

static uint64_t word_if(struct cursor *cursor, uint64_t is_present)
{
    return is_present ? cursor_u64(cursor) : 0;
}

static struct bytes array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    return cursor_bytes(cursor, MIN(count, RECORD_MAX_SIZE) * item_size);
}

static void read_task(struct cursor *cursor, struct record *record)
{
    record->pid = (pid_t)cursor_u32(cursor);
    record->tid = (pid_t)cursor_u32(cursor);
}

static void skip_times(struct cursor *cursor, uint64_t format)
{
    word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

// The bits above PERF_FORMAT_GROUP add a word to each value, as PERF_FORMAT_ID does.
static size_t count_size(uint64_t format)
{
    return (size_t)(1 + !!(format & PERF_FORMAT_ID) + __builtin_popcountll(format >> 4)) *
           WORD_SIZE;
}

static struct bytes read_counts(struct cursor *cursor, uint64_t format)
{
    struct cursor start = *cursor;
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    skip_times(cursor, format);
    array(cursor, count, count_size(format));
    return cursor_bytes(&start, cursor_left(&start) - cursor_left(cursor));
}

static void skip_branches(struct cursor *cursor, uint64_t format)
{
    uint64_t count = cursor_u64(cursor);
    word_if(cursor, format & PERF_SAMPLE_BRANCH_HW_INDEX);
    array(cursor, count, BRANCH_SIZE + (format & BRANCH_HAS_COUNTERS ? WORD_SIZE : 0));
}

static void decode_user_half(struct cursor *body, const struct perf_event_attr *attributes,
                             struct record_sample *sample)
{
    sample->abi = word_if(body, attributes->sample_type & PERF_SAMPLE_REGS_USER);
    sample->register_mask = sample->abi ? attributes->sample_regs_user : 0;
    sample->registers = array(body, __builtin_popcountll(sample->register_mask), WORD_SIZE);
    sample->stack =
        cursor_bytes(body, word_if(body, attributes->sample_type & PERF_SAMPLE_STACK_USER));
    uint64_t copied = word_if(body, sample->stack.size);
    sample->stack.size = MIN(sample->stack.size, copied);
}

static void decode_sample(struct cursor *body, const struct perf_event_attr *attributes,
                          struct record *record)
{
    uint64_t has = attributes->sample_type;
    struct record_sample *sample = &record->sample;
    record->id = word_if(body, has & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(body, has & PERF_SAMPLE_IP);
    if (has & PERF_SAMPLE_TID)
        read_task(body, record);
    record->time = word_if(body, has & PERF_SAMPLE_TIME);
    word_if(body, has & PERF_SAMPLE_ADDR);
    record->id |= word_if(body, has & PERF_SAMPLE_ID);
    word_if(body, has & PERF_SAMPLE_STREAM_ID);
    record->cpu = word_if(body, has & PERF_SAMPLE_CPU);
    sample->period = has & PERF_SAMPLE_PERIOD ? cursor_u64(body) : attributes->sample_period;
    sample->counts =
        has & PERF_SAMPLE_READ ? read_counts(body, attributes->read_format) : (struct bytes){0};
    sample->chain = array(body, word_if(body, has & PERF_SAMPLE_CALLCHAIN), WORD_SIZE);
    sample->raw = cursor_bytes(body, has & PERF_SAMPLE_RAW ? cursor_u32(body) : 0);
    if (has & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, attributes->branch_sample_type);
    decode_user_half(body, attributes, sample);
}

// Other records end with some of a sample's fields. Takes them off the body.
static void decode_trailer(struct cursor *body, uint64_t has, struct record *record)
{
    has &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
           PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    struct cursor trailer = *body;
    *body = cursor_split(&trailer,
                         cursor_left(&trailer) - (size_t)__builtin_popcountll(has) * WORD_SIZE);
    if (has & PERF_SAMPLE_TID)
        read_task(&trailer, record);
    record->time = word_if(&trailer, has & PERF_SAMPLE_TIME);
    record->id = word_if(&trailer, has & PERF_SAMPLE_ID);
    word_if(&trailer, has & PERF_SAMPLE_STREAM_ID);
    record->cpu = word_if(&trailer, has & PERF_SAMPLE_CPU);
    record->id |= word_if(&trailer, has & PERF_SAMPLE_IDENTIFIER);
}

static void decode_file_identity(struct cursor *body, struct record *record)
{
    struct mapped_file *file = &record->mapping;
    struct cursor identity = cursor_split(body, 4 + MMAP_BUILD_ID_SIZE);
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)cursor_u32(&identity);
        build_id_format(cursor_bytes(&identity, size), file->build_id);
    } else {
        cursor_skip(&identity, 8); // the device, which stat() gives otherwise on some file systems
        file->inode = cursor_u64(&identity);
        record->inode_generation = cursor_u64(&identity);
    }
}

static void decode_mapping(struct cursor *body, struct record *record)
{
    struct mapped_file *file = &record->mapping;
    read_task(body, record);
    *file = (struct mapped_file){.pid = record->pid, .time = record->time};
    file->start = cursor_u64(body);
    file->size = cursor_u64(body);
    file->offset = cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2) {
        decode_file_identity(body, record);
        cursor_skip(body, 8); // the protection and the flags
    }
    file->path = cursor_string(body);
}

static void decode_task_change(struct cursor *body, struct record *record)
{
    record->pid = (pid_t)cursor_u32(body);
    record->parent_pid = (pid_t)cursor_u32(body);
    record->tid = (pid_t)cursor_u32(body);
    record->parent_tid = (pid_t)cursor_u32(body);
    uint64_t time = cursor_u64(body);
    record->time = record->time ? record->time : time;
}

static void decode_other(struct cursor *body, struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        decode_mapping(body, record);
        break;
    case PERF_RECORD_COMM:
        read_task(body, record);
        record->name = cursor_string(body);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        decode_task_change(body, record);
        break;
    case PERF_RECORD_LOST:
        record->id = cursor_u64(body);
        record->lost = cursor_u64(body);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = cursor_u64(body);
        break;
    default:
        break;
    }
}

bool record_decode(struct bytes bytes, const struct perf_event_attr *attributes,
                   struct record *record)
{
    struct cursor body = cursor_over(bytes);
    struct perf_event_header header;
    cursor_copy(&body, &header, sizeof header);
    memset(record, 0, offsetof(struct record, sample));
    record->type = header.type;
    record->misc = header.misc;
    if (header.type == PERF_RECORD_SAMPLE) {
        decode_sample(&body, attributes, record);
    } else {
        decode_trailer(&body, attributes->sample_id_all ? attributes->sample_type : 0, record);
        decode_other(&body, record);
    }
    return !body.failed;
}

struct registers record_registers(const struct record_sample *sample)
{
    // In the order of <asm/perf_regs.h>; the flags and the segments lie between the two halves.
    enum {
        NONE = REGISTER_COUNT
    };
    static const uint8_t numbers[] = {
        REGISTER_RAX, REGISTER_RBX, REGISTER_RCX, REGISTER_RDX, REGISTER_RSI, REGISTER_RDI,
        REGISTER_FP,  REGISTER_SP,  REGISTER_PC,  NONE,         NONE,         NONE,
        NONE,         NONE,         NONE,         NONE,         REGISTER_R8,  REGISTER_R9,
        REGISTER_R10, REGISTER_R11, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15,
    };
    struct registers registers = {0};
    struct cursor values = cursor_over(sample->registers);
    for (size_t bit = 0; bit < ARRAY_LENGTH(numbers); bit++) {
        if (!(sample->register_mask >> bit & 1))
            continue;
        uint64_t value = cursor_u64(&values);
        if (numbers[bit] != NONE)
            register_set(&registers, numbers[bit], value);
    }
    return registers;
}

struct bytes record_chain(const struct record_sample *sample, uint64_t context)
{
    struct cursor chain = cursor_over(sample->chain);
    while (cursor_left(&chain) && cursor_u64(&chain) != context)
        continue;
    struct bytes part = {chain.at, 0};
    while (cursor_left(&chain) && cursor_u64(&chain) < (uint64_t)PERF_CONTEXT_MAX)
        part.size += WORD_SIZE;
    return part;
}

bool record_count(const struct record_sample *sample, uint64_t read_format, size_t index,
                  struct record_count *count)
{
    struct cursor counts = cursor_over(sample->counts);
    bool is_group = read_format & PERF_FORMAT_GROUP;
    uint64_t first = cursor_u64(&counts);
    skip_times(&counts, read_format);
    cursor_skip(&counts, index * count_size(read_format));
    count->value = is_group ? cursor_u64(&counts) : first;
    count->id = word_if(&counts, read_format & PERF_FORMAT_ID);
    return !counts.failed && index < (is_group ? first : 1);
}
