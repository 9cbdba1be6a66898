// Numbers that C shares with assembly. thread.c checks the offsets in `struct thread`.
#pragma once

#define THREAD_REGISTERS 128
#define THREAD_FLAGS 256
#define THREAD_SELF 272
#define THREAD_EXIT 280
#define THREAD_RESUME 288
#define THREAD_VALUE 296
#define THREAD_STACK_TOP 304
#define THREAD_IS_IN_ENGINE 320
#define THREAD_HAS_SIGNAL 321

// From interruptible_call(): a signal came first. It is the kernel's own ERESTARTSYS.
#define CALL_NOT_MADE (-512)

#define TRAP_FLAG 0x100
#define DIRECTION_FLAG 0x400
#define ALIGNMENT_FLAG 0x40000
