// The time budget: a count hook that raises once the outermost call into Lua has run too long.
//
// Coroutines inherit the hook from the thread that makes them. Once time is up the hook raises at every instruction, so
// a loop around pcall fails as soon as pcall returns.
#define _POSIX_C_SOURCE 200809L
#include "script_private.h"

#include <string.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <time.h>
#endif

// Few enough that a loop around slow C calls is still stopped soon.
enum { INSTRUCTIONS_BETWEEN_CHECKS = 200 };

typedef struct budget {
    double seconds, deadline;
    unsigned depth;
} budget;

static const char budget_key = 0;

double tl_clock(void) {
#ifdef _WIN32
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
#endif
}

static budget *find_budget(lua_State *L) {
    if (!lua_checkstack(L, 1)) return NULL;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &budget_key);
    budget *found = (budget *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return found;
}

static void check_time(lua_State *L, lua_Debug *at) {
    const budget *limit = find_budget(L);
    if (!limit) {
        lua_sethook(L, NULL, 0, 0);
        return;
    }
    bool over = limit->depth > 0 && tl_clock() > limit->deadline;
    int count = over ? 1 : INSTRUCTIONS_BETWEEN_CHECKS;
    if (lua_gethookcount(L) != count) lua_sethook(L, check_time, LUA_MASKCOUNT, count);
    if (!over) return;

    // Our own Lua always ends, and has to, to keep its books.
    lua_getinfo(L, "Sl", at);
    if (strncmp(at->source, TL_OWN_CHUNK, strlen(TL_OWN_CHUNK)) == 0) return;
    lua_pushfstring(L, "%s:%d: stopped at the time budget of %f s; is there an endless loop?", at->short_src,
                    at->currentline, (lua_Number)limit->seconds);
    lua_error(L);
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

void tl_budget_enter(lua_State *L) {
    budget *limit = find_budget(L);
    if (!limit) return;
    if (limit->depth++ == 0) limit->deadline = tl_clock() + limit->seconds;
    // A debugger's hook stays: time at a breakpoint is no endless loop.
    if (!lua_gethook(L)) lua_sethook(L, check_time, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
}

void tl_budget_leave(lua_State *L) {
    budget *limit = find_budget(L);
    if (limit && limit->depth > 0) limit->depth--;
}
