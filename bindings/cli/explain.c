// `tide explain`: runs some frames, then says of each system how it ran and what would make it faster.
#include "cli.h"

#include <inttypes.h>
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_FRAMES = 60 };

static void print_indented(const char *text) {
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        printf("    %.*s\n", length, text);
        text += length + (text[length] == '\n');
    }
}

static void print_listing(lua_State *L, const char *name) {
    if (luaL_loadstring(L, "return require('ecs').world():find_system(...):listing()") == LUA_OK) {
        lua_pushstring(L, name);
        lua_pcall(L, 1, 1, 0);
    }
    print_indented(lua_tostring(L, -1));
    lua_pop(L, 1);
}

static void print_verdict(const tide_system_info *info, tc_system_stats totals) {
    printf("%s: ", info->name);
    if (totals.runs == 0) {
        puts("never ran; try more --frames, or --load");
    } else if (totals.entities == 0 && !info->script.compiled && !info->script.reason) {
        puts("has no `each`, or no entity matched, so there was nothing to compile");
    } else if (totals.entities == 0) {
        printf("%s, but visited no entities\n", tc_system_kind(info));
    } else {
        double mean = (double)totals.entities / (double)totals.runs;
        printf("%s, %.*f entities a run", tc_system_kind(info), mean < 10 ? 2 : 0, mean);
        if (info->script.compiled) {
            printf(", %.3g%% left the kernel", 100.0 * (double)totals.interpreted / (double)totals.entities);
        }
        puts("");
    }
    print_indented(info->script.reason);
}

int tc_explain(const tc_options *options) {
    tc_game game;
    bool ok = tc_game_open(&game, options, TC_DISCARD);
    if (ok) {
        tc_stats stats = {0};
        int64_t frames = options->frames < 0 ? DEFAULT_FRAMES : options->frames;
        for (int64_t frame = 0; frame < frames; frame++) {
            tc_game_check(&game, tide_step(game.world, 1 / options->fps));
            tc_stats_add_frame(&stats, game.world, 0);
        }
        printf("%s, over %" PRId64 " frames:\n", options->file, frames);
        tide_system system = tide_system_next(game.world, 0);
        if (!system) puts("it declares no systems in ecs.world()");
        for (tide_system_info info; system; system = tide_system_next(game.world, system)) {
            if (!tide_system_get(game.world, system, &info)) continue;
            print_verdict(&info, tc_stats_of(&stats, system));
            if (options->listing) print_listing(tide_lua_state(game.lua), info.name);
        }
        tide_bytes_free(&stats.systems);
        ok = game.errors == 0;
    }
    tc_game_close(&game);
    return ok ? tc_output("", 0) : TC_FAILED;
}
