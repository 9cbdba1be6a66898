// An inlined call has no frame that would show whether it still runs. So where a program leaves
// such calls without their exit hooks, or comes back to them, the paths must be told.
#include <setjmp.h>
#include <ucontext.h>

#include "calls/counting.h"
#include "calls/paths.h"
#include "calls/places.h"
#include "calls/process.h"
#include "interpose.h"
#include "preload/cxx_library.h"

// The innermost path in the frame that goes on at `pc`; NULL unless that is an inlined call's.
static struct call_path *inlined_at(uint64_t pc, uint64_t sp)
{
    const struct place *place = has_inlined_calls ? place_at(pc, true) : NULL;
    if (!place || !place->function->has_hook)
        return NULL;
    // A signal handler's stack may lie higher.
    for (struct call_path *path = current_path; path->caller; path = path->caller)
        if (path->slot >= sp && place_is_in(place, path_of_frame(path)->hook))
            return path == path_of_frame(path) ? NULL : path;
    return NULL;
}

// glibc has hidden these registers so since 2006.
static uint64_t saved_register(const struct __jmp_buf_tag *target, size_t index)
{
    uint64_t value = target->__jmpbuf[index];
    __asm__("ror $17, %0; xor %%fs:0x30, %0" : "+r"(value));
    return value;
}

// A function that calls setjmp() is never inlined, so no inlined call is open there.
static void before_jump(const struct __jmp_buf_tag *target)
{
    enum {
        SAVED_SP = 6,
        SAVED_PC
    };
    struct call_path *path =
        inlined_at(saved_register(target, SAVED_PC), saved_register(target, SAVED_SP));
    if (path)
        current_path = path_of_frame(path);
}

#define DEFINE_JUMP(name)                                                                          \
    DEFINE_REAL(name)                                                                              \
    EXPORTED void name(jmp_buf target, int value)                                                  \
    {                                                                                              \
        before_jump(target);                                                                       \
        real_##name()(target, value);                                                              \
        __builtin_unreachable();                                                                   \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void __longjmp_chk(jmp_buf target, int value);
DEFINE_JUMP(longjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(__longjmp_chk)

DEFINE_REAL(swapcontext)

static int swap_and_resume(ucontext_t *restrict saved, const ucontext_t *restrict next)
{
    const struct call_path *left = path_running_now();
    int outcome = real_swapcontext()(saved, next);
    resume_paths(left);
    return outcome;
}

EXPORTED int swapcontext(ucontext_t *restrict saved, const ucontext_t *restrict next)
{
    return (has_inlined_calls ? swap_and_resume : real_swapcontext())(saved, next);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

typedef void *catcher(void *exception);

static catcher *real_catcher(const void *caller)
{
    static const char name[] = "__cxa_begin_catch";
    static catcher *_Atomic global;
    catcher *function = global;
    if (!function)
        global = function = (catcher *)dlsym(RTLD_NEXT, name);
    if (function)
        return function;
    Dl_info library;
    return (catcher *)cxx_library_symbol(dladdr(caller, &library) ? library.dli_fname : NULL, name);
}

// clang's exceptions pass exit hooks by. Only the debug information tells which of the inlined
// calls enclose the handler, so that is left to the recorder.
EXPORTED void *__cxa_begin_catch(void *exception)
{
    void *caller = __builtin_return_address(0);
    uint64_t pc = (uint64_t)caller;
    struct call_path *path = inlined_at(pc, (uint64_t)__builtin_dwarf_cfa());
    if (path) {
        struct callee handler = {PATH_HANDLER, pc, pc, place_find(pc)->module, pc - 1};
        struct call_path *within =
            path_callee(process_board(), path_without_abandoned(path, pc), &handler, false);
        if (within) {
            within->slot = path->slot;
            current_path = within;
        }
    }
    return real_catcher(caller)(exception);
}
