// `tide run`: the frame loop.
#include "cli.h"

#include "base/disk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#ifdef TIDE_INSPECTOR
#include <tide/inspector.h>
#endif

// A run that falls further behind the clock than this gives up that time, and does not race to win it back.
static const double longest_lag = 0.25;
// The time between two polls of the inspector while it has paused the world, whatever --fps is.
static const double paused_seconds = 1.0 / 60;

static bool open_inspector(tc_game *game, const tc_options *options) {
    if (!options->inspect) return true;
#ifdef TIDE_INSPECTOR
    tide_inspector_desc desc = {.port = (uint16_t)options->port, .paused = options->paused};
    game->inspector = tide_inspector_new(game->world, &desc);
    return game->inspector || tc_game_check(game, TIDE_FAILED);
#else
    (void)game;
    fputs("tide: this build has no inspector, which needs libmicrohttpd\n", stderr);
    return false;
#endif
}

// Checks that a temporary file can be made beside the save, so that a bad path is found before an hour's play.
static bool can_save(const char *path) {
    char probe[FILENAME_MAX];
    if (!path || snprintf(probe, sizeof probe, "%s.probe", path) >= (int)sizeof probe) return true;
    FILE *existing = fopen(probe, "rb"), *file = existing ? existing : fopen(probe, "wb");
    if (file) {
        fclose(file);
        if (!existing) remove(probe);
        return true;
    }
    fprintf(stderr, "tide: cannot write '%s': %s\n", path, strerror(errno));
    return false;
}

// Refuses to replace a scene or a prefab, which starts with a brace, a comment or a byte order mark.
static bool spares_scenes(const char *path) {
    FILE *file = path && td_file_look(path, NULL) == TD_FILE_REGULAR ? td_file_open(path) : NULL;
    if (!file) return true;
    char first = 0;
    bool is_scene = fscanf(file, " %c", &first) == 1 && first && strchr("{/\xEF\xFE\xFF", first);
    fclose(file);
    if (!is_scene) return true;
    fprintf(stderr, "tide: --save would replace '%s' with a binary save; give it a name like game.save\n", path);
    return false;
}

static bool is_paused(const tc_game *game) {
#ifdef TIDE_INSPECTOR
    return !tide_inspector_poll(game->inspector);
#else
    (void)game;
    return false;
#endif
}

// Sleeps until `due`, and returns the time that the next frame counts from.
static double wait_until(double due) {
    fflush(stdout);
    double now = td_seconds();
    if (!tc_interrupted()) tc_sleep(due - now);
    return now - due > longest_lag ? now : due;
}

static void play(tc_game *game, const tc_options *options, tc_stats *stats) {
    double dt = 1 / options->fps, due = td_seconds();
    for (int64_t frames = 0; frames != options->frames && !tc_interrupted();) {
        if (options->watch) tide_lua_reload(game->lua);
        bool paused = is_paused(game);
        if (!paused) {
            double started = td_seconds();
            tc_game_check(game, tide_step(game->world, dt));
            if (options->stats) tc_stats_add_frame(stats, td_seconds() - started);
            frames++;
        }
        if (game->errors > 0 && !options->watch && !options->inspect) return;
        if (paused || options->frames < 0) due = wait_until(due + (paused ? paused_seconds : dt));
    }
}

int tc_run(const tc_options *options) {
    if (!spares_scenes(options->save) || !can_save(options->save)) return TC_FAILED;
    tc_game game;
    bool ok = tc_game_open(&game, options, TC_TO_STDOUT) && open_inspector(&game, options);
    if (ok) {
        tc_stats stats = {0};
        // Half a frame is not worth saving, so with --save the frame may take as long as it needs.
        tc_catch_interrupts(options->save ? NULL : tide_lua_state(game.lua));
        if (options->frames < 0 && !tide_system_next(game.world, 0)) {
            tide_warn(game.world, "%s declares no systems in ecs.world(), which is the world that runs", options->file);
        }
        play(&game, options, &stats);
        tc_catch_interrupts(NULL);
        bool outlives_errors = options->watch || options->inspect;
        ok = game.errors == 0 || (tc_interrupted() && (outlives_errors || !options->save));
        if (options->stats) tc_stats_print(&stats, game.world);

        // A run that an error cut short leaves the old save alone.
        bool finished = ok || outlives_errors;
        if (options->save && finished) ok = tc_game_check(&game, tide_save(game.world, options->save)) && ok;
    }
    tc_game_close(&game);
    return ok ? tc_output("", 0) : TC_FAILED;
}
