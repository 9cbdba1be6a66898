#include "translate/system_calls.h"

#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>

#include "system_call.h"
#include "translate/cache.h"
#include "translate/emit.h"
#include "translate/lock.h"
#include "translate/memory.h"
#include "translate/program.h"
#include "translate/regions.h"
#include "translate/roots.h"
#include "translate/signals.h"
#include "translate/switch.h"

#define ARCH_SHADOW_STACK 0x5001

typedef long emulator(struct thread *thread, const uint64_t *arguments);

static long pass_on(struct thread *thread, const uint64_t *arguments)
{
    return interruptible_call((long)thread->registers[RAX], arguments);
}

static long refuse(struct thread *thread, const uint64_t *arguments)
{
    return -ENOSYS;
}

static void protect_engine(uint64_t start, uint64_t size)
{
    if (cache_overlaps(start, size) || (start < ENGINE_END && start + size > BOARD_ADDRESS))
        fail("it maps memory at 0x", HEX(start),
             ", where the translator lies, as builds with a sanitizer do");
}

static void note_change(uint64_t start, uint64_t size, bool keeps_contents)
{
    engine_lock();
    regions_change(start, size, keeps_contents);
    engine_unlock();
}

// What is unmapped is forgotten first, since another thread may reuse the addresses at once.
static long change_memory(struct thread *thread, const uint64_t *arguments)
{
    long number = (long)thread->registers[RAX];
    if (number == SYS_mmap && !(arguments[3] & MAP_FIXED))
        return pass_on(thread, arguments);
    protect_engine(arguments[0], arguments[1]);
    note_change(arguments[0], arguments[1], number == SYS_mprotect || number == SYS_pkey_mprotect);
    if (number == SYS_mremap && arguments[3] & MREMAP_FIXED)
        note_change(arguments[4], arguments[2], false);
    return pass_on(thread, arguments);
}

static long control_architecture(struct thread *thread, const uint64_t *arguments)
{
    if (arguments[0] == ARCH_SET_GS)
        fail("it sets GS with arch_prctl(), and the translator needs that register");
    if (arguments[0] == ARCH_GET_GS)
        return guest_write(arguments[1], &(uint64_t){0}, sizeof(uint64_t)) ? 0 : -EFAULT;
    if (arguments[0] == ARCH_SHADOW_STACK)
        return -EINVAL;
    long result = pass_on(thread, arguments);
    if (arguments[0] == ARCH_SET_FS && !result)
        thread->fs_base = arguments[1];
    return result;
}

static long control_process(struct thread *thread, const uint64_t *arguments)
{
    bool is_prctl = thread->registers[RAX] == SYS_prctl;
    if (is_prctl && arguments[0] == PR_SET_SYSCALL_USER_DISPATCH)
        fail("it asks for its system calls to be dispatched to itself");
    if (is_prctl ? arguments[0] == PR_SET_SECCOMP : arguments[0] <= SECCOMP_SET_MODE_FILTER)
        remark("a process entered a seccomp sandbox, which also binds the translator inside it");
    long result = pass_on(thread, arguments);
    if (is_prctl && arguments[0] == PR_SET_NAME)
        roots_read_name(thread);
    return result;
}

static bool names_own_program(uint64_t address)
{
    char path[sizeof "/proc/thread-self/exe"];
    return guest_read_string(path, address, sizeof path) == 0 && is_link_to_program(path);
}

static long read_link(struct thread *thread, const uint64_t *arguments)
{
    const uint64_t *own = arguments + (thread->registers[RAX] == SYS_readlinkat);
    if (!names_own_program(own[0]) || (int)own[2] <= 0)
        return pass_on(thread, arguments);
    size_t size = MIN(strlen(program_path), (uint32_t)own[2]);
    return guest_write(own[1], program_path, size) ? (long)size : -EFAULT;
}

static long use_path(struct thread *thread, const uint64_t *arguments)
{
    uint64_t changed[6], number = thread->registers[RAX];
    memcpy(changed, arguments, sizeof changed);
    uint64_t *path = &changed[number != SYS_open && number != SYS_stat];
    if (names_own_program(*path))
        *path = (uint64_t)program_path;
    return pass_on(thread, changed);
}

// A handler that ends such a wait runs with the wait's mask.
static long wait_with_mask(struct thread *thread, const uint64_t *arguments)
{
    long number = (long)thread->registers[RAX], result = pass_on(thread, arguments);
    uint64_t mask = arguments[number == SYS_rt_sigsuspend ? 0
                              : number == SYS_ppoll       ? 3
                              : number == SYS_pselect6    ? 5
                                                          : 4];
    thread->has_waiting_mask = result == -EINTR && thread->has_signal && mask &&
                               (number != SYS_pselect6 || guest_read(&mask, mask, sizeof mask)) &&
                               mask &&
                               guest_read(&thread->waiting_mask, mask, sizeof thread->waiting_mask);
    return result;
}

static emulator *const emulators[] = {
    [SYS_mmap] = change_memory,
    [SYS_munmap] = change_memory,
    [SYS_mremap] = change_memory,
    [SYS_mprotect] = change_memory,
    [SYS_pkey_mprotect] = change_memory,
    [SYS_rt_sigaction] = emulate_sigaction,
    [SYS_rt_sigreturn] = emulate_sigreturn,
    [SYS_sigaltstack] = emulate_sigaltstack,
    [SYS_rt_sigsuspend] = wait_with_mask,
    [SYS_ppoll] = wait_with_mask,
    [SYS_pselect6] = wait_with_mask,
    [SYS_epoll_pwait] = wait_with_mask,
    [SYS_epoll_pwait2] = wait_with_mask,
    [SYS_clone] = emulate_clone,
    [SYS_clone3] = emulate_clone,
    [SYS_fork] = emulate_clone,
    [SYS_vfork] = emulate_clone,
    [SYS_exit] = emulate_exit,
    [SYS_execve] = emulate_exec,
    [SYS_execveat] = emulate_exec,
    [SYS_arch_prctl] = control_architecture,
    [SYS_prctl] = control_process,
    [SYS_seccomp] = control_process,
    [SYS_readlink] = read_link,
    [SYS_readlinkat] = read_link,
    [SYS_open] = use_path,
    [SYS_openat] = use_path,
    [SYS_stat] = use_path,
    // The kernel could not restart a translated sequence. Programs then take their other way.
    [SYS_rseq] = refuse,
};

void finish_system_call(struct thread *thread, long result)
{
    thread->registers[RAX] = result;
    thread->registers[RCX] = thread->pc;
    thread->registers[R11] = thread->flags;
}

bool make_system_call(struct thread *thread)
{
    const uint64_t *registers = thread->registers;
    const uint64_t arguments[] = {registers[RDI], registers[RSI], registers[RDX],
                                  registers[R10], registers[R8],  registers[R9]};
    uint64_t number = registers[RAX];
    emulator *emulate = number < ARRAY_LENGTH(emulators) ? emulators[number] : NULL;
    long result = (emulate ?: pass_on)(thread, arguments);
    if (result != CALL_NOT_MADE)
        finish_system_call(thread, result);
    return result != CALL_NOT_MADE;
}
