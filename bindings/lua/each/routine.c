// Running a routine in the general tier.
#include "each/routine.h"

#include <string.h>

enum { STACK_ROOM = 8, UNTIMED_CALLS = 15 };

// The interpreter may be the faster where calls out, with the guards and real values that they need, may add up to a
// large share of the time, and it would not take longer than that time for its accesses alone.
static const double CALL_OUT_SECONDS = 400e-9, LARGE_SHARE = 0.25, ACCESS_SECONDS = 40e-9;
static const double WORTH_A_TRIAL = 1e-3; // of running time
static const double SHORT_CALL = 2e-6, BRIEF_RUN = 100e-6;

static void take_function(lua_State *L, tl_routine *routine) {
    if (!lua_isfunction(L, -1))
        tl_raise(L, "each must be a function or a list of functions, not %s", luaL_typename(L, -1));
    if (!lua_checkstack(routine->keeper, TL_ROUTINE_SLOTS + STACK_ROOM)) tl_raise(L, "not enough memory");
    lua_xmove(L, routine->keeper, 1);
    routine->function_count++;
}

tl_routine *tl_routine_push(lua_State *L, int index, tl_world *world, bool compile, size_t size) {
    index = lua_absindex(L, index);
    tl_check_stack(L, STACK_ROOM);
    tl_routine *routine = memset(lua_newuserdatauv(L, size, 1), 0, size);
    routine->keeper = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    routine->compile = compile;
    routine->signature.world = world;
    routine->last = compile ? TL_GENERAL : TL_INTERPRETER;
    tl_chooser_switch(&routine->chooser, TL_GENERAL);
    if (!lua_istable(L, index)) {
        lua_pushvalue(L, index);
        take_function(L, routine);
    }
    for (lua_Unsigned i = 1; lua_istable(L, index) && i <= lua_rawlen(L, index); i++) {
        lua_rawgeti(L, index, (lua_Integer)i);
        take_function(L, routine);
    }
    if (!routine->function_count) tl_raise(L, "each must be a function or a list of functions, not an empty list");
    lua_settop(routine->keeper, routine->function_count + TL_ROUTINE_SLOTS);
    return routine;
}

static int make_program(lua_State *L) {
    tl_routine *routine = lua_touserdata(L, 1);
    int profiles = lua_toboolean(L, 2);
    tl_check_stack(L, routine->function_count);
    for (int i = 1; i <= routine->function_count; i++) {
        lua_pushvalue(routine->keeper, i);
        lua_xmove(routine->keeper, L, 1);
    }
    tlg_program *program = tlg_push(L, &routine->signature, routine->function_count, profiles);
    lua_xmove(L, routine->keeper, 1);
    lua_replace(routine->keeper, routine->function_count + 1 + profiles);
    routine->programs[profiles] = program;
    return 0;
}

const char *tl_routine_refusal(tl_routine *routine, lua_State *L) {
    int profiles = tide_is_profiling(routine->signature.world->core);
    if (!routine->compile) return "compiling is switched off";
    if ((routine->traced = lua_gethookmask(L) & LUA_MASKLINE)) return "a debugger's line hook is set";
    if (routine->programs[profiles]) return tlg_refusal(routine->programs[profiles]);
    lua_pushcfunction(L, make_program);
    lua_pushlightuserdata(L, routine);
    lua_pushboolean(L, profiles);
    if (lua_pcall(L, 2, 0, 0) == LUA_OK) return tlg_refusal(routine->programs[profiles]);
    lua_pop(L, 1);
    return "there was no memory to compile it";
}

size_t tl_routine_run(tl_routine *routine, lua_State *L, tide_batch *batch, size_t row, size_t end, bool *failed) {
    int profiles = routine->programs[1] && tide_is_profiling(batch->world), program = lua_gettop(L) + 1;
    lua_pushvalue(routine->keeper, routine->function_count + 1 + profiles);
    lua_xmove(routine->keeper, L, 1);
    tlg_push_run(L, program, batch, row, end);
    *failed = routine->raises ? lua_pcall(L, 1, 0, 0) != LUA_OK : tl_call(L, routine->signature.world, 1, 0) != TIDE_OK;
    size_t reached = tlg_finish(routine->programs[profiles]);
    lua_remove(L, program);
    return *failed ? (reached + 1 > row ? reached + 1 : row + 1) : reached;
}

double tl_routine_stop_watch(tl_routine *routine, td_stopwatch watch) {
    double seconds = td_stopwatch_seconds(watch);
    routine->brief = seconds < BRIEF_RUN;
    return seconds;
}

tl_tier tl_routine_account(tl_routine *routine, tl_tier tier, double seconds, size_t rows) {
    tl_chooser *chooser = &routine->chooser;
    if (tier == TL_GENERAL) {
        routine->seconds += seconds;
        routine->rows += rows;
    }
    if (!tl_chooser_add(chooser, tier, seconds, rows)) return chooser->tier;
    if (tier != TL_GENERAL) return TL_GENERAL;
    if (routine->seconds < WORTH_A_TRIAL) return TL_BLOCKS;
    uint64_t calls_out = tlg_calls_out(routine->programs[0]);
    bool calls_often = (double)(calls_out - routine->calls_out) * CALL_OUT_SECONDS > LARGE_SHARE * routine->seconds;
    calls_often &= routine->seconds > (double)routine->rows * tlg_accesses(routine->programs[0]) * ACCESS_SECONDS;
    routine->calls_out = calls_out;
    routine->rows = 0;
    routine->seconds = 0;
    return calls_often ? TL_INTERPRETER : TL_BLOCKS;
}

tide_status tl_routine_call(tl_routine *routine, tide_batch *batch, tide_status (*interpret)(const void *context)) {
    lua_State *L = routine->signature.world->L;
    tl_chooser *chooser = &routine->chooser;
    bool failed, profiles = tide_is_profiling(batch->world);
    if (!lua_checkstack(L, STACK_ROOM) || tl_routine_refusal(routine, L)) {
        routine->last = TL_INTERPRETER;
        return interpret(batch->context);
    }
    bool timed = !routine->untimed && !profiles;
    tl_tier tier = profiles ? TL_GENERAL : timed ? chooser->rival : chooser->tier;
    td_stopwatch watch = timed ? tl_routine_start_watch(routine) : (td_stopwatch){0};
    tide_status status = TIDE_OK;
    if (tier == TL_INTERPRETER)
        status = interpret(batch->context);
    else if (tl_routine_run(routine, L, batch, 0, 1, &failed) && failed)
        status = TIDE_FAILED;
    routine->last = chooser->tier;
    routine->untimed -= routine->untimed > 0;
    if (timed) {
        double seconds = tl_routine_stop_watch(routine, watch);
        routine->untimed = seconds < SHORT_CALL ? UNTIMED_CALLS : 0;
        if (tier == TL_GENERAL) routine->seconds += seconds * routine->untimed;
        tl_tier rival = tl_routine_account(routine, tier, seconds, 1);
        if (rival != chooser->tier && rival != TL_BLOCKS) tl_chooser_offer(chooser, rival);
    }
    return status;
}

void tl_routine_replace(tl_routine *routine, lua_State *L) {
    for (int i = 0; i < 2; i++) {
        if (!routine->programs[i]) continue;
        lua_pushvalue(routine->keeper, 2 + i);
        lua_xmove(routine->keeper, L, 1);
        lua_pushvalue(L, -2);
        tlg_replace_function(L, lua_gettop(L) - 1);
        lua_pop(L, 1);
    }
    lua_xmove(L, routine->keeper, 1);
    lua_replace(routine->keeper, 1);
}
