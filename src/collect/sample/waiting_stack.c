#include "collect/sample/waiting_stack.h"

#include <errno.h>

#define WINDOW_SIZE (8 * KIB)

// The part of the live stack that was read last.
struct window {
    pid_t tid;
    struct stack_memory memory;
    uint8_t bytes[WINDOW_SIZE];
};

static bool read_live(void *context, uint64_t address, uint64_t *word)
{
    struct window *window = context;
    if (stack_memory_read(&window->memory, address, word))
        return true;
    // The slots of a frame are not read in order, so the window starts a little lower.
    uint64_t start = MAX(address - PRESERVED_COUNT * WORD_SIZE, address & -(uint64_t)getpagesize());
    window->memory.address = start;
    window->memory.copy = (struct bytes){
        window->bytes, process_memory_read(window->tid, start, window->bytes, WINDOW_SIZE)};
    return stack_memory_read(&window->memory, address, word);
}

// The line is "running", or else ends with the stack pointer and the PC. Before them come a
// system call's number and arguments, or -1. vfork() keeps its return address in the first.
static bool read_registers(pid_t tid, struct registers *registers)
{
    errno = 0;
    AUTO_FREE char *line = file_read_text("/proc/%d/syscall", tid);
    char *pc = line ? strrchr(line, ' ') : NULL;
    if (!pc)
        return false;
    *pc++ = '\0';
    const char *stack_pointer = strrchr(line, ' ');
    register_set(registers, REGISTER_PC, strtoull(pc, NULL, 16));
    register_set(registers, REGISTER_SP, stack_pointer ? strtoull(stack_pointer, NULL, 16) : 0);
    if (stack_pointer && *line != '-')
        register_set(registers, REGISTER_RDI, strtoull(strchr(line, ' '), NULL, 16));
    return registers->value[REGISTER_SP];
}

stack_id live_stack_read(struct machine *machine, struct thread *thread,
                         const struct registers *registers)
{
    struct window window = {.tid = thread->tid};
    struct stack_memory memory = {.read_beyond = read_live, .context = &window};
    backtrace_begin(machine);
    enum backtrace_end end = backtrace_add_user(machine, thread->process, registers, &memory);
    return backtrace_end(machine, end == BACKTRACE_WHOLE ? NULL : MARKER_TRUNCATED);
}

stack_id waiting_stack_read(struct machine *machine, struct thread *thread)
{
    struct registers registers = {0};
    return read_registers(thread->tid, &registers) ? live_stack_read(machine, thread, &registers)
                                                   : 0;
}
