// The hooks that compilers call. Those of -pg run with the function's arguments still in their
// registers, and may change only %r11 and the flags.
//
// No hook tells of a return, and return addresses are never replaced. Instead each path remembers
// its slot: where the return address of its latest call lies. The unwind rule of the call site
// gives the caller's slot, and the paths below that one have ended, whether by a return, a tail
// call, longjmp() or an exception. Whatever is not known yet is left to count_slowly().
#include <cet.h>

#include "calls/layout.h"

.macro function name
    .globl \name
    .type \name, @function
    .p2align 6
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro for_arguments action
    .set at, 0
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
    .set at, at - 8
    \action \register, at
    .endr
.endm

.macro save register, at
    mov %\register, \at(%rbp)
.endm

.macro restore register, at
    mov \at(%rbp), %\register
.endm

// The function's slot is 8(\base), and \callers_fp holds the frame pointer of its caller.
.macro counting_hook name, kind, base, callers_fp
function \name
    mov %rax, -8(%rsp)
    mov %r10, -16(%rsp)

    // %rax = the place of the call site
    mov 8(\base), %r10
    mov %r10d, %eax
    and $(PLACE_BUCKETS - 1) * 4, %eax
    lea place_buckets(%rip), %r11
    mov (%r11, %rax, 2), %rax
1:  test %rax, %rax
    jz 9f
    cmp %r10, PLACE_PC(%rax)
    jne 6f

    // %r10 = the caller's slot
    lea 16(\base), %r10
    cmpb $0, PLACE_USES_FP(%rax)
    cmovne \callers_fp, %r10
    add PLACE_DISTANCE(%rax), %r10

    // %r11 = the caller's path
    mov current_path@gottpoff(%rip), %r11
    mov %fs:(%r11), %r11
    cmp %r10, PATH_SLOT(%r11)
    jae 3f
2:  mov PATH_CALLER(%r11), %r11
    cmp %r10, PATH_SLOT(%r11)
    jb 2b
3:  jne 9f

    // %r11 = the function's path
    mov PATH_CALLEES(%r11), %r11
    mov (%rsp), %r10
    mov %r10d, %eax
    shr $HOOK_SHIFT, %eax
    test %r11, %r11
    jz 9f
5:  cmp %r10, PATH_HOOK(%r11)
    jne 7f

    lea 8(\base), %r10
    mov %r10, PATH_SLOT(%r11)
    incq PATH_COUNT(%r11)
    mov current_path@gottpoff(%rip), %rax
    mov %r11, %fs:(%rax)
    mov -8(%rsp), %rax
    mov -16(%rsp), %r10
    ret

6:  mov PLACE_NEXT(%rax), %rax
    jmp 1b

7:  mov %eax, %r10d
    and $1, %r10d
    shr %eax
    mov PATH_SIBLINGS(%r11, %r10, 8), %r11
    mov (%rsp), %r10
    test %r11, %r11
    jnz 5b

9:  mov -8(%rsp), %rax
    mov -16(%rsp), %r10
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $64, %rsp
    and $-16, %rsp
    for_arguments save
    mov $\kind, %edi
    lea 8(%rbp), %rsi
    mov (%rbp), %rdx
    xor %ecx, %ecx
    call count_slowly
    for_arguments restore
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
end \name
.endm

    .text
    .hidden place_buckets, current_path, count_slowly, enter_function, leave_function

counting_hook mcount, HOOK_MCOUNT, %rbp, (%rbp)
counting_hook __fentry__, HOOK_FENTRY, %rsp, %rbp
    .globl _mcount
    .set _mcount, mcount

// These are ordinary calls, so C can do the rest once it has the caller's registers.
function __cyg_profile_func_enter
    mov %rsp, %rdx
    mov %rbp, %rcx
    jmp enter_function
end __cyg_profile_func_enter

function __cyg_profile_func_exit
    mov %rsp, %rdx
    jmp leave_function
end __cyg_profile_func_exit

    .section .note.GNU-stack, "", @progbits
