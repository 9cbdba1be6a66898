// The rules about GPUs.
#include "analyse/findings/rules.h"
#include "analyse/names.h"
#include "analyse/system/gpu_figures.h"

#define FED_PERCENT 80
#define PREPARING_SHARE 0.5
#define SHORTEST_SECONDS 1
#define THROTTLED_PERCENT 10
#define FULL_PERCENT 95

// Where the driver does not say which GPUs hold the program's memory, any that worked may.
static bool is_in_use(const struct inquiry *inquiry, const struct source *gpu)
{
    FOR_EACH (source, &inquiry->trends.sources)
        if (source->of[SERIES_TARGET_GPU_MEMORY].exists)
            return gpu->of[SERIES_TARGET_GPU_MEMORY].exists;
    return gpu->of[SERIES_GPU_BUSY].peak > 0;
}

// Of the GPUs in use, the one with the highest score above 0, or NULL.
static const struct source *find_worst(const struct inquiry *inquiry,
                                       double (*score)(const struct source *gpu))
{
    const struct source *worst = NULL;
    FOR_EACH (gpu, &inquiry->trends.sources)
        if (score(gpu) > (worst ? score(worst) : 0) && is_in_use(inquiry, gpu))
            worst = gpu;
    return worst;
}

static void name_gpu(struct finding *finding, const struct inquiry *inquiry,
                     const struct source *gpu)
{
    STATE(finding, "{}", TEXT("gpu", track_name(inquiry->profile, gpu->track)));
}

static double idleness(const struct source *gpu)
{
    const struct trend *busy = &gpu->of[SERIES_GPU_BUSY];
    return busy->peak > 0 && busy->mean < FED_PERCENT ? 1 - busy->mean / 100 : 0;
}

double find_gpu_starved(const struct inquiry *inquiry, struct finding *finding)
{
    const unsigned reading = DOING(WAIT_DISK) | DOING(WAIT_TRANSFER);
    const struct source *gpu = find_worst(inquiry, idleness);
    double read = budget_sum(&inquiry->budget, reading);
    if (!gpu || inquiry->seconds < SHORTEST_SECONDS ||
        inquiry_share(inquiry, DOING_CPU | reading) < PREPARING_SHARE)
        return 0;
    bool is_reading = read > inquiry->cpu;
    name_gpu(finding, inquiry, gpu);
    STATE(finding,
          is_reading ? " was {} busy, while the program waited {} for I/O"
                     : " was {} busy, while the CPU computed for {}",
          PERCENT("busy", gpu->of[SERIES_GPU_BUSY].mean),
          TIME(is_reading ? "waiting" : "computing", MAX(read, inquiry->cpu)));
    finding_blame(finding, inquiry, is_reading ? reading : DOING_CPU);
    finding_suggest_report(finding, inquiry, is_reading ? "time" : "cpu", "--function", "--tree");
    return 1 + idleness(gpu); // it says why `cpu-bound` or `io-bound` matters
}

static double throttling(const struct source *gpu)
{
    double percent = gpu->of[SERIES_GPU_THROTTLING].mean;
    bool is_hot = gpu->of[SERIES_GPU_TEMPERATURE].peak > GPU_HOT;
    return is_hot || percent >= THROTTLED_PERCENT ? 1 + percent / 100 : 0;
}

double find_gpu_throttled(const struct inquiry *inquiry, struct finding *finding)
{
    const struct source *gpu = find_worst(inquiry, throttling);
    if (!gpu)
        return 0;
    const struct trend *held = &gpu->of[SERIES_GPU_THROTTLING];
    const struct trend *temperature = &gpu->of[SERIES_GPU_TEMPERATURE];
    name_gpu(finding, inquiry, gpu);
    if (held->exists)
        STATE(finding, " was slowed by heat or power for {} of the time",
              PERCENT("throttled", held->mean));
    if (temperature->exists)
        STATE(finding, held->exists ? ", and reached {} °C" : " reached {} °C",
              COUNT("temperature", temperature->peak));
    finding_suggest(finding, "sonde gpu");
    return throttling(gpu);
}

static double fullness(const struct source *gpu)
{
    double peak = gpu->of[SERIES_GPU_MEMORY].peak;
    return peak >= FULL_PERCENT ? peak / 100 : 0;
}

double find_gpu_memory_full(const struct inquiry *inquiry, struct finding *finding)
{
    const struct source *gpu = find_worst(inquiry, fullness);
    if (!gpu)
        return 0;
    name_gpu(finding, inquiry, gpu);
    STATE(finding, " had {} of its memory in use", SHARE("memory_used", fullness(gpu)));
    const struct trend *own = &gpu->of[SERIES_TARGET_GPU_MEMORY];
    if (own->exists)
        STATE(finding, "; the program held up to {}", BYTES("held", own->peak));
    finding_suggest(finding, "sonde gpu");
    return 1;
}
