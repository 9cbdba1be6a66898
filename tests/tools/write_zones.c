// write_zones FILE COUNT: zones as a game has them, with a clock that tells every nanosecond apart.
// There are 200 sites, three levels deep, of lengths from 0.2 to 100 us that vary by half.
#include "base/text.h"
#include "profile/nest.h"
#include "profile/writer.h"

#define SITES 200

struct game {
    struct nest nest;
    uint64_t time;
    unsigned seed;
    long count;
    string_id names[SITES];
    attribute_id sources[SITES];
};

static void pass(struct game *game, uint64_t usual)
{
    game->time += usual + rand_r(&game->seed) % (usual / 2);
}

static void begin(struct game *game, size_t site)
{
    pass(game, 60);
    nest_begin(&game->nest, game->time, game->names[site], game->sources[site], 0);
    game->count++;
}

static void end(struct game *game, uint64_t after)
{
    pass(game, after);
    nest_end(&game->nest, game->time);
}

static void play_frame(struct game *game)
{
    begin(game, 0);
    for (size_t system = 1; system + 4 <= SITES; system += 4) {
        begin(game, system);
        for (int i = rand_r(&game->seed) % 16; i >= 0; i--) {
            size_t site = system + 1 + rand_r(&game->seed) % 3;
            begin(game, site);
            end(game, 200 << site % 10);
        }
        end(game, 60);
    }
    end(game, 8000000);
}

static struct error *write_game(const char *path, long count)
{
    OWNED(profile) *profile = profile_create();
    OWNED(writer) *writer = NULL;
    TRY(writer_create(path, profile, &writer));
    struct game game = {{profile, profile_add_track(profile, (struct track){0, TRACK_THREAD, 1})}};
    for (size_t site = 0; site < SITES; site++) {
        AUTO_FREE char *name = string_format("zone %zu", site);
        AUTO_FREE char *source = string_format("game.c:%zu", site);
        game.names[site] = profile_string(profile, name);
        game.sources[site] = profile_label(profile, 0, SPAN_SOURCE, source);
    }
    while (game.count < count)
        play_frame(&game);
    nest_flush(&game.nest);
    nest_deinit(&game.nest);
    return writer_finish(writer);
}

int main(int count, char **arguments)
{
    OWNED(error) *error = count == 3 ? write_game(arguments[1], strtol(arguments[2], NULL, 10))
                                     : error_create("usage: write_zones FILE COUNT");
    if (error)
        say("%s", error->message);
    return error != NULL;
}
