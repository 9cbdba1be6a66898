#include "translate/shared.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "system_call.h"
#include "translate/memory.h"

#define EXIT_FAILED 125

struct slab common_slab;

bool board_attach(int segment)
{
    if (system_call(SYS_shmat, segment, BOARD_ADDRESS) != BOARD_ADDRESS)
        return false;
    system_call(SYS_madvise, board, BOARD_SIZE, MADV_DONTDUMP);
    return !board->segment.is_closed;
}

static uint8_t *take_slabs(size_t count)
{
    uint8_t *start = board->slabs + atomic_fetch_add(&board->slab_count, count) * SLAB_SIZE;
    if (start + count * SLAB_SIZE > (uint8_t *)board + BOARD_SIZE)
        fail("the counts outgrew ", DECIMAL(BOARD_SIZE / MIB), " MB; lower --max-paths");
    return start;
}

void *record_create(struct slab *slab, enum record_kind kind, size_t size)
{
    size = ROUND_UP(size, 8);
    struct record *record;
    if (size > SLAB_SIZE / 2) {
        record = (struct record *)take_slabs(ROUND_UP(size, SLAB_SIZE) / SLAB_SIZE);
    } else {
        if (size > (size_t)(slab->end - slab->at)) {
            bool is_busy = slab->end;
            slab->at = take_slabs(1);
            slab->end = slab->at + SLAB_SIZE;
            if (is_busy)
                system_call(SYS_madvise, slab->at, SLAB_SIZE, MADV_POPULATE_WRITE);
        }
        record = (struct record *)slab->at;
        slab->at += size;
    }
    *record = (struct record){kind, size};
    return record;
}

const char *spell_number(char *buffer, uint64_t number, unsigned base)
{
    size_t length = 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        length++;
    for (buffer[length] = 0; length--; number /= base)
        buffer[length] = "0123456789abcdef"[number % base];
    return buffer;
}

char *join_parts(char *buffer, size_t capacity, const char *const *parts)
{
    size_t length = 0;
    for (; *parts; parts++)
        for (const char *at = *parts; *at && length + 1 < capacity; at++)
            buffer[length++] = *at;
    buffer[length] = 0;
    return buffer;
}

void remark_parts(bool is_failure, const char *const *parts)
{
    struct remark remark = {is_failure};
    join_parts(remark.text, sizeof remark.text, parts);
    for (size_t i = 0; i < MIN(board->remark_count, MAX_REMARKS); i++)
        if (strcmp(board->remarks[i].text, remark.text) == 0)
            return;
    // The last place is kept for a failure.
    if (!is_failure && board->remark_count >= MAX_REMARKS - 1)
        return;
    uint32_t index = board->remark_count++;
    if (index < MAX_REMARKS)
        board->remarks[index] = remark;
}

void fail_with_parts(const char *const *parts)
{
    char name[16] = "", cause[REMARK_SIZE];
    system_call(SYS_prctl, PR_GET_NAME, name);
    remark_parts(true, (const char *const[]){"cannot count ", name, ": ",
                                             join_parts(cause, sizeof cause, parts), NULL});
    for (;;)
        system_call(SYS_exit_group, EXIT_FAILED);
}
