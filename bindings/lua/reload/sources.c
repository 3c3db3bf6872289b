// Reading, compiling and watching the files of scripts, for lua/sources.lua.
//
// Two saves within one tick of the file system's clock can leave a file's size and times as they were. So a stamp is
// not trusted, and the text is read at every check, until one read has come a whole tick after the stamp was first
// seen. From then on a check is one stat call.
#include "base/disk.h"
#include "reload/script.h"
#include "state/host.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SCRIPT_BYTES = 1 << 28 };

// The longest tick of a kernel's file clock, and of a file system that keeps no fractions of a second.
static const double fine_tick = 0.02, coarse_tick = 2.0;

typedef struct stamp {
    td_file_facts facts;
    double first_seen;
    bool trusted;
} stamp;

// False unless it is a regular file: reading a pipe again could block.
static bool look_at(const char *path, td_file_facts *facts) { return td_file_look(path, facts) == TD_FILE_REGULAR; }

static int new_stamp(lua_State *L) {
    *(stamp *)lua_newuserdatauv(L, sizeof(stamp), 0) = (stamp){.facts.size = -1};
    return 1;
}

// stale(stamp, path): whether the file may differ from when it was last read.
static int stale(lua_State *L) {
    stamp *last = (stamp *)lua_touserdata(L, 1);
    td_file_facts facts;
    bool there = look_at(luaL_checkstring(L, 2), &facts);
    bool same = there && memcmp(&facts, &last->facts, sizeof facts) == 0;
    lua_pushboolean(L, there && !(same && last->trusted));
    if (there && !same) {
        *last = (stamp){.facts = facts, .first_seen = td_seconds()};
    } else if (there && !last->trusted) {
        bool fine = facts.modified_fraction || facts.changed_fraction;
        last->trusted = td_seconds() - last->first_seen > (fine ? fine_tick : coarse_tick);
    }
    return 1;
}

static int exists(lua_State *L) {
    lua_pushboolean(L, look_at(luaL_checkstring(L, 1), NULL));
    return 1;
}

static int close_file(lua_State *L) {
    FILE **file = (FILE **)lua_touserdata(L, 1);
    if (*file) fclose(*file);
    *file = NULL;
    return 0;
}

// Pushes a place for a file that is closed when the calling function returns or raises.
static FILE **push_file_holder(lua_State *L) {
    FILE **file = (FILE **)lua_newuserdatauv(L, sizeof(FILE *), 0);
    *file = NULL;
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_file);
    lua_setfield(L, -2, "__close");
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    return file;
}

static int fail_to_read(lua_State *L, const char *verb, const char *path, int error) {
    lua_pushnil(L);
    lua_pushfstring(L, "cannot %s %s: %s", verb, path, strerror(error));
    return 2;
}

// read(path[, stamp]): the text, or nil and a message. A stamp is only trusted after a read that worked.
static int read_text(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    stamp unused = {.trusted = false}, *last = lua_isuserdata(L, 2) ? (stamp *)lua_touserdata(L, 2) : &unused;
    bool trusted = last->trusted;
    last->trusted = false;

    FILE **file = push_file_holder(L);
    *file = td_file_open(path);
    if (!*file) return fail_to_read(L, "open", path, errno);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    size_t count = 0;
    do {
        if (luaL_bufflen(&text) > MAX_SCRIPT_BYTES) return fail_to_read(L, "read", path, EFBIG);
        count = fread(luaL_prepbuffsize(&text, BUFSIZ), 1, BUFSIZ, *file);
        luaL_addsize(&text, count);
    } while (count == BUFSIZ);
    if (ferror(*file)) return fail_to_read(L, "read", path, errno);
    luaL_pushresult(&text);
    last->trusted = trusted;
    return 1;
}

// Skips what loadfile skips: a byte order mark, and a first line that begins with '#', but for its newline.
static const char *skip_preamble(const char *text, const char *end) {
    if (end - text >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    if (text == end || *text != '#') return text;
    const char *newline = (const char *)memchr(text, '\n', (size_t)(end - text));
    return newline ? newline : end;
}

static int is_binary(lua_State *L) {
    lua_pushboolean(L, luaL_checkstring(L, 1)[0] == LUA_SIGNATURE[0]);
    return 1;
}

// compile(text, path): the chunk. Raises a syntax error.
static int compile(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length), *path = luaL_checkstring(L, 2);
    const char *code = skip_preamble(text, text + length);
    if (code[0] == LUA_SIGNATURE[0]) {
        lua_pushfstring(L, "%s: this is a binary chunk, and scripts must be text", path);
        return lua_error(L);
    }
    if (strncmp(code, "\xFF\xFE", 2) == 0 || strncmp(code, "\xFE\xFF", 2) == 0) {
        lua_pushfstring(L, "%s: this is UTF-16; save it as UTF-8", path);
        return lua_error(L);
    }
    const char *name = lua_pushfstring(L, "@%s", path);
    return luaL_loadbufferx(L, code, length - (size_t)(code - text), name, "t") == LUA_OK ? 1 : lua_error(L);
}

static bool is_separator(char c) { return c == '/' || c == LUA_DIRSEP[0]; }

const char *tl_script_push_path(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING)
        tl_raise(L, "a script's path must be a string, not %s", luaL_typename(L, index));
    const char *path = lua_tostring(L, index);
    if (strlen(path) != lua_rawlen(L, index)) tl_raise(L, "the path '%s' goes on past a zero byte", path);
    while (path[0] == '.' && is_separator(path[1]) && path[2] && !is_separator(path[2])) path += 2;
    return lua_pushstring(L, path);
}

static size_t folder_length(const char *file) {
    size_t length = strlen(file);
    while (length > 0 && !is_separator(file[length - 1])) length--;
    return length;
}

// basename(path): the path without its folder.
static int base_name(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    lua_pushstring(L, path + folder_length(path));
    return 1;
}

// may_read(path, file): whether the script `file` may have that file as a module.
static int may_read(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *file = luaL_checkstring(L, 2);
    size_t folder = folder_length(file);
    const char *rest = strncmp(path, file, folder) == 0 ? path + folder : NULL;
    bool beneath = rest && !is_separator(rest[0]) && !strstr(rest, "..") && !strchr(rest, ':');
    lua_pushboolean(L, beneath || tl_files_allowed(L));
    return 1;
}

// candidates(name, templates, file): the paths that package.searchpath would try, in the folder of `file`.
static int candidates(lua_State *L) {
    const char *templates = luaL_checkstring(L, 2), *file = luaL_checkstring(L, 3);
    const char *name = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    size_t folder = folder_length(file);
    lua_newtable(L);
    int list = lua_gettop(L);
    for (lua_Integer count = 0; *templates; templates += *templates == ';') {
        size_t length = strcspn(templates, ";");
        if (length == 0) continue;
        lua_pushlstring(L, file, folder);
        luaL_gsub(L, lua_pushlstring(L, templates, length), "?", name);
        lua_remove(L, -2);
        lua_concat(L, 2);
        tl_script_push_path(L, list + 1);
        lua_rawseti(L, list, ++count);
        lua_settop(L, list);
        templates += length;
    }
    return 1;
}

const luaL_Reg tl_script_file_functions[] = {
    {"stamp", new_stamp},
    {"stale", stale},
    {"exists", exists},
    {"read", read_text},
    {"is_binary", is_binary},
    {"compile", compile},
    {"candidates", candidates},
    {"may_read", may_read},
    {"basename", base_name},
    {"find_unportable", tl_script_find_unportable},
    {NULL, NULL},
};
