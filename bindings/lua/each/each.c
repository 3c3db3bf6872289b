// The life of a runner: making one, giving each row of its runs to a tier, and the runners that a world keeps for
// q:each.
#include "bytecode/bytecode.h"
#include "each/runner.h"
#include "private/direct.h"
#include "state/host.h"

#include <string.h>

enum {
    STACK_ROOM = 8,   // what a run needs of its caller's stack
    WARM_UP = 128,    // rows that a q:each interprets before it is compiled
    TRIAL_ROWS = 512, // in one run
    UNTIMED_RUNS = 15,
    MAX_CACHED = 256, // runners that a world keeps
    CACHED_COUNT = 1, // the key of their number, beside their own keys
};

// The general tier takes longer than this for any row, so a kernel that does not is never put to the test.
static const double QUICK_ROW = 6e-9;
static const double SHORT_RUN = 2e-6;

static int find_reusable(lua_State *L) {
    tl_each *each = lua_touserdata(L, 1);
    td_arena *scratch = lua_touserdata(L, 2);
    for (int i = 1; i <= each->routine.function_count; i++) {
        lua_pushvalue(each->routine.keeper, i);
        lua_xmove(each->routine.keeper, L, 1);
        const tlb_function *function = tlb_read(L, -1, scratch);
        for (int argument = 0; argument <= each->routine.signature.column_count; argument++)
            if (!function || tlb_argument_escapes(function, 1 + argument)) each->reusable &= ~((uint64_t)1 << argument);
        lua_pop(L, 1);
    }
    return 0;
}

static void take_terms(tl_signature *signature, const tl_each_desc *desc) {
    signature->term_count = (int)desc->term_count;
    for (int i = 0; i < signature->term_count; i++) {
        tide_term term = signature->terms[i] = desc->terms[i];
        if (term.access > TIDE_OPTIONAL_WRITE) continue;
        signature->columns[signature->column_count++] =
            (tl_column){term.type, term.access == TIDE_READ || term.access == TIDE_OPTIONAL_READ,
                        term.access >= TIDE_OPTIONAL_READ, term.via};
    }
}

static tl_each *push_runner(lua_State *L, int index, const tl_each_desc *desc) {
    tl_each *each = (tl_each *)tl_routine_push(L, index, desc->world, desc->compile, sizeof *each);
    tl_routine *routine = &each->routine;
    routine->signature.entity = true;
    routine->signature.event = desc->on;
    take_terms(&routine->signature, desc);
    if (!lua_checkstack(routine->keeper, routine->signature.column_count + 2 + STACK_ROOM))
        tl_raise(L, "not enough memory");
    lua_settop(routine->keeper, tl_kernel_slot(each) + routine->signature.column_count + 1);
    // An event comes with one row, which is too few for a block.
    if (!desc->on && desc->world->blocks) tl_chooser_switch(&routine->chooser, TL_BLOCKS);

    td_arena scratch = {.allocator = tl_state_allocator(desc->world->module->main)};
    each->reusable = UINT64_MAX;
    lua_pushcfunction(L, find_reusable);
    lua_pushlightuserdata(L, each);
    lua_pushlightuserdata(L, &scratch);
    int status = lua_pcall(L, 2, 0, 0);
    td_arena_free(&scratch);
    if (status != LUA_OK) lua_error(L);
    return each;
}

tl_each *tl_each_push(lua_State *L, int index, const tl_each_desc *desc) {
    tl_each *each = push_runner(L, index, desc);
    each->routine.signature.dt = !desc->on;
    return each;
}

static void begin(tl_each *each, lua_State *L) {
    tl_routine *routine = &each->routine;
    const tide_world *world = routine->signature.world->core;
    // A system that reads events begins anew for each.
    if (!routine->signature.event || each->frame != tide_frame(world)) memset(each->rows, 0, sizeof each->rows);
    each->frame = tide_frame(world);
    each->L = L;
    each->running = true;
    each->failed = false;
    each->timed = routine->compile && !routine->untimed && !each->warm_up && !tide_is_profiling(world);
    each->rows_timed = 0;
    each->trial_left = each->timed && routine->chooser.rival != routine->chooser.tier ? TRIAL_ROWS : 0;
    routine->untimed -= routine->untimed > 0;
    each->trial_seconds = 0;
    if (each->timed) each->watch = tl_routine_start_watch(routine);
}

static bool may_use_blocks(const tl_each *each) {
    return each->routine.compile && !each->warm_up && !tide_is_profiling(each->routine.signature.world->core);
}

// Takes the rows in the general tier, or if that cannot in the interpreter.
static size_t run_singly(tl_each *each, tl_tier tier, tide_batch *batch, size_t row, size_t end) {
    tl_blocks_leave(each);
    if (each->warm_up || tl_routine_refusal(&each->routine, each->L)) tier = TL_INTERPRETER;
    if (!tl_row_is_current(batch, row)) return row;
    size_t next = tier == TL_INTERPRETER ? tl_interpret(each, batch, row, end)
                                         : tl_routine_run(&each->routine, each->L, batch, row, end, &each->failed);
    each->rows[tier] += next - row;
    return next;
}

static size_t run_in(tl_each *each, tl_tier tier, tide_batch *batch, size_t row, size_t end) {
    tl_blocks *blocks = &each->blocks;
    // The time budget can stop only Lua's own instructions, so once it is used up the interpreter takes the next row.
    if (tl_budget_is_spent(each->L)) return run_singly(each, TL_INTERPRETER, batch, row, row + 1);
    if (tier == TL_BLOCKS && may_use_blocks(each) && tl_blocks_ready(each, batch->dt)) {
        if (!tl_row_is_current(batch, row)) return row;
        if (end > batch->limit) end = batch->limit;
        size_t stop = tl_blocks_run(each, batch, row, end);
        each->rows[TL_BLOCKS] += stop - row;
        return stop == end ? end : run_singly(each, TL_GENERAL, batch, stop, stop + 1);
    }
    if (tier == TL_BLOCKS || tide_is_profiling(batch->world)) tier = TL_GENERAL;
    size_t next = run_singly(each, tier, batch, row, end);
    blocks->rest -= next - row < blocks->rest ? next - row : blocks->rest;
    return next;
}

static size_t run_trial(tl_each *each, tide_batch *batch, size_t row) {
    tl_routine *routine = &each->routine;
    tl_tier rival = routine->chooser.rival;
    size_t end = batch->count - row < each->trial_left ? batch->count : row + each->trial_left, next = row;
    td_stopwatch watch = tl_routine_start_watch(routine);
    for (size_t last = SIZE_MAX; next < end && next != last && !each->failed;) {
        last = next;
        next = run_in(each, rival, batch, next, end);
    }
    tl_blocks_leave(each);
    double seconds = td_stopwatch_seconds(watch);
    each->trial_seconds += seconds;
    each->trial_left -= next - row;
    tl_tier before = routine->chooser.tier;
    tl_routine_account(routine, rival, seconds, next - row);
    if (routine->chooser.rival != rival || routine->chooser.tier != before) each->trial_left = 0;
    each->timed &= routine->chooser.tier == before;
    return next;
}

void tl_each_batch(tl_each *each, tide_batch *batch) {
    if (batch->scattered) tide_batch_gather(batch);
    if (batch->parallel) {
        tl_blocks_run_parallel(each, batch);
        return;
    }
    each->warm_up -= batch->count < each->warm_up ? batch->count : each->warm_up;
    size_t row = 0;
    for (size_t last = SIZE_MAX; row < batch->count && row != last && !each->failed;) {
        last = row;
        if (each->trial_left) {
            row = run_trial(each, batch, row);
            continue;
        }
        row = run_in(each, each->routine.chooser.tier, batch, row, batch->count);
        each->rows_timed += row - last;
    }
    if (each->failed)
        tide_batch_fail(batch, "%s",
                        each->routine.raises ? "the function of each raised an error" : tide_error(batch->world));
    batch->done = row; // after the error, which otherwise cannot tell which row failed
}

static bool has_kernel(const tl_each *each) {
    return each->blocks.program && each->blocks.program->kernel && !each->blocks.gave_up;
}

static bool may_have_kernel(const tl_each *each) {
    return !each->routine.signature.event && each->routine.signature.world->blocks && !each->blocks.rest;
}

static void choose(tl_each *each) {
    tl_routine *routine = &each->routine;
    tl_chooser *chooser = &routine->chooser;
    bool timed = each->timed && !each->failed;
    if (chooser->tier == TL_BLOCKS && !has_kernel(each) && each->blocks.rest) {
        tl_chooser_switch(chooser, TL_GENERAL);
        chooser->costs[TL_BLOCKS] = (tl_cost){0};
        timed = false;
    }
    if (!timed || !each->rows_timed || (chooser->tier == TL_GENERAL && !routine->programs[0])) return;
    double seconds = tl_routine_stop_watch(routine, each->watch) - each->trial_seconds;
    routine->untimed = seconds < SHORT_RUN ? UNTIMED_RUNS : 0;
    if (chooser->tier == TL_GENERAL) routine->seconds += seconds * routine->untimed;
    tl_tier rival = tl_routine_account(routine, chooser->tier, seconds, each->rows_timed);
    bool is_quick = chooser->tier == TL_BLOCKS && tl_chooser_cost(chooser, TL_BLOCKS) < QUICK_ROW;
    if (rival != chooser->tier && !is_quick && (rival != TL_BLOCKS || may_have_kernel(each)))
        tl_chooser_offer(chooser, rival);
}

static tide_status end(tl_each *each, double dt) {
    tl_routine *routine = &each->routine;
    tide_world *world = routine->signature.world->core;
    tide_entity entity = tl_blocks_end(each);
    choose(each);
    each->running = false;
    if (!entity) return TIDE_OK;
    // A worker's only exits are errors, which the interpreter raises.
    tide_batch batch = {.world = world, .count = 1, .limit = 1, .entities = &entity, .dt = dt};
    for (int i = 0; i < routine->signature.column_count; i++) {
        tl_column column = routine->signature.columns[i];
        batch.columns[i] = (void *)tide_get_id(world, tl_owner_via(world, column.via, entity), column.type);
    }
    each->rows[TL_INTERPRETER] += tl_interpret(each, &batch, 0, 1);
    return each->failed ? TIDE_FAILED
                        : tide_fail(world, "a worker could not finish entity %llu", (unsigned long long)entity);
}

tide_status tl_each_begin(tl_each *each, lua_State *L, const tide_run *run, bool *parallel) {
    const tlc_program *program = each->blocks.program;
    if (!lua_checkstack(L, STACK_ROOM)) return tide_fail(run->world, "the Lua stack cannot grow");
    tl_budget_enter(L);
    begin(each, L);
    // Unless the kernel may be split, compiling waits for the first batch, since there may be none.
    *parallel = each->routine.chooser.tier == TL_BLOCKS && may_use_blocks(each) &&
                !(program && program->threads <= 1) && tl_blocks_ready(each, run->dt) &&
                each->blocks.program->threads > 1;
    if (*parallel && each->timed) each->watch = td_stopwatch_start(false); // since this thread may wait for the others
    return TIDE_OK;
}

tide_status tl_each_end(tl_each *each, const tide_run *run) {
    tide_status status = end(each, run->dt);
    tl_budget_leave(each->L);
    return status;
}

bool tl_each_suits_blocks(const tl_each *each) {
    return each->routine.compile && each->routine.chooser.tier == TL_BLOCKS;
}

static tl_each *push_for_query(lua_State *L, int function, const tl_each_desc *desc) {
    tl_each *each = push_runner(L, function, desc);
    each->routine.raises = true;
    each->warm_up = desc->world->blocks ? WARM_UP : 0;
    return each;
}

static bool runs_function(lua_State *L, const tl_each *each, int function) {
    lua_State *keeper = each->routine.keeper;
    lua_pushvalue(L, function);
    lua_xmove(L, keeper, 1);
    bool same = lua_rawequal(keeper, 1, -1);
    lua_pop(keeper, 1);
    return same;
}

static void make_room(lua_State *L, int cache) {
    lua_rawgeti(L, cache, CACHED_COUNT);
    lua_Integer count = lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (count == MAX_CACHED) {
        for (lua_pushnil(L); lua_next(L, cache); lua_rawset(L, cache)) {
            lua_copy(L, -2, -1);
            lua_pushnil(L);
        }
    }
    lua_pushinteger(L, count % MAX_CACHED + 1);
    lua_rawseti(L, cache, CACHED_COUNT);
}

// Closures of one function share a runner among all queries with the same terms, so that a function or a query that is
// written inside a system's `run` is compiled once.
static tl_each *push_shared(lua_State *L, int function, const tl_each_desc *desc) {
    uint64_t terms[TIDE_MAX_TERMS];
    for (size_t i = 0; i < desc->term_count; i++)
        terms[i] = (uint64_t)desc->terms[i].via << 32 | (desc->terms[i].type * 16 + desc->terms[i].access);
    tl_push_slot(L, desc->world, TL_RUNNERS);
    int cache = lua_gettop(L);
    tlb_dump_push(L, function, false);
    lua_pushlstring(L, (const char *)terms, desc->term_count * sizeof *terms);
    lua_concat(L, 2);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, cache) == LUA_TNIL) {
        make_room(L, cache);
        push_for_query(L, function, desc);
        lua_replace(L, -2);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, cache);
    }
    lua_replace(L, cache);
    lua_settop(L, cache);
    return lua_touserdata(L, -1);
}

tl_each *tl_each_for_query(lua_State *L, int function, const tl_each_desc *desc) {
    tl_check_stack(L, 2 * STACK_ROOM);
    tl_each *each = lua_touserdata(L, -1);
    if (each && !each->running && runs_function(L, each, function)) return each;
    lua_pop(L, 1);
    if (lua_iscfunction(L, function)) return push_for_query(L, function, desc);
    each = push_shared(L, function, desc);
    if (each->running) {
        lua_pop(L, 1);
        return push_for_query(L, function, desc);
    }
    lua_pushvalue(L, function);
    tl_routine_replace(&each->routine, L);
    each->blocks.new_root = true;
    return each;
}

static void run_batch(tide_batch *batch) { tl_each_batch(batch->context, batch); }

void tl_each_run_query(lua_State *L, tl_each *each, tide_query *query) {
    tl_world *world = each->routine.signature.world;
    begin(each, L);
    lua_State *outer = tl_enter(world, L);
    tl_world *running = world->module->running;
    world->module->running = world;
    world->calls++;
    tide_deferred_hold(world->core);
    tide_status status = tide_query_each(query, run_batch, each);
    end(each, 0);
    world->calls--;
    world->module->running = running;
    bool failed = each->failed; // since a deferred call may use the runner again
    status = tide_deferred_release(world->core, status);
    tl_leave(world, outer);
    if (failed) lua_error(L);
    tl_check(L, world, status);
}
