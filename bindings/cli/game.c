// Opens a world with its script for a subcommand, and prints what happens to it.
#include "cli.h"

#include <errno.h>
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>
#ifdef TIDE_INSPECTOR
#include <tide/inspector.h>
#endif

static const double watch_budget = 2;

// Takes the script's path, then a `print` if stdout is kept for the command's result, and whether to discard.
static const char prelude[] =
    "local path, quiet_print, discard = ...\n"
    "arg = { [0] = path }\n"
    "local folder = path:match '^[^?;]*[/\\\\]' or './'\n"
    "package.path = folder .. '?.lua;' .. folder .. '?/init.lua;' .. package.path\n"
    "local nowhere = discard and io.open(package.config:find '^/' and '/dev/null' or 'NUL', 'w')\n"
    "if quiet_print then print, io.stdout = quiet_print, io.output(nowhere or io.stderr) end\n";

// This `print` is a C function like Lua's own, so that systems compile as they do under `tide run`. Its upvalue says
// whether to discard the text.
static int print_to_stderr(lua_State *L) {
    bool shown = !lua_toboolean(L, lua_upvalueindex(1));
    for (int i = 1, count = lua_gettop(L); i <= count; i++) {
        const char *text = luaL_tolstring(L, i, NULL);
        if (shown) fprintf(stderr, "%s%s", i > 1 ? "\t" : "", text);
        lua_pop(L, 1);
    }
    if (shown) fputc('\n', stderr);
    return 0;
}

// Hashes an error, so that repeats are not printed. Numbers and addresses count only in the traceback. The time budget
// can stop a loop at any line, so for that error only the owner counts.
static uint64_t digest(const char *message) {
    const char *traceback = strstr(message, "\nstack traceback:");
    if (!traceback) return tide_name_hash(message);
    uint64_t hash = 0;
    if (strstr(message, "stopped at the time budget")) {
        for (const char *c = message; *c != ':'; c++) hash = hash * 31 + (unsigned char)*c;
        return hash;
    }
    for (const char *c = message; c < traceback; c++) {
        if (!strchr("0123456789.-", *c)) hash = hash * 31 + (unsigned char)*c;
        if (*c == 'x' && c > message && c[-1] == '0') c += strspn(c + 1, "0123456789abcdef");
    }
    return hash + tide_name_hash(traceback);
}

static bool is_new_error(tc_game *game, const char *message) {
    uint64_t hash = digest(message);
    for (size_t i = 0; i < game->printed_count && i < TC_REMEMBERED_ERRORS; i++) {
        if (game->printed[i] == hash) return false;
    }
    game->printed[game->printed_count++ % TC_REMEMBERED_ERRORS] = hash;
    return true;
}

static void report(void *context, tide_lua_news news, const char *message) {
    tc_game *game = (tc_game *)context;
    if (news == TIDE_LUA_RELOADED) game->errors = game->printed_count = 0;
    if (news == TIDE_LUA_ERROR) game->errors++;
#ifdef TIDE_INSPECTOR
    if (news != TIDE_LUA_WARNING) tide_inspector_show_error(game->inspector, news == TIDE_LUA_ERROR ? message : NULL);
#endif
    // A failed reload is told only once, so one that comes again follows another edit.
    bool repeats = news == TIDE_LUA_ERROR && tide_busy(game->world);
    if (repeats && !is_new_error(game, message)) return;
    fflush(stdout);
    fprintf(stderr, "tide: %s%s\n", news == TIDE_LUA_WARNING ? "warning: " : "", message);
}

bool tc_game_check(tc_game *game, tide_status status) {
    if (status == TIDE_OK) return true;
    const char *message = tide_error(game->world);
    if (is_new_error(game, message)) report(game, TIDE_LUA_ERROR, message);
    return false;
}

static bool run_prelude(lua_State *L, const char *path, tc_prints prints) {
    int status = luaL_loadbufferx(L, prelude, strlen(prelude), "=tide", "t");
    if (status == LUA_OK) {
        lua_pushstring(L, path);
        if (prints != TC_TO_STDOUT) {
            lua_pushboolean(L, prints == TC_DISCARD);
            lua_pushcclosure(L, print_to_stderr, 1);
            lua_pushboolean(L, prints == TC_DISCARD);
        }
        status = lua_pcall(L, prints == TC_TO_STDOUT ? 1 : 3, 0, 0);
    }
    if (status != LUA_OK) fprintf(stderr, "tide: %s\n", lua_tostring(L, -1));
    return status == LUA_OK;
}

bool tc_game_open(tc_game *game, const tc_options *options, tc_prints prints) {
    char error[256] = "not enough memory";
    tide_world_desc world = {.threads = (unsigned)options->threads, .error = error, .error_size = sizeof error};
    *game = (tc_game){.world = tide_world_new(&world)};
    if (!game->world) {
        fprintf(stderr, "tide: %s\n", error);
        return false;
    }
    double budget = options->budget >= 0 ? options->budget : options->watch ? watch_budget : 0;
    game->lua = tide_lua_new(game->world, &(tide_lua_desc){.report = report, .context = game, .budget = budget});
    if (!game->lua) return tc_game_check(game, TIDE_FAILED);
    if (!run_prelude(tide_lua_state(game->lua), options->file, prints)) return false;
    if (tide_lua_load(game->lua, options->file) != TIDE_OK) return false;
    return !options->load || tc_game_load(game, options->load);
}

void tc_game_close(tc_game *game) {
    tide_lua_free(game->lua);
    if (game->world) tide_world_free(game->world);
}

int tc_output(const char *text, size_t length) {
    bool written = length == 0 || fwrite(text, 1, length, stdout) == length;
    if (written && fflush(stdout) == 0 && !ferror(stdout)) return TC_OK;
    fprintf(stderr, "tide: cannot write the output: %s\n", strerror(errno));
    return TC_FAILED;
}

// Warns of each line of `names`, between the two texts.
static void warn_of_each(tide_world *world, const char *path, const char *before, const tide_bytes *names,
                         const char *after) {
    for (size_t at = 0; at < names->length;) {
        int length = (int)strcspn(names->data + at, "\n");
        tide_warn(world, "%s: %s%.*s%s", path, before, length, names->data + at, after);
        at += (size_t)length + 1;
    }
}

// For --load: puts a save in place of the state that the script's top level made.
bool tc_game_load(tc_game *game, const char *path) {
    tide_bytes dropped = {0}, added = {0};
    tide_status status =
        tide_load_with(game->world, &(tide_load_desc){.path = path, .dropped = &dropped, .added = &added});
    warn_of_each(game->world, path, "", &dropped, " is no longer declared, and was dropped");
    warn_of_each(game->world, path, "the resource ", &added, " is not in it, and takes its defaults");
    tide_bytes_free(&dropped);
    tide_bytes_free(&added);
    return tc_game_check(game, status);
}
