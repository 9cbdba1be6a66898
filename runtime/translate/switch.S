// See switch.h. From the moment that `is_in_engine` is set, a signal only leaves word; whoever
// clears it must then look at `has_signal`.
#include <sys/syscall.h>

#include "translate/layout.h"

#define FIRST_STACK_SIZE 0x20000
#define LABEL(name) .globl name; .hidden name; name:

.macro each_register operation
    .set offset, THREAD_REGISTERS
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \operation \register
    .set offset, offset + 8
    .endr
.endm

.macro save register
    mov %\register, %gs:offset
.endm

.macro restore register
    mov %gs:offset, %\register
.endm

// With the flags on top of the stack. C expects neither a reversed direction nor alignment checks.
#define ODD_FLAGS (DIRECTION_FLAG | ALIGNMENT_FLAG)
.macro clear_odd_flags
    testl $ODD_FLAGS, (%rsp)
    jz 9f
    pushq $0
    popfq
9:
.endm

.macro load_arguments
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
.endm

    .text
    .globl _start
_start:
    mov %rsp, %rdi
    lea first_stack + FIRST_STACK_SIZE(%rip), %rsp
    call engine_start

LABEL(engine_enter)
    movb $1, %gs:THREAD_IS_IN_ENGINE
    each_register save
    mov %gs:THREAD_STACK_TOP, %rsp
    pushfq
    clear_odd_flags
    popq %gs:THREAD_FLAGS
LABEL(engine_resume)
    mov %gs:THREAD_STACK_TOP, %rsp
    mov %gs:THREAD_SELF, %rdi
    call dispatch
    movb $0, %gs:THREAD_IS_IN_ENGINE
    cmpb $0, %gs:THREAD_HAS_SIGNAL
    jne 1f
    pushq %gs:THREAD_FLAGS
    popfq
    each_register restore
    jmp *%gs:THREAD_RESUME
1:  int3
LABEL(after_leaving_trap)
    ud2

// The caller has switched stacks. Only odd flags need the slow popfq.
LABEL(engine_call)
    movb $1, %gs:THREAD_IS_IN_ENGINE
    .irp register, rcx, rdx, rdi, r8, r9, r10, r11
    push %\register
    .endr
    pushfq
    clear_odd_flags
    sub $8, %rsp
    mov %gs:THREAD_SELF, %rdi
    mov %gs:THREAD_VALUE, %rdx
    call *%rax
    add $8, %rsp
    movb $0, %gs:THREAD_IS_IN_ENGINE
    cmpb $0, %gs:THREAD_HAS_SIGNAL
    je 2f
    int3
LABEL(after_call_trap)
2:  pop %rax
    test $ODD_FLAGS, %eax
    jz 3f
    and $~TRAP_FLAG, %eax
    push %rax
    popfq
3:  xchg %al, %ah
    and $8, %al
    add $0x78, %al
    sahf
    .irp register, r11, r10, r9, r8, rdi, rdx, rcx
    pop %\register
    .endr
    ret

LABEL(interruptible_call)
    load_arguments
LABEL(interruptible_start)
    cmpb $0, %gs:THREAD_HAS_SIGNAL
    jne interruptible_refusal
LABEL(interruptible_instruction)
    syscall
    ret
LABEL(interruptible_refusal)
    mov $CALL_NOT_MADE, %rax
    ret

LABEL(copy_or_fail)
    mov %rdx, %rcx
LABEL(copy_instruction)
    rep movsb
    mov $1, %eax
    ret
LABEL(copy_failure)
    xor %eax, %eax
    ret

LABEL(clone_onto)
    push %rbx
    push %rbp
    mov %rdx, %rbx
    mov %rsp, %rbp
    load_arguments
    syscall
    test %rax, %rax
    jz 1f
    pop %rbp
    pop %rbx
    ret
1:  mov %rsp, %rsi
    cmp %rsp, %rbp
    cmove %rax, %rsi
    mov %rbx, %rdi
    mov THREAD_STACK_TOP(%rbx), %rsp
    call child_start

LABEL(exit_thread)
    movl $0, (%rdi)
    mov %rsi, %rdi
    mov $SYS_exit, %eax
    syscall

LABEL(signal_return_with)
    mov %rdi, %rsp
LABEL(signal_restorer)
    mov $SYS_rt_sigreturn, %eax
    syscall

    .bss
    .balign 16
first_stack:
    .skip FIRST_STACK_SIZE

    .section .note.GNU-stack, "", @progbits
