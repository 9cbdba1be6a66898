// The rules about what the CPU time went to.
#include "analyse/findings/rules.h"
#include "analyse/names.h"

#define CPU_BOUND_SHARE 0.5
#define KERNEL_SHARE 0.3
#define INTERRUPT_SHARE 0.15
#define ALLOCATOR_SHARE 0.2
#define SINGLE_THREAD_SHARE 0.9
#define SINGLE_THREAD_TIME (1.0 * SECOND)

static const char *cpu_metric(const struct inquiry *inquiry)
{
    return metric_name(inquiry->profile, inquiry->budget.cpu);
}

static double share_of_cpu(const struct inquiry *inquiry, unsigned activities)
{
    return budget_sum(&inquiry->budget, activities) / inquiry->cpu;
}

static bool has_lines(const struct profile *profile, function_id function)
{
    FOR_EACH (site, &profile->sites)
        if (site->function == function && site->line)
            return true;
    return false;
}

double find_cpu_bound(const struct inquiry *inquiry, struct finding *finding)
{
    const unsigned in_user_space = DOING(CPU_OWN) | DOING(CPU_ALLOCATOR);
    if (inquiry_share(inquiry, in_user_space) < CPU_BOUND_SHARE)
        return 0;
    STATE(finding, "in {} it computed for {} in user space", TIME("wall", inquiry->budget.wall),
          TIME("computing", budget_sum(&inquiry->budget, in_user_space)));
    finding_blame(finding, inquiry, in_user_space);
    finding_suggest_report(
        finding, inquiry, "cpu",
        has_lines(inquiry->profile, finding->function) ? "--source" : "--function", "--tree");
    return inquiry_share(inquiry, DOING(CPU_OWN));
}

static double find_hidden_kernel_time(const struct inquiry *inquiry, struct finding *finding)
{
    const unsigned hidden = DOING(CPU_UNSAMPLED) | DOING(CPU_KERNEL);
    double share = inquiry_share(inquiry, hidden);
    if (share < KERNEL_SHARE)
        return 0;
    STATE(finding,
          "{} of the CPU time is in the kernel, which this user may not sample, or in very short "
          "processes",
          SHARE("kernel", share_of_cpu(inquiry, hidden)));
    finding_suggest(finding, "sonde doctor");
    return share;
}

double find_kernel_heavy(const struct inquiry *inquiry, struct finding *finding)
{
    if (strstr(profile_get_text(inquiry->profile, PROPERTY_METHOD), METHOD_USER_SPACE_ONLY))
        return find_hidden_kernel_time(inquiry, finding);
    double share = inquiry_share(inquiry, DOING(CPU_KERNEL));
    if (share < KERNEL_SHARE)
        return 0;
    STATE(finding,
          inquiry->budget.sees_kernel ? "{} of the CPU time is in the kernel"
                                      : "{} of the CPU time is in system calls",
          SHARE("kernel", share_of_cpu(inquiry, DOING(CPU_KERNEL))));
    finding_blame(finding, inquiry, DOING(CPU_KERNEL));
    finding_suggest_report(finding, inquiry, cpu_metric(inquiry), "--tree --focus", "--tree");
    return share;
}

// Without kernel frames there is only the machine's figure, which any program may have caused.
static double find_machine_interrupts(const struct inquiry *inquiry, struct finding *finding)
{
    double percent = inquiry_trend(inquiry, SERIES_MACHINE_IRQ)->mean;
    if (percent < 100 * INTERRUPT_SHARE || inquiry_share(inquiry, DOING_CPU) < CPU_BOUND_SHARE)
        return 0;
    STATE(finding, "interrupts took {} of all of the machine's CPUs",
          PERCENT("machine_interrupts", percent));
    finding_suggest(finding, "sonde top");
    return percent / 100;
}

double find_interrupt_heavy(const struct inquiry *inquiry, struct finding *finding)
{
    if (inquiry_share(inquiry, DOING(CPU_INTERRUPTS)) < INTERRUPT_SHARE)
        return find_machine_interrupts(inquiry, finding);
    // The function that was interrupted need not be the cause.
    STATE(finding, "{} of the CPU time is in interrupt handlers, such as those of the network",
          SHARE("interrupts", share_of_cpu(inquiry, DOING(CPU_INTERRUPTS))));
    finding_suggest_report(finding, inquiry, cpu_metric(inquiry), NULL, "--tree");
    // It says more than `kernel-heavy`, which mostly comes with it.
    return inquiry_share(inquiry, DOING(CPU_INTERRUPTS) | DOING(CPU_KERNEL));
}

double find_allocation_heavy(const struct inquiry *inquiry, struct finding *finding)
{
    double share = inquiry_share(inquiry, DOING(CPU_ALLOCATOR));
    if (share < ALLOCATOR_SHARE)
        return 0;
    STATE(finding, "{} of the CPU time goes to allocating and freeing memory",
          SHARE("allocator", share_of_cpu(inquiry, DOING(CPU_ALLOCATOR))));
    finding_blame(finding, inquiry, DOING(CPU_ALLOCATOR));
    if (!finding_suggest_heap(finding, inquiry))
        finding_suggest_report(finding, inquiry, cpu_metric(inquiry), "--function", "--bottom-up");
    return share;
}

static size_t count_threads_beside(const struct profile *profile, track_id thread)
{
    track_id process = profile->tracks.items[thread].parent;
    size_t count = 0;
    FOR_EACH (track, &profile->tracks)
        count += track->kind == TRACK_THREAD && track->parent == process &&
                 track->number != profile->tracks.items[thread].number;
    return count;
}

double find_single_threaded(const struct inquiry *inquiry, struct finding *finding)
{
    const struct profile *profile = inquiry->profile;
    const unsigned sampled = DOING_CPU & ~DOING(CPU_UNSAMPLED);
    int64_t cpus = profile_get_integer(profile, PROPERTY_CPUS, 1);
    struct culprit top = budget_top_thread(&inquiry->budget, profile, sampled);
    double share = inquiry_share(inquiry, sampled) * top.share;
    if (cpus < 2 || inquiry->cpu < SINGLE_THREAD_TIME || share < SINGLE_THREAD_SHARE)
        return 0;
    size_t others = count_threads_beside(profile, top.id);
    if (!others) {
        STATE(finding, "its one thread can use only one of the {} CPUs",
              COUNT("cpus", (double)cpus));
        finding_suggest_report(finding, inquiry, "cpu", NULL, "--tree");
        return share / 10; // it may never have been meant to use more
    }
    STATE(finding, "with {} CPUs and {} threads, the thread {} did {} of the computing",
          COUNT("cpus", (double)cpus), COUNT("threads", (double)others + 1),
          TEXT("thread", track_name(profile, top.id)), SHARE("thread_share", top.share));
    finding_blame(finding, inquiry, sampled);
    finding_suggest_report(finding, inquiry, inquiry->budget.sees_waits ? "time" : "cpu", NULL,
                           "--tree --sort thread");
    return inquiry_share(inquiry, sampled);
}
