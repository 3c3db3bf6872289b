// Recognises the C functions that the compiler knows, by their addresses, so that it does not matter what a script
// calls them or has put in their place.
#include "compiler.h"

#include <lualib.h>

enum { MAX_KNOWN = 96 };

typedef struct tlc_library {
    bool squares_by_multiplying;
    int count;
    struct {
        lua_CFunction function;
        const tlc_builtin *builtin;
    } known[MAX_KNOWN];
} tlc_library;

static void learn(tlc_library *library, lua_CFunction function, const tlc_builtin *builtin) {
    if (!function || library->count == MAX_KNOWN) return;
    library->known[library->count].function = function;
    library->known[library->count++].builtin = builtin;
}

// x^2 is x*x from Lua 5.4.2 on, and pow's before. The two agree but for a few squares that lie almost exactly half way
// between two floats. Those of these odd numbers, which have 54 bits, lie exactly there.
static bool squares_by_multiplying(lua_State *L) {
    for (int i = 0; i < 64; i++) {
        double x = 0x1p27 - 1 - 131074.0 * i;
        lua_pushnumber(L, x);
        lua_pushnumber(L, 2);
        lua_arith(L, LUA_OPPOW);
        double square = lua_tonumber(L, -1);
        lua_pop(L, 1);
        if (square != x * x) return false;
    }
    return true;
}

// In a state of its own, since opening a library changes the globals and the strings' metatable.
static int learn_standard(lua_State *L) {
    static const luaL_Reg standard[] = {
        {"_G", luaopen_base}, {"math", luaopen_math}, {"string", luaopen_string}, {"table", luaopen_table}};
    const tlc_builtin *const lists[] = {tlc_math_builtins, tlc_base_builtins, tlc_text_builtins};
    tlc_library *library = lua_touserdata(L, 1);
    for (size_t i = 0; i < sizeof standard / sizeof *standard; i++)
        luaL_requiref(L, standard[i].name, standard[i].func, true);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const tlc_builtin *builtin = lists[i]; builtin->name; builtin++) {
            lua_getglobal(L, builtin->library);
            lua_getfield(L, -1, builtin->name);
            learn(library, lua_tocfunction(L, -1), builtin);
            lua_pop(L, 2);
        }
    library->squares_by_multiplying = squares_by_multiplying(L);
    return 0;
}

const tlc_library *tlc_library_of(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, tlc_math_builtins);
    tlc_library *library = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (library) return library;

    library = memset(lua_newuserdatauv(L, sizeof *library, 0), 0, sizeof *library);
    lua_State *own = luaL_newstate();
    if (!own) tl_raise(L, "not enough memory");
    lua_pushcfunction(own, learn_standard);
    lua_pushlightuserdata(own, library);
    int status = lua_pcall(own, 1, 0, 0);
    lua_close(own);
    if (status != LUA_OK) tl_raise(L, "not enough memory");
    for (const tlc_builtin *builtin = tlc_world_builtins; builtin->name; builtin++)
        learn(library, (strcmp(builtin->library, "ecs") == 0 ? tl_module_function : tl_world_method)(builtin->name),
              builtin);
    lua_rawsetp(L, LUA_REGISTRYINDEX, tlc_math_builtins);
    return library;
}

bool tlc_squares_by_multiplying(const tlc_compiler *c) { return c->library->squares_by_multiplying; }

// The cell from which the object was fetched by name.
static const tlc_cell *source_of(const tlc_compiler *c, const tlc_object *object) {
    for (const tlc_cell *cell = c->cells->first_lasting; cell; cell = cell->next_lasting)
        if (cell->name && tlc_tagged_same(cell->seen, tlc_tagged_object(object))) return cell;
    return NULL;
}

static void exit_for_call(tlc_compiler *c, const tlc_object *callee, lua_CFunction function) {
    const tlc_cell *cell = source_of(c, callee);
    const tlc_cell *library = cell && cell->kind == TLC_CELL_FIELD ? source_of(c, cell->owner) : NULL;
    if (cell && tl_world_method(cell->name) == function)
        tlc_exit(c, TLC_EXIT_STRUCTURE, cell->name);
    else if (library && library->name[0] != '_')
        tlc_exit(c, TLC_EXIT_CALL, tlc_lasting_text(c, "%s.%s", library->name, cell->name));
    else
        tlc_exit(c, TLC_EXIT_CALL, cell ? cell->name : "a C function");
}

void tlc_call_c_function(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count) {
    lua_CFunction function = lua_tocfunction(c->cells->thread, callee->slot);
    for (int i = 0; i < c->library->count; i++) {
        const tlc_builtin *builtin = c->library->known[i].builtin;
        if (c->library->known[i].function != function) continue;
        c->pass.callee = callee;
        builtin->compile(c, builtin, arguments, count);
        return;
    }
    exit_for_call(c, callee, function);
}

void tlc_decline(tlc_compiler *c, const tlc_builtin *builtin) {
    bool is_global = strcmp(builtin->library, "_G") == 0, is_method = strcmp(builtin->library, "world") == 0;
    const char *mark = is_method ? ":" : ".";
    tlc_exit(c, TLC_EXIT_CALL,
             tlc_lasting_text(c, "%s%s%s with these arguments", is_global ? "" : builtin->library,
                              is_global ? "" : mark, builtin->name));
}
