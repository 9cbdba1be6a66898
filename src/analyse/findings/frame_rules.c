// The rule about frames.
#include "analyse/findings/rules.h"
#include "analyse/names.h"

#define FEWEST_FRAMES 10
// Nobody sees a shorter hitch, and any interrupt can cause one.
#define SHORTEST_EXCESS (2.0 * MILLISECOND)
#define LEAST_FACTOR 1.9

static double excess_of(const struct frame_set *set)
{
    double excess = (double)(set->longest - set->median);
    return set->slowest.count && set->frames.count >= FEWEST_FRAMES && excess >= SHORTEST_EXCESS &&
                   (double)set->longest >= LEAST_FACTOR * (double)set->median
               ? excess
               : 0;
}

static void state_causes(struct finding *finding, const struct profile *profile,
                         const struct slow_frame *slow)
{
    FOR_EACH (zone, &slow->zones) {
        if (!zone->zone)
            continue;
        STATE(finding, "; the zone {} took {} against {}",
              TEXT("zone", profile_text(profile, zone->zone)),
              TIME("zone_time", (double)zone->time), TIME("zone_typical", (double)zone->typical));
        if (zone->thread != slow->frame.thread)
            STATE(finding, " on the thread {}", TEXT("thread", track_name(profile, zone->thread)));
        break;
    }
    if (!slow->functions.count)
        return;
    const struct frame_growth *top = &slow->functions.items[0];
    finding->function = top->function;
    STATE(finding, "; samples show {} more in {}",
          TIME("function_growth", (double)(top->time - top->typical)),
          {"function", EXHIBIT_FUNCTION});
}

double find_slow_frames(const struct inquiry *inquiry, struct finding *finding)
{
    const struct frame_set *worst = NULL;
    FOR_EACH (set, &inquiry->frame_sets)
        if (excess_of(set) > (worst ? excess_of(worst) : 0))
            worst = set;
    if (!worst)
        return 0;
    const struct slow_frame *slow = &worst->slowest.items[0];
    STATE(finding, "{} of {} frames", COUNT("slow", (double)worst->slow_count),
          COUNT("frames", (double)worst->frames.count));
    if (worst != inquiry->frame_sets.items)
        STATE(finding, " in the set {}", TEXT("set", track_name(inquiry->profile, worst->track)));
    STATE(finding, " ran slow; frame {} took {} against a median of {}",
          COUNT("frame", slow->frame.number), TIME("longest", (double)worst->longest),
          TIME("median", (double)worst->median));
    state_causes(finding, inquiry->profile, slow);
    finding_suggest(finding, "sonde report --frames");
    finding_suggest(finding, inquiry->study->selection->input ?: "");
    return 3; // whoever marks frames is looking for this
}
