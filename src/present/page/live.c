#include "present/page/live.h"

#include "base/clock.h"
#include "profile/reader.h"

#define LATEST (5 * SECOND)

struct error *live_state_load(struct live_state *state, int fd, const char *name)
{
    CLEANUP(file_contents_deinit) struct file_contents contents = {0};
    lseek(fd, 0, SEEK_SET);
    TRY(file_load_fd(fd, name, &contents));
    OWNED(profile) *profile = profile_create();
    TRY(error_wrap(reader_load(profile, &contents), "%s", name));
    live_state_deinit(state);
    state->selection = (struct selection){profile_default_metric(profile)};
    state->source = (struct page_source){TAKE(profile), name, &state->selection};
    return NULL;
}

void live_state_deinit(struct live_state *state)
{
    profile_destroy(TAKE(state->source.profile));
}

void live_state_keep_latest(struct live_state *state)
{
    struct time_range range = profile_time_range(state->source.profile);
    state->selection.from = MAX(range.end - MIN(range.end, LATEST), range.start);
}
