#include "translate/cache.h"

#include <string.h>
#include <sys/mman.h>

#include "system_call.h"
#include "translate/memory.h"
#include "translate/switch.h"

// It is mapped before the program's libraries, which then lie just below the hot code, where
// operands that are relative to RIP still reach them.
#define HOT_SIZE (640 * MIB)
#define COLD_SIZE (512 * MIB)
#define DATA_SIZE (128 * MIB)
#define CACHE_SIZE (HOT_SIZE + COLD_SIZE + DATA_SIZE)
#define MOST_FOR_A_BLOCK (64 * KIB)
#define FILL_STEP (128 * KIB)
#define FETCH_SIZE 32

struct stream {
    uint8_t *at, *filled, *end;
};

struct cache_gates cache_gates;
static uint8_t *base;
static struct stream hot, cold, data;
static struct translation only;
static struct block **blocks;
static atomic_size_t block_count;

static const uint8_t *add_gate(const void *target)
{
    const uint8_t *gate = cold.at;
    memcpy(cold.at, (const uint8_t[]){0xff, 0x25, 2, 0, 0, 0}, 6); // jmp *2(%rip)
    memcpy(cold.at + 8, &target, sizeof target);
    cold.at += 16;
    return gate;
}

static struct stream stream_at(size_t offset, size_t size)
{
    return (struct stream){base + offset, base + offset, base + offset + size};
}

void cache_init(void)
{
    long address = system_call(SYS_mmap, 0, CACHE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (address < 0)
        fail("the system refuses memory that is both writable and executable");
    base = (uint8_t *)address;
    hot = stream_at(0, HOT_SIZE);
    cold = stream_at(HOT_SIZE, COLD_SIZE);
    data = stream_at(HOT_SIZE + COLD_SIZE, DATA_SIZE);
    blocks = pages_take(HOT_SIZE / JUMP_SIZE * sizeof(struct block *));
    cache_gates.enter = add_gate(engine_enter);
    cache_gates.call = add_gate(engine_call);
}

bool cache_overlaps(uint64_t start, uint64_t size)
{
    return start < (uint64_t)base + CACHE_SIZE && start + size > (uint64_t)base;
}

static uint8_t *room_in(struct stream *stream)
{
    if (stream->at + MOST_FOR_A_BLOCK + FILL_STEP > stream->end)
        fail("its translated code outgrew ", DECIMAL(HOT_SIZE / MIB), " MB");
    if (stream->at >= stream->filled) {
        system_call(SYS_madvise, stream->filled, FILL_STEP, MADV_POPULATE_WRITE);
        stream->filled += FILL_STEP;
    }
    return stream->at;
}

struct translation *cache_open(void)
{
    only.at = room_in(&hot);
    only.aside = room_in(&cold);
    only.start = only.counted_from = NULL;
    only.current = NULL;
    only.is_cold = false;
    only.count = only.mark_count = 0;
    only.borrowed = only.spilled = 0;
    return &only;
}

void cache_close(struct translation *translation)
{
    hot.at = translation->at;
    cold.at = translation->aside;
}

void cache_add_block(struct block *block)
{
    blocks[block_count] = block;
    block_count++;
}

const struct block *cache_find_block(uint64_t code)
{
    size_t low = 0, high = block_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct block *block = blocks[middle];
        if (code < (uint64_t)block->code)
            high = middle;
        else if (code >= (uint64_t)block->code + block->code_size)
            low = middle + 1;
        else
            return block;
    }
    return NULL;
}

void *cache_take_data(size_t size)
{
    void *room = room_in(&data);
    data.at += size;
    return room;
}

uint8_t *write_nops(uint8_t *at, size_t size)
{
    static const uint8_t nops[][JUMP_SIZE] = {
        {0}, {0x90}, {0x66, 0x90}, {0x0f, 0x1f}, {0x0f, 0x1f, 0x40}, {0x0f, 0x1f, 0x44}};
    memcpy(at, nops[size], size);
    return at + size;
}

void emit_alignment_for_patch(struct translation *translation, size_t size)
{
    size_t room = FETCH_SIZE - (uint64_t)translation->at % FETCH_SIZE;
    if (room < size)
        translation->at = write_nops(translation->at, room);
}

static void patch(uint8_t *code, const uint8_t *bytes)
{
    size_t offset = (uint64_t)code % FETCH_SIZE, before = offset - MIN(offset, FETCH_SIZE - 8);
    uint8_t *window = code - before;
    uint64_t word;
    memcpy(&word, window, sizeof word);
    memcpy((uint8_t *)&word + before, bytes, JUMP_SIZE);
    __asm__ volatile("movq %1, (%0)" : : "r"(window), "r"(word) : "memory");
}

void patch_in_jump(uint8_t *code, const uint8_t *target)
{
    uint8_t jump[JUMP_SIZE] = {JUMP_OPCODE};
    memcpy(jump + 1, &(int32_t){(int32_t)(target - code - JUMP_SIZE)}, sizeof(int32_t));
    patch(code, jump);
}

void patch_in_nop(uint8_t *code)
{
    uint8_t nop[JUMP_SIZE];
    write_nops(nop, sizeof nop);
    patch(code, nop);
}
