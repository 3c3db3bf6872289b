// Calls `each` functions in the Lua interpreter, which defines what they mean. An argument that cannot escape is one
// reference, aimed at each entity in turn, so that a loop makes no garbage.
#include "each/runner.h"

typedef struct rows {
    tl_each *each;
    tide_batch *batch;
    size_t row, end;
    size_t sizes[TIDE_MAX_TERMS]; // of the columns whose addresses are lent to their references, or else zero
    bool unwatched[TIDE_MAX_TERMS];
} rows;

// The stack of run_rows: its argument, the first function, and a copy of each reused reference.
enum { FIRST_FUNCTION = 2, FIRST_REFERENCE };

static void push_kept(lua_State *L, const tl_each *each, int index) {
    lua_pushvalue(each->routine.keeper, index);
    lua_xmove(each->routine.keeper, L, 1);
}

static tl_ref *push_new_reference(lua_State *L, const tl_each *each, int argument, uint64_t owner) {
    if (argument == each->routine.signature.column_count)
        return tl_ref_push(L, each->routine.signature.world, TL_EVENT, owner, each->routine.signature.event, true);
    const tl_column *column = &each->routine.signature.columns[argument];
    return tl_ref_push(L, each->routine.signature.world, TL_COMPONENT, owner, column->type, column->readonly);
}

static void push_reused_references(lua_State *L, tl_each *each) {
    for (int i = 0; i < each->routine.signature.column_count + (each->routine.signature.event != 0); i++) {
        int slot = tl_kernel_slot(each) + 1 + i;
        if (!each->reused[i] && each->reusable >> i & 1) {
            each->reused[i] = push_new_reference(L, each, i, 0);
            lua_xmove(L, each->routine.keeper, 1);
            lua_replace(each->routine.keeper, slot);
        }
        push_kept(L, each, slot);
    }
}

static inline void push_reference(lua_State *L, const tl_each *each, int argument, uint64_t owner) {
    // A debugger can take hold of any local.
    if (!each->reused[argument] || each->routine.traced) {
        push_new_reference(L, each, argument, owner);
        return;
    }
    each->reused[argument]->owner = owner;
    lua_pushvalue(L, FIRST_REFERENCE + argument);
}

// Calls the function on top of the stack. Once a function has run for the entity, the batch may be out of date.
static inline void call(lua_State *L, const tl_each *each, const tide_batch *batch, tide_entity entity, bool first) {
    lua_pushinteger(L, (lua_Integer)entity);
    for (int i = 0; i < each->routine.signature.column_count; i++) {
        const tl_column *column = &each->routine.signature.columns[i];
        tide_entity owner = tl_owner_via(batch->world, column->via, entity);
        if (column->optional && !(first ? batch->columns[i] != NULL : tide_has_id(batch->world, owner, column->type)))
            lua_pushnil(L);
        else if (each->tags[i])
            lua_pushboolean(L, true);
        else
            push_reference(L, each, i, owner);
    }
    if (each->routine.signature.event)
        push_reference(L, each, each->routine.signature.column_count, batch->event_number);
    else if (each->routine.signature.dt)
        lua_pushnumber(L, batch->dt);
    lua_call(L, 1 + each->routine.signature.column_count + !each->routine.raises, 0);
}

// Holds until the batch's limit drops. A batch of one row may be a loose entity's, whose limit misses some changes.
static void plan_loans(rows *work) {
    const tl_each *each = work->each;
    tide_batch *batch = work->batch;
    for (int i = 0; i < each->routine.signature.column_count; i++) {
        bool lent = batch->count > 1 && each->reused[i] && batch->columns[i];
        work->sizes[i] = lent ? tide_type_get(batch->world, each->routine.signature.columns[i].type)->size : 0;
        work->unwatched[i] = lent && !tide_batch_mark(batch, (size_t)i, work->row, 0);
    }
}

static bool start_row(rows *work) {
    tide_batch *batch = work->batch;
    if (work->row >= batch->limit) {
        if (!tl_row_is_current(batch, work->row)) return false;
        plan_loans(work);
    }
    for (int i = 0; i < work->each->routine.signature.column_count; i++) {
        if (!work->sizes[i]) continue;
        char *row = tide_batch_value(batch, (size_t)i, work->row, work->sizes[i]);
        tl_ref_lend(work->each->reused[i], batch, row, work->unwatched[i]);
    }
    return true;
}

static int run_rows(lua_State *L) {
    rows *work = (rows *)lua_touserdata(L, 1);
    tl_each *each = work->each;
    tide_batch *batch = work->batch;
    luaL_checkstack(L, 2 * each->routine.signature.column_count + LUA_MINSTACK, NULL);
    // A migration can make a tag of a component, or the reverse.
    for (int i = 0; i < each->routine.signature.column_count; i++)
        each->tags[i] = !tide_type_get(batch->world, each->routine.signature.columns[i].type)->field_count;
    each->routine.traced = lua_gethookmask(L) & LUA_MASKLINE;
    push_kept(L, each, 1);
    push_reused_references(L, each);
    plan_loans(work);
    for (; work->row < work->end && start_row(work); work->row++) {
        tide_entity entity = batch->entities[work->row];
        lua_pushvalue(L, FIRST_FUNCTION);
        call(L, each, batch, entity, true);
        for (int i = 2; i <= each->routine.function_count; i++) {
            if (!tl_still_matches(batch, entity)) break;
            push_kept(L, each, i);
            call(L, each, batch, entity, false);
        }
    }
    return 0;
}

size_t tl_interpret(tl_each *each, tide_batch *batch, size_t row, size_t end) {
    lua_State *L = each->L;
    rows work;
    work.each = each;
    work.batch = batch;
    work.row = row;
    work.end = end;
    lua_pushcfunction(L, run_rows);
    lua_pushlightuserdata(L, &work);
    each->failed = !each->routine.raises ? tl_call(L, each->routine.signature.world, 1, 0) != TIDE_OK
                                         : lua_pcall(L, 1, 0, 0) != LUA_OK;
    for (int i = 0; i < each->routine.signature.column_count; i++)
        if (each->reused[i]) tl_ref_end_loan(each->reused[i]);
    if (!each->failed) return work.row;

    // A message handler may have kept the arguments.
    for (int i = 0; i < TL_MAX_ARGUMENTS; i++) each->reused[i] = NULL;
    return work.row + 1;
}
