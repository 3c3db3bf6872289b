// In a state that has no `io` library, scripts reach no files but their own modules.
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/tide-files-XXXXXX";
static const char *const FILES[] = {"mod/game.lua", "mod/own.lua", "other.lua", "scene.json", "out"};
static host h;
static lua_State *L;

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void set_up(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("mod", 0700) == 0);
    write_file("mod/own.lua", "return 3");
    write_file("other.lua", "return 4");
    write_file("scene.json", "{\"entities\": [{}]}");
    L = luaL_newstate();
    luaL_requiref(L, LUA_GNAME, luaopen_base, true);
    lua_pushstring(L, folder);
    lua_setglobal(L, "folder");
}

static void tear_down(void) {
    host_close(&h);
    lua_close(L);
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) (void)remove(FILES[i]);
    cr_assert(rmdir("mod") == 0 && rmdir(folder) == 0);
}

TestSuite(host_files, .init = set_up, .fini = tear_down);

static tide_status run(const char *code) {
    char text[512];
    snprintf(text, sizeof text, HEAD "%s", code);
    write_file("mod/game.lua", text);
    return tide_lua_load(h.lua, "mod/game.lua");
}

static const char *const USES[] = {
    "w:save 'out'",
    "w:load 'out'",
    "w:load_script 'other.lua'",
#ifdef TIDE_JSON
    "w:save_scene 'out'",
    "w:load_scene 'scene.json'",
    "w:prefab 'scene.json'",
    "w:prefab { entities = { { prefab = 'scene.json' } } }",
    "w:from_json '{\"entities\": [{\"prefab\": \"scene.json\"}]}'",
#endif
};

static void assert_all_refused(void) {
    for (size_t i = 0; i < sizeof USES / sizeof *USES; i++) {
        cr_assert_neq(run(USES[i]), TIDE_OK, "%s", USES[i]);
        assert_contains(tide_error(h.world), "cannot use files");
    }
    cr_assert_neq(access("out", F_OK), 0);
}

Test(host_files, are_refused_without_io) {
    host_open(&h, (tide_lua_desc){.state = L});
    assert_all_refused();
}

Test(host_files, are_refused_once_the_host_has_taken_io_away) {
    luaL_requiref(L, LUA_IOLIBNAME, luaopen_io, true);
    host_open(&h, (tide_lua_desc){.state = L});
    assert_works(&h, run("w:load_script 'other.lua'"));
    lua_pushnil(L);
    lua_setglobal(L, LUA_IOLIBNAME);
    assert_works(&h, run("io = { open = print, stdout = {} }"));
    assert_all_refused();
}

Test(host_files, work_if_the_host_allows_them) {
    host_open(&h, (tide_lua_desc){.state = L, .allow_files = true});
    for (size_t i = 0; i < sizeof USES / sizeof *USES; i++) assert_works(&h, run(USES[i]));
    host_close(&h);
    host_open(&h, (tide_lua_desc){.state = L});
    cr_assert_neq(run(USES[0]), TIDE_OK);
}

Test(host_files, modules_come_only_from_the_scripts_folder_or_the_host) {
    host_open(&h, (tide_lua_desc){.state = L});
    provide(&h, "given.lua", "return 5");
    assert_works(&h, run("assert(require 'own' + require 'given' == 8) w:load_script 'given.lua'"));
    cr_assert_neq(run("require '../other'"), TIDE_OK);
    assert_contains(tide_error(h.world), "not found");
    // A script with no folder in its path must not reach the root either.
    cr_assert_neq(load(&h, "require(folder .. '/other')"), TIDE_OK);
    assert_contains(tide_error(h.world), "not found");
}
