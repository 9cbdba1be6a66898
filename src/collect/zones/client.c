#include "collect/zones/client.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void *map_part(int fd, uint64_t offset, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

// The seal keeps the program from cutting the memory short under sonde's feet.
static bool open_memory(struct zone_client *client, int fd)
{
    // Locks belong to an opening of the file, which must not be the program's.
    AUTO_FREE char *path = file_name_of_descriptor(fd);
    client->fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    int seals = fcntl(client->fd, F_GET_SEALS);
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(client->fd, &status) != 0 ||
        status.st_size < (off_t)ZONES_PAGE_SIZE)
        return false;
    client->inode = status.st_ino;
    client->ring_capacity =
        MIN((status.st_size - ZONES_PAGE_SIZE) / sizeof(struct zone_ring), ZONES_MAX_RINGS);
    client->page = map_part(client->fd, 0, ZONES_PAGE_SIZE);
    return client->page && client->page->magic == ZONES_MAGIC;
}

static void add_lanes(struct zone_client *client)
{
    uint32_t count = client->page->ring_count;
    while (client->lanes.count < MIN(count, client->ring_capacity)) {
        struct zone_ring *ring =
            map_part(client->fd, zones_ring_offset(client->lanes.count), sizeof *ring);
        if (!ring)
            return;
        struct lane *lane = NEW(struct lane);
        lane->owner = &client->owner;
        lane->ring = ring;
        vector_push(&client->lanes, lane);
    }
}

// What a process that was not invited has in its rings is an earlier recorder's.
static void begin_session(struct zone_client *client, const struct zones_invitation *invitation)
{
    struct zones_page *page = client->page;
    if (page->is_adopted || page->invitation.secret != invitation->secret) {
        page->is_recording = false;
        page->pauses_itself = false;
        add_lanes(client);
        FOR_EACH (lane, &client->lanes)
            lane_skip(*lane);
        client->ringless_events = page->ringless_events;
        page->invitation = *invitation;
        page->session++;
    }
    page->is_adopted = true;
    client->owner.session = page->session;
    client->owner.has_own_tids = page->pid != client->owner.pid;
}

struct zone_client *zone_client_create(struct zone_sink *sink, pid_t pid, int fd,
                                       const struct zones_invitation *invitation)
{
    OWNED(zone_client) *client = NEW(struct zone_client);
    client->owner = (struct lane_owner){pid, .commons.sink = sink};
    if (!open_memory(client, fd))
        return NULL;
    struct flock lock = zones_lock(ZONES_LOCK_RECORDER);
    if (fcntl(client->fd, F_OFD_SETLK, &lock) != 0) {
        profile_add_note(sink->profile, "another sonde is taking the zones of the program",
                         "end that one first");
        return NULL;
    }
    begin_session(client, invitation);
    return TAKE(client);
}

void zone_client_destroy(struct zone_client *client)
{
    if (!client)
        return;
    if (client->owner.session)
        zones_end_session(client->page);
    FOR_EACH (lane, &client->lanes) {
        munmap((*lane)->ring, sizeof(struct zone_ring));
        lane_deinit(*lane);
        free(*lane);
    }
    vector_deinit(&client->lanes);
    commons_deinit(&client->owner.commons);
    if (client->page)
        munmap(client->page, ZONES_PAGE_SIZE);
    close_at(&client->fd);
    free(client);
}

void zone_client_set_paused(struct zone_client *client, bool is_paused)
{
    // Writing would take the cache line from every thread that marks a zone.
    if (client->page->is_recording == is_paused)
        zones_set_paused(client->page, is_paused);
}

void zone_client_look(struct zone_client *client, uint64_t now, cpu_set_t *busy)
{
    struct flock lock = zones_lock(ZONES_LOCK_PROGRAM);
    client->has_ended = fcntl(client->fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK;
    if (!client->has_ended)
        client->last_alive = now;
    add_lanes(client);
    FOR_EACH (lane, &client->lanes)
        lane_look(*lane, now, busy);
}

uint64_t zone_client_drain(struct zone_client *client, uint64_t horizon)
{
    uint64_t most = 0;
    FOR_EACH (lane, &client->lanes) {
        uint64_t count = lane_drain(*lane);
        most = MAX(most, count);
    }
    commons_settle(&client->owner.commons, horizon);
    zone_sink_count(client->owner.commons.sink, MISHAP_NO_RING, client->page->ringless_events,
                    &client->ringless_events);
    return most;
}

void zone_client_flush(struct zone_client *client)
{
    FOR_EACH (lane, &client->lanes)
        lane_flush(*lane);
}

void zone_client_finish(struct zone_client *client)
{
    uint64_t end = client->last_alive;
    FOR_EACH (lane, &client->lanes)
        end = MAX(end, (*lane)->nest.time);
    FOR_EACH (lane, &client->lanes)
        lane_leave(*lane, end);
    commons_finish(&client->owner.commons, end);
}
