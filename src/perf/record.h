// The kernel's perf records, as perf_event_open(2) lays them out.
#pragma once

#include <linux/perf_event.h>

#include "machine/mapped_file.h"
#include "unwind/cpu.h"

// A record's size has 16 bits, and the kernel trims the copy of the stack to fit.
#define RECORD_MAX_SIZE UINT16_MAX
#define RECORD_MAX_STACK 65528

// The bits of `sample_regs_user` for all of `struct registers`.
#define RECORD_REGISTER_MASK 0xff01ffULL

struct record_sample {
    uint64_t ip, period;
    struct bytes counts; // as read(2) gives them; see record_count()
    struct bytes chain;  // 64-bit addresses, with PERF_CONTEXT_ marks among them
    struct bytes raw;
    uint64_t abi; // PERF_SAMPLE_REGS_ABI_NONE for a task that has no user half
    struct bytes registers;
    uint64_t register_mask;
    struct bytes stack; // from the stack pointer up, as far as it could be copied
};

// It points into the bytes that it was decoded from.
struct record {
    uint32_t type;
    uint16_t misc;
    pid_t pid, tid;
    uint32_t cpu;
    uint64_t time;
    uint64_t id;               // of the event
    uint64_t inode_generation; // of a mapping that has no build ID
    union {
        struct record_sample sample;
        struct mapped_file mapping; // PERF_RECORD_MMAP and PERF_RECORD_MMAP2
        const char *name;           // PERF_RECORD_COMM
        struct {
            pid_t parent_pid, parent_tid;
        };             // PERF_RECORD_FORK
        uint64_t lost; // PERF_RECORD_LOST and PERF_RECORD_LOST_SAMPLES
    };
};

uint32_t record_type(struct bytes bytes);

// The event of a record whose `sample_type` has PERF_SAMPLE_IDENTIFIER, which is what finds the
// attributes to decode it with.
uint64_t record_identifier(struct bytes bytes);

// False if it is damaged. Of other types, only what every record has is decoded.
bool record_decode(struct bytes bytes, const struct perf_event_attr *attributes,
                   struct record *record);

// The user registers that the sample has.
struct registers record_registers(const struct record_sample *sample);
// The part of the chain after the mark, such as PERF_CONTEXT_KERNEL.
struct bytes record_chain(const struct record_sample *sample, uint64_t context);

struct record_count {
    uint64_t id, value;
};

// The count of that index in a sample of PERF_SAMPLE_READ; false past the last.
bool record_count(const struct record_sample *sample, uint64_t read_format, size_t index,
                  struct record_count *count);
