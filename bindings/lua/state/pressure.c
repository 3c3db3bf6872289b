// Makes Lua's collector keep up with the C memory of snapshots and worlds, which it cannot see.
//
// Steps of the collector are enough in its incremental mode. In its generational mode an object that has survived two
// steps waits for a major collection, which only the growth of Lua's own heap brings on. So the C memory is added up,
// and a full collection is run whenever it has doubled. The limit also grows with Lua's heap, which pays for the work.
#include "state/object.h"

enum {
    LEAST_GROWTH = 4 << 20, // in bytes
    OWNERS_FOR_A_REPORT = 8 // a census walks all the owners, so it comes less often the more there are
};

// A world grows with no report, so the estimate is corrected by a census now and then.
typedef struct ledger {
    size_t estimate, limit; // in bytes
    size_t reports_to_census;
} ledger;

static const char ledger_key = 0;

static ledger *find_ledger(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &ledger_key) == LUA_TNIL) {
        lua_pop(L, 1);
        *(ledger *)lua_newuserdatauv(L, sizeof(ledger), 0) = (ledger){.limit = LEAST_GROWTH};
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &ledger_key);
    }
    ledger *found = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return found;
}

// Returns the limit that would suit, if nothing that it counted were garbage.
static size_t take_census(lua_State *L, ledger *books) {
    size_t owners = 0;
    books->estimate = 0;
    for (const tl_owner *owner = tl_module_get(L)->owners; owner; owner = owner->next, owners++) {
        const tl_world *world = owner->of == &tl_world_class ? (const tl_world *)owner : NULL;
        if (owner->of == &tl_snapshot_class)
            books->estimate += tide_snapshot_memory(((const tl_snapshot *)owner)->core);
        if (world && world->core && !world->hosted) books->estimate += tide_memory(world->core, 0);
    }
    books->reports_to_census = owners / OWNERS_FOR_A_REPORT;
    return 2 * books->estimate + ((size_t)lua_gc(L, LUA_GCCOUNT) << 10) + LEAST_GROWTH;
}

void tl_report_memory(lua_State *L, size_t bytes) {
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return;
    int kilobytes = bytes >> 10 < 1 << 20 ? (int)(bytes >> 10) : 1 << 20;
#if LUA_VERSION_NUM == 504
    if (kilobytes) lua_gc(L, LUA_GCSTEP, kilobytes);
#else
    if (kilobytes) lua_gc(L, LUA_GCSTEP, (size_t)kilobytes << 10);
#endif
    luaL_checkstack(L, 2, NULL);
    ledger *books = find_ledger(L);
    books->estimate += bytes;
    if (books->estimate <= books->limit && books->reports_to_census--) return;
    size_t suited = take_census(L, books);
    // Stopping just short of the limit would bring on another census with the next report.
    if (books->estimate > books->limit - books->limit / 8) {
        lua_gc(L, LUA_GCCOLLECT);
        books->limit = take_census(L, books);
    } else if (suited < books->limit) {
        books->limit = suited;
    }
}
