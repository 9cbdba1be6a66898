#include "timers/sampling.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "preload/maps.h"
#include "system_call.h"
#include "timers/outbox.h"
#include "timers/tick.h"

#define NAME_INTERVAL 64 // samples
// Copying a byte takes about a fortieth of this many nanoseconds.
#define CPU_TIME_PER_BYTE 8
#define ALWAYS_COPIED_SIZE (512 * KIB)

static __thread struct {
    int pid, tid; // 0 while the thread is not sampled
    int timer;
    struct stack_range stack;
    uint64_t counted_until; // on its CPU clock
    uint64_t deep_time;     // of samples that were too deep to copy each time
    unsigned samples;
} self;

static uint64_t take_cpu_time(void)
{
    struct timespec now = {0};
    system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t before = self.counted_until;
    self.counted_until = now.tv_sec * SECOND + now.tv_nsec;
    return self.counted_until - before;
}

// Very deep stacks are copied less often, and then stand for those in between. 0 to skip this one.
static uint64_t weigh(size_t size)
{
    uint64_t cpu_time = take_cpu_time();
    if (LIKELY(size <= ALWAYS_COPIED_SIZE))
        return cpu_time;
    cpu_time += self.deep_time;
    self.deep_time = cpu_time < MIN(size, LARGE_SLOT_SIZE) * CPU_TIME_PER_BYTE ? cpu_time : 0;
    return cpu_time - self.deep_time;
}

static bool send_maps(struct maps_reader *reader, void *unused)
{
    struct slot slot = outbox_claim(0);
    if (!slot.message)
        return false;
    struct message header = {.kind = MESSAGE_MAPS, .pid = self.pid, .tid = self.tid};
    header.body_size = (uint32_t)maps_read_lines(reader, slot.message->body, slot.capacity);
    outbox_send(slot, &header);
    return true;
}

static void send_sample(struct mailbox *mailbox, const ucontext_t *context)
{
    struct stack_plan plan = stack_copy_plan(context, self.stack);
    struct message header = {.kind = MESSAGE_SAMPLE, .pid = self.pid, .tid = self.tid};
    header.cpu_time = weigh(stack_plan_size(&plan));
    if (!header.cpu_time)
        return;
    maps_send_if_changed(send_maps, NULL);
    struct slot slot = outbox_claim(stack_plan_size(&plan));
    if (!slot.message) {
        mailbox->lost_samples++;
        return;
    }
    if (self.samples++ % NAME_INTERVAL == 0)
        system_call(SYS_prctl, PR_GET_NAME, header.name);
    header.body_size = (uint32_t)stack_copy(
        &plan, context, self.tid, (struct sample_body *)slot.message->body, slot.capacity);
    outbox_send(slot, &header);
}

static void on_tick(const ucontext_t *context)
{
    struct mailbox *mailbox = outbox();
    if (mailbox && self.tid)
        send_sample(mailbox, context);
    else
        sampling_stop();
}

void sampling_start(enum message_kind kind, struct stack_range stack)
{
    const struct mailbox *mailbox = outbox();
    self = (__typeof__(self)){.stack = stack};
    if (!mailbox)
        return;
    if (kind == MESSAGE_PROCESS)
        maps_mark_changed();
    outbox_tell(kind, 0);
    self.pid = (int)system_call(SYS_getpid);
    self.tid = (int)system_call(SYS_gettid);
    take_cpu_time();
    tick_handle(on_tick);
    self.timer = tick_start(self.tid, mailbox->period);
}

void sampling_restart(void)
{
    sampling_start(MESSAGE_PROCESS, self.stack);
}

void sampling_stop(void)
{
    // The child of a bare clone() has a copy of this state, but the timer is not its own.
    if (segment_is_withdrawn() || self.tid != system_call(SYS_gettid))
        return;
    self.tid = 0;
    tick_stop(self.timer);
    outbox_tell(MESSAGE_END, take_cpu_time());
}
