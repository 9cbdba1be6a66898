// The rules about why the program was off the CPU.
#include "analyse/findings/rules.h"
#include "analyse/names.h"
#include "analyse/system/rates.h"

#define STARVED_SHARE 0.25
#define THROTTLED_PERCENT 10
#define LOCK_SHARE 0.2
#define GIL_SHARE 0.8 // of the waits for locks
#define IO_SHARE 0.3
#define SLEEPING_SHARE 0.5
#define NOTABLE_TRAFFIC ((double)MIB) // in all, and in a second

static void state_cause_of_starving(const struct inquiry *inquiry, struct finding *finding,
                                    double capacity)
{
    double throttled = inquiry_trend(inquiry, SERIES_CGROUP_THROTTLING)->mean;
    double busy = inquiry_trend(inquiry, SERIES_MACHINE_USER)->mean +
                  inquiry_trend(inquiry, SERIES_MACHINE_SYSTEM)->mean +
                  inquiry_trend(inquiry, SERIES_MACHINE_IRQ)->mean;
    if (throttled >= THROTTLED_PERCENT)
        STATE(finding, "; its cgroup's CPU quota ran out in {} of the periods",
              PERCENT("throttled", throttled));
    else if (busy)
        STATE(finding, "; others used {} of the machine's CPUs",
              SHARE("others", MAX(busy / 100 - inquiry->cpu / capacity, 0)));
}

double find_cpu_starved(const struct inquiry *inquiry, struct finding *finding)
{
    const struct budget *budget = &inquiry->budget;
    double capacity =
        budget->wall * (double)profile_get_integer(inquiry->profile, PROPERTY_CPUS, 1);
    // Threads that only queue behind one another could not have run anywhere else.
    double denied = MIN(budget->ready, capacity - inquiry->cpu);
    if (denied <= 0 || denied < STARVED_SHARE * (inquiry->whole + denied))
        return 0;
    STATE(finding, "it waited {} for a CPU, and ran for {}", TIME("ready", budget->ready),
          TIME("computing", inquiry->cpu));
    state_cause_of_starving(inquiry, finding, capacity);
    finding_suggest(finding, "sonde top");
    return denied / MAX(inquiry->whole, 1);
}

double find_lock_contention(const struct inquiry *inquiry, struct finding *finding)
{
    const unsigned locking = DOING_LOCK_WAITS | DOING(CPU_LOCKS);
    double share = inquiry_share(inquiry, locking);
    if (share < LOCK_SHARE)
        return 0;
    bool is_gil = inquiry_share(inquiry, DOING(WAIT_GIL)) >
                  GIL_SHARE * inquiry_share(inquiry, DOING_LOCK_WAITS);
    STATE(finding, "its threads computed for {} and lost {} to locks",
          TIME("computing", inquiry->cpu - budget_sum(&inquiry->budget, DOING(CPU_LOCKS))),
          TIME("locks", budget_sum(&inquiry->budget, locking)));
    // Where the interpreter asks for its lock says nothing of the program.
    if (is_gil)
        buffer_add_string(&finding->evidence,
                          ": Python's GIL lets only one run at a time, so use processes");
    else
        finding_blame(finding, inquiry, locking);
    finding_suggest_report(finding, inquiry, inquiry->budget.sees_waits ? "time" : "cpu",
                           "--function", "--bottom-up");
    // What the threads compute meanwhile is serialised by the same lock.
    return 2 * share;
}

static double storage_traffic(const struct inquiry *inquiry)
{
    return inquiry_trend(inquiry, SERIES_TARGET_READS)->sum +
           inquiry_trend(inquiry, SERIES_TARGET_WRITES)->sum;
}

// Waits that have no stack count as I/O in a program that keeps storage busy.
static unsigned io_waits(const struct inquiry *inquiry)
{
    bool is_storing = storage_traffic(inquiry) >= NOTABLE_TRAFFIC * MAX(inquiry->seconds, 1);
    return DOING(WAIT_DISK) | DOING(WAIT_TRANSFER) | (is_storing ? DOING(WAIT_UNKNOWN) : 0);
}

// True if that disk is slow. Which disk the program used is not known.
static bool state_busiest_disk(const struct inquiry *inquiry, struct finding *finding)
{
    const struct source *disk = inquiry->trends.sources.items;
    FOR_EACH (source, &inquiry->trends.sources)
        disk = source->disk_waiting > disk->disk_waiting ? source : disk;
    double requests = disk->of[SERIES_DISK_REQUESTS].sum;
    if (!(requests > 0))
        return false;
    double wait = disk->disk_waiting / requests;
    bool is_slow = wait > DISK_SLOW_WAIT * MILLISECOND;
    STATE(finding, is_slow ? "; {} is slow, at {} a request" : "; {} took {} a request",
          TEXT("disk", track_name(inquiry->profile, disk->track)), TIME("disk_wait", wait));
    return is_slow;
}

static void suggest_viewing_waits(const struct inquiry *inquiry, struct finding *finding)
{
    if (inquiry->budget.sees_waits)
        finding_suggest_report(finding, inquiry, "time", "--tree --focus", "--tree");
    else
        finding_suggest_rerun(finding, inquiry, "");
}

double find_io_bound(const struct inquiry *inquiry, struct finding *finding)
{
    unsigned waits = io_waits(inquiry);
    double share = inquiry_share(inquiry, waits), traffic = storage_traffic(inquiry);
    if (share < IO_SHARE)
        return 0;
    STATE(finding, inquiry->budget.sees_waits ? "in {} it waited {} for I/O" : "in {} it waited {}",
          TIME("wall", inquiry->budget.wall), TIME("waiting", budget_sum(&inquiry->budget, waits)));
    finding_blame(finding, inquiry, waits);
    bool uses_disk =
        traffic >= NOTABLE_TRAFFIC || inquiry_share(inquiry, DOING(WAIT_DISK)) >= share / 2;
    if (uses_disk && traffic > 0)
        STATE(finding, "; it moved {} to or from storage", BYTES("storage", traffic));
    if (uses_disk && state_busiest_disk(inquiry, finding))
        finding_suggest(finding, "sonde io -x 1 3");
    else
        suggest_viewing_waits(inquiry, finding);
    // The kernel's time then mostly belongs to the same calls.
    return share + inquiry_share(inquiry, DOING(CPU_KERNEL) | DOING(CPU_UNSAMPLED));
}

double find_sleeping(const struct inquiry *inquiry, struct finding *finding)
{
    static const char *const wordings[WAIT_CAUSES] = {
        [WAIT_UNKNOWN] = "in {} it was idle for {}",
        [WAIT_THREAD] = "in {} it waited {} for a signal from another thread, or a timeout",
        [WAIT_EVENTS] = "in {} it waited {} for events",
        [WAIT_TIMER] = "in {} it slept for {}",
        [WAIT_CHILD] = "in {} it waited {} for a process or thread to end",
    };
    unsigned waits = DOING_ANYTHING & ~DOING_WORK & ~io_waits(inquiry);
    double share = inquiry_share(inquiry, waits);
    if (share < SLEEPING_SHARE)
        return 0;
    enum wait_cause cause = WAIT_UNKNOWN;
    for (enum wait_cause other = 0; other < WAIT_CAUSES; other++)
        if (inquiry_share(inquiry, waits & DOING(other)) >= 0.9 * share)
            cause = other;
    STATE(finding, wordings[cause], TIME("wall", inquiry->budget.wall),
          TIME("idle", budget_sum(&inquiry->budget, waits)));
    finding_blame(finding, inquiry, waits);
    if (!inquiry->budget.sees_waits)
        buffer_add_string(&finding->evidence, "; this recording does not say where");
    suggest_viewing_waits(inquiry, finding);
    return share / 2; // many programs are meant to be idle
}
