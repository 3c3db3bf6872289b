// `tide explain`: a profiler. It times some frames as they really run, and then runs more with each line timed.
#include "cli.h"

#include <inttypes.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_FRAMES = 60, PROFILED_FRAMES = 30, MOST_LINES = 4, WHOLE = 1000 };

// The lines of a system that takes less of the frame are not shown, nor is a line that takes less of its system.
static const double LEAST_SHARE = 0.05;

// A system as the timed frames left it.
typedef struct entry {
    tide_system system;
    const char *tier;
    tide_system_total total;
} entry;

static void print_indented(const char *text) {
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        printf("        %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}

// Prints what the Lua code returns when it is given the text and the number.
static void print_result(lua_State *L, const char *code, const char *text, int number, bool indented) {
    int top = lua_gettop(L);
    if (luaL_loadstring(L, code) == LUA_OK) {
        lua_pushstring(L, text);
        lua_pushinteger(L, number);
        const char *result = lua_pcall(L, 2, 1, 0) == LUA_OK ? lua_tostring(L, -1) : NULL;
        if (indented) print_indented(result);
        if (!indented && result) printf(": %s", result);
    }
    lua_settop(L, top);
}

static void print_lines(lua_State *L, const tide_script_info *script) {
    static const char text_of_line[] = "local path, wanted = ... local file <close> = io.open(path) "
                                       "for _ = 2, wanted do file:read() end return file:read():match '%S.*%S'";
    for (size_t i = 0; i < script->line_count && i < MOST_LINES && script->lines[i].share >= LEAST_SHARE; i++) {
        const tide_line_cost *line = &script->lines[i];
        printf("       %3.0f%% %s:%d", 100 * line->share, line->source, line->line);
        print_result(L, text_of_line, line->source, line->line, false);
        puts("");
    }
}

// Each share is rounded so that those printed so far add up to their true sum, and so all of them to a whole.
typedef struct shares {
    double whole, sum;
    int printed; // in thousandths
    uint64_t frames;
} shares;

static void print_share(shares *s, double seconds) {
    s->sum += seconds;
    int share = (s->whole > 0 ? (int)(WHOLE * s->sum / s->whole + 0.5) : 0) - s->printed;
    s->printed += share;
    printf("%3d.%d%% %8.3f ms  ", share / 10, share % 10, s->frames ? seconds * 1e3 / (double)s->frames : 0);
}

static void print_system(const tc_game *game, const tc_options *options, const entry *timed, shares *s) {
    lua_State *L = tide_lua_state(game->lua);
    tide_system_info info = {.name = "(removed)"};
    tide_system_get(game->world, timed->system, &info);
    print_share(s, timed->total.seconds);
    printf("%s: %s", info.name, timed->total.runs ? timed->tier : "never ran; try more --frames, or --load");
    double mean = timed->total.runs ? (double)timed->total.entities / (double)timed->total.runs : 0;
    if (mean > 0) printf(", %.*f entities a run", mean < 10 ? 2 : 0, mean);
    puts("");
    if (timed->total.seconds >= LEAST_SHARE * s->whole) print_lines(L, &info.script);
    print_indented(info.script.reason);
    if (options->listing)
        print_result(L, "return require('ecs').world():find_system((...)):listing()", info.name, 0, true);
}

static int by_cost(const void *a, const void *b) {
    const entry *left = a, *right = b;
    if (left->total.seconds != right->total.seconds) return left->total.seconds < right->total.seconds ? 1 : -1;
    return left->system < right->system ? -1 : 1;
}

static void run_frames(tc_game *game, const tc_options *options, int64_t frames, tc_stats *stats) {
    for (int64_t frame = 0; frame < frames; frame++) {
        double began = td_seconds();
        tide_status status = tide_step(game->world, 1 / options->fps);
        tc_stats_add_frame(stats, td_seconds() - began);
        tc_game_check(game, status);
    }
}

static void print_portability(tc_game *game) {
    tide_bytes uses = {0};
    if (tc_game_check(game, tide_lua_portability(game->lua, &uses)) && uses.length) {
        puts("Results, and so hashes, may differ between machines:");
        print_indented(uses.data);
    }
    tide_bytes_free(&uses);
}

static bool explain(tc_game *game, const tc_options *options) {
    tc_stats stats = {0}, profiled = {0};
    tide_bytes list = {0};
    int64_t frames = options->frames < 0 ? DEFAULT_FRAMES : options->frames;
    bool listed = true;
    run_frames(game, options, frames, &stats);
    tide_system_info info;
    for (tide_system system = 0; (system = tide_system_next(game->world, system));)
        if (tide_system_get(game->world, system, &info))
            listed &= tide_bytes_append(&list, &(entry){system, tc_system_kind(&info), info.total}, sizeof(entry));
    tide_profile(game->world, true);
    run_frames(game, options, frames < PROFILED_FRAMES ? frames : PROFILED_FRAMES, &profiled);

    entry *entries = (entry *)(void *)list.data;
    size_t count = list.length / sizeof *entries;
    shares s = {stats.seconds, 0, 0, stats.frames};
    printf("%s, over %" PRId64 " frames of %.3f ms:\n", options->file, frames,
           frames ? stats.seconds * 1e3 / (double)frames : 0);
    if (count) qsort(entries, count, sizeof *entries, by_cost);
    for (size_t i = 0; i < count; i++) print_system(game, options, &entries[i], &s);
    if (count) print_share(&s, s.whole > s.sum ? s.whole - s.sum : 0);
    puts(count ? "between systems" : "it declares no systems in ecs.world()");
    print_portability(game);
    tide_bytes_free(&list);
    return listed && game->errors == 0;
}

int tc_explain(const tc_options *options) {
    tc_game game;
    bool ok = tc_game_open(&game, options, TC_DISCARD) && explain(&game, options);
    tc_game_close(&game);
    return ok ? tc_output("", 0) : TC_FAILED;
}
