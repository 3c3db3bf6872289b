// The time budget: a count hook that raises once the outermost call into Lua has run too long.
//
// Coroutines inherit the hook from the thread that makes them. Once time is up the hook raises at every instruction, so
// a loop around pcall fails as soon as pcall returns. A function that was stopped will be called again in the next
// frame, so it is given little time from then on, or the game would stay all but frozen.
#include "state/host.h"

#include <string.h>

// Few enough that a loop around slow C calls is still stopped soon.
enum { INSTRUCTIONS_BETWEEN_CHECKS = 200, REMEMBERED_FUNCTIONS = 16 };

static const double seconds_once_stopped = 0.05;

typedef struct budget {
    double seconds, began;
    unsigned depth;
    bool over;
    uint64_t stopped[REMEMBERED_FUNCTIONS]; // a ring of digests of where they are defined
    size_t stopped_count;
} budget;

static const char budget_key = 0;

static budget *find_budget(lua_State *L) {
    if (!lua_checkstack(L, 1)) return NULL;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &budget_key);
    budget *found = (budget *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return found;
}

static bool is_used_up(lua_State *L, budget *limit, lua_Debug *at) {
    double spent = td_seconds() - limit->began;
    if (spent <= seconds_once_stopped && spent <= limit->seconds) return false;
    lua_getinfo(L, "S", at);
    uint64_t function = tide_name_hash(at->short_src) + (uint64_t)at->linedefined;
    for (size_t i = 0; i < limit->stopped_count && i < REMEMBERED_FUNCTIONS; i++) {
        if (limit->stopped[i] == function) return true;
    }
    if (spent > limit->seconds) limit->stopped[limit->stopped_count++ % REMEMBERED_FUNCTIONS] = function;
    return spent > limit->seconds;
}

static void check_time(lua_State *L, lua_Debug *at) {
    budget *limit = find_budget(L);
    if (!limit) {
        lua_sethook(L, NULL, 0, 0);
        return;
    }
    bool over = limit->over = limit->depth > 0 && (limit->over || is_used_up(L, limit, at));
    int count = over ? 1 : INSTRUCTIONS_BETWEEN_CHECKS;
    if (lua_gethookcount(L) != count) lua_sethook(L, check_time, LUA_MASKCOUNT, count);
    if (!over) return;

    // Our own Lua always ends, and has to, to keep its books.
    lua_getinfo(L, "Sl", at);
    if (!at->short_src[0] || strncmp(at->source, TL_OWN_CHUNK, strlen(TL_OWN_CHUNK)) == 0) return;
    lua_pushfstring(L, "%s:%d: stopped at the time budget of %f s; is there an endless loop?", at->short_src,
                    at->currentline, (lua_Number)limit->seconds);
    lua_error(L);
}

bool tl_budget_is_spent(lua_State *L) {
    budget *limit = lua_gethook(L) == check_time ? find_budget(L) : NULL;
    if (!limit || !limit->depth || td_seconds() - limit->began <= limit->seconds) return false;
    lua_sethook(L, check_time, LUA_MASKCOUNT, 1);
    return true;
}

void tl_budget_set(lua_State *L, double seconds) {
    if (seconds > 0) {
        budget *limit = (budget *)lua_newuserdatauv(L, sizeof *limit, 0);
        *limit = (budget){.seconds = seconds};
        lua_rawsetp(L, LUA_REGISTRYINDEX, &budget_key);
        if (!lua_gethook(L)) lua_sethook(L, check_time, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
    } else if (find_budget(L)) {
        // Each thread's hook removes itself when it next runs.
        lua_pushnil(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &budget_key);
        if (lua_gethook(L) == check_time) lua_sethook(L, NULL, 0, 0);
    }
}

void tl_budget_forgive(lua_State *L) {
    budget *limit = find_budget(L);
    if (limit) limit->stopped_count = 0;
}

void tl_budget_enter(lua_State *L) {
    budget *limit = find_budget(L);
    if (!limit) return;
    if (limit->depth++ == 0) {
        limit->began = td_seconds();
        limit->over = false;
    }
    // A debugger's hook stays: time at a breakpoint is no endless loop.
    if (!lua_gethook(L)) lua_sethook(L, check_time, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
}

void tl_budget_leave(lua_State *L) {
    budget *limit = find_budget(L);
    if (limit && limit->depth > 0) limit->depth--;
}
