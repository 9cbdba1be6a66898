// beside_libunwind STOPS COMMAND...: stops the command again and again, at random moments and at
// each of the instructions that follow, and unwinds it with both sonde and libunwind. It prints
// how many stops there were, at how many sonde reached the entry, and at how many the two agreed.
#include <inttypes.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "machine/backtrace.h"

#define STEPS_AFTER_EACH_STOP 40

struct tally {
    unsigned stops, whole, agreed;
};

static bool read_live(void *pid, uint64_t address, uint64_t *word)
{
    return process_memory_read(*(pid_t *)pid, address, word, sizeof *word) == sizeof *word;
}

static bool unwind_with_sonde(struct machine *machine, struct process *process)
{
    struct user_regs_struct r;
    ptrace(PTRACE_GETREGS, process->pid, NULL, &r);
    struct registers registers = {{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                   r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                                  (1U << REGISTER_COUNT) - 1};
    struct stack_memory memory = {.read_beyond = read_live, .context = &process->pid};
    backtrace_begin(machine);
    return backtrace_add_user(machine, process, &registers, &memory) == BACKTRACE_WHOLE;
}

static bool libunwind_agrees(const struct machine *machine, const struct process *process,
                             unw_cursor_t *cursor)
{
    size_t depth = 0;
    do {
        unw_word_t pc;
        unw_get_reg(cursor, UNW_REG_IP, &pc);
        const struct mapping *mapping = address_space_find(&process->space, pc);
        if (!mapping || depth == machine->frames.count)
            return false;
        const struct frame *frame = &machine->profile->frames.items[machine->frames.items[depth++]];
        if (frame->module != mapping->code->module || pc - mapping->bias - frame->address > 1)
            return false;
    } while (unw_step(cursor) > 0);
    return depth == machine->frames.count;
}

// libunwind guesses where it has no tables, as in the vDSO, so it is no reference there.
static bool has_tables_throughout(const struct machine *machine, const struct process *process)
{
    FOR_EACH (id, &machine->frames) {
        const struct frame *frame = &machine->profile->frames.items[*id];
        FOR_EACH (mapping, &process->space) {
            uint64_t start, end;
            if (mapping->code->module == frame->module && mapping->code->image &&
                (*mapping->code->path == '[' ||
                 !cfi_find_function(&mapping->code->image->eh_frame, frame->address, &start, &end)))
                return false;
        }
    }
    return true;
}

static void compare(struct machine *machine, struct process *process, unw_addr_space_t space,
                    void *peer, struct tally *tally)
{
    profile_lock(machine->profile);
    bool is_whole = unwind_with_sonde(machine, process);
    if (!is_whole || has_tables_throughout(machine, process)) {
        unw_cursor_t cursor;
        bool agreed = unw_init_remote(&cursor, space, peer) == 0 &&
                      libunwind_agrees(machine, process, &cursor);
        *tally = (struct tally){tally->stops + 1, tally->whole + is_whole, tally->agreed + agreed};
        const struct frame *leaf = &machine->profile->frames.items[machine->frames.items[0]];
        if (!agreed)
            fprintf(
                stderr, "they differ from %s+%#" PRIx64 "\n",
                profile_text(machine->profile, machine->profile->modules.items[leaf->module].path),
                leaf->address);
    }
    profile_unlock(machine->profile);
}

// Lets it go on until its next stop, and keeps a signal of its own for the time after.
static bool resume(pid_t pid, enum __ptrace_request how, long *pending_signal)
{
    ptrace(how, pid, NULL, *pending_signal);
    if (how == PTRACE_CONT) {
        usleep(100 + (unsigned)random() % 2000);
        kill(pid, SIGSTOP);
    }
    int status;
    if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
        return false;
    int number = WSTOPSIG(status);
    *pending_signal = number == SIGSTOP || number == SIGTRAP ? 0 : number;
    return true;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(words[2], words + 2);
        _exit(127);
    }
    waitpid(pid, NULL, 0);
    OWNED(profile) *profile = profile_create();
    CLEANUP(machine_deinit) struct machine machine;
    if (machine_init(&machine, profile, (struct machine_options){.is_live = true}))
        return 1;
    unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
    void *peer = _UPT_create(pid);
    struct process *process = machine_thread(&machine, pid, pid)->process;
    struct tally tally = {0};
    long pending_signal = 0;
    for (unsigned long step = 0; step < strtoul(words[1], NULL, 10); step++) {
        bool runs_freely = step % STEPS_AFTER_EACH_STOP == 0;
        if (!resume(pid, runs_freely ? PTRACE_CONT : PTRACE_SINGLESTEP, &pending_signal))
            break;
        profile_lock(profile);
        if (runs_freely)
            machine_read_maps(&machine, process);
        profile_unlock(profile);
        compare(&machine, process, space, peer, &tally);
    }
    kill(pid, SIGKILL);
    _UPT_destroy(peer);
    unw_destroy_addr_space(space);
    printf("%u %u %u\n", tally.stops, tally.whole, tally.agreed);
    return 0;
}
