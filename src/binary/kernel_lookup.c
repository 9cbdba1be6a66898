#include "binary/kernel_lookup.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "base/text.h"

static const uint32_t only_key = 0;

// The kernel refuses a request unless all the bytes that its command leaves unused are zero.
#define BPF(command, ...)                                                                          \
    ({                                                                                             \
        union bpf_attr request;                                                                    \
        memset(&request, 0, sizeof request);                                                       \
        __VA_ARGS__;                                                                               \
        (int)syscall(SYS_bpf, command, &request, sizeof request);                                  \
    })

static int create_cell(uint32_t size, uint32_t flags)
{
    return BPF(BPF_MAP_CREATE, request.map_type = BPF_MAP_TYPE_ARRAY,
               request.key_size = sizeof only_key, request.value_size = size,
               request.max_entries = 1, request.map_flags = flags);
}

static bool access_cell(int command, int fd, const void *value)
{
    return BPF(command, request.map_fd = fd, request.key = (uintptr_t)&only_key,
               request.value = (uintptr_t)value) == 0;
}

static int load_program(int answer_fd, int format_fd)
{
    // return bpf_snprintf(answer, sizeof answer, format, &(uint64_t){context[0]}, 8);
    const struct bpf_insn program[] = {
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1},
        {BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, .off = -8},
        {BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, .imm = answer_fd},
        {0},
        {BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = KERNEL_LOOKUP_TEXT_SIZE},
        {BPF_LD | BPF_IMM | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, .imm = format_fd},
        {0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10},
        {BPF_ALU64 | BPF_ADD, BPF_REG_4, .imm = -8},
        {BPF_ALU64 | BPF_MOV, BPF_REG_5, .imm = 8},
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf},
        {BPF_JMP | BPF_EXIT},
    };
    return BPF(BPF_PROG_LOAD, request.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
               request.insns = (uintptr_t)program, request.insn_cnt = ARRAY_LENGTH(program),
               request.license = (uintptr_t) "Dual BSD/GPL");
}

bool kernel_lookup_init(struct kernel_lookup *lookup)
{
    static const char format[] = "%ps";
    AUTO_CLOSE int format_fd = create_cell(sizeof format, BPF_F_RDONLY_PROG);
    *lookup = (struct kernel_lookup){-1, create_cell(KERNEL_LOOKUP_TEXT_SIZE, 0)};
    if (lookup->answer_fd >= 0 && access_cell(BPF_MAP_UPDATE_ELEM, format_fd, format) &&
        BPF(BPF_MAP_FREEZE, request.map_fd = format_fd) == 0)
        lookup->program_fd = load_program(lookup->answer_fd, format_fd);
    return lookup->program_fd >= 0;
}

void kernel_lookup_deinit(struct kernel_lookup *lookup)
{
    close_at(&lookup->program_fd);
    close_at(&lookup->answer_fd);
}

bool kernel_lookup_find(const struct kernel_lookup *lookup, uint64_t address,
                        char text[static KERNEL_LOOKUP_TEXT_SIZE])
{
    *text = '\0';
    return BPF(BPF_PROG_TEST_RUN, request.test.prog_fd = lookup->program_fd,
               request.test.ctx_in = (uintptr_t)&address,
               request.test.ctx_size_in = sizeof address) == 0 &&
           access_cell(BPF_MAP_LOOKUP_ELEM, lookup->answer_fd, text) && *text &&
           !text_starts_with(text, "0x");
}
