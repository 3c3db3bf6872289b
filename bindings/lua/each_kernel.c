// Gives each row to the kernel or to the interpreter, and decides when to compile, and when to give up for a while.
// None of those choices can change a result.
//
// Lua code never runs while the cells are fresh: they are written back before it, and read again after it.
#include "each_runner.h"

#include <stdio.h>
#include <string.h>

enum {
    EXITS_TO_JUDGE = 32,
    ORDERED_SHARE = 10,     // a serial kernel is better once one row in so many exits for its order
    REST = 512,             // rows interpreted before a kernel whose rows mostly exit is tried again
    LONG_REST = 1 << 16,    // the same after the compiler failed
    SERIAL_TRIAL = 1 << 14, // rows after which a block kernel is tried again; twice as many each time
    MOST_DOUBLINGS = 7,
    FREE_COMPILATIONS = 6, // in a row; each one after them waits twice as long as the last
    ROWS_FOR_A_COMPILATION = 2048,
    MAX_LOOKED_UP = 1 << 23, // bytes of cells kept from one batch to the next
};

static int program_slot(const tl_each *each) { return each->function_count + each->column_count + 2; }

static void write_back(tl_tier *tier) {
    if (tier->fresh) tlc_cells_write(&tier->program->cells);
    tier->fresh = false;
}

static void discard(tl_each *each) {
    tl_tier *tier = &each->tier;
    write_back(tier);
    if (tier->program) tlc_program_free(tier->program);
    tier->program = NULL;
    tier->window = (tl_window){0};
    lua_pushnil(each->keeper);
    lua_replace(each->keeper, program_slot(each));

    size_t earned = tier->steady_rows / ROWS_FOR_A_COMPILATION;
    tier->recent_compilations -= earned < tier->recent_compilations ? (unsigned)earned : tier->recent_compilations;
    tier->steady_rows = 0;
    if (tier->recent_compilations < FREE_COMPILATIONS) return;
    size_t rest = (size_t)REST << (tier->recent_compilations - FREE_COMPILATIONS);
    tier->rest = rest < LONG_REST ? rest : LONG_REST;
    tier->recent_compilations -= rest >= LONG_REST;
    snprintf(tier->failure, sizeof tier->failure, "%s",
             "is not compiled for now: the functions that it calls, or the types of the values that it reads, keep "
             "changing; define its helpers once, outside `run`, and choose among them through a table");
}

static int compile_protected(lua_State *L) {
    tl_each *each = lua_touserdata(L, 1);
    tlc_program *program = tlc_compile(L, each, &each->tier.hints);
    lua_xmove(L, each->keeper, 1);
    lua_replace(each->keeper, program_slot(each));
    each->tier.program = program;
    return 0;
}

static void compile(tl_each *each) {
    tl_tier *tier = &each->tier;
    lua_State *L = each->L;
    tier->recent_compilations++;
    tier->new_root = tier->gave_up = false;
    tier->failure[0] = '\0';
    lua_pushcfunction(L, compile_protected);
    lua_pushlightuserdata(L, each);
    if (lua_pcall(L, 1, 0, 0) == LUA_OK) {
        if (tier->program->ordered) tl_note_serial(tier, tier->program->ordered);
        return;
    }
    // Past the position of the caller of `step`, which tl_raise put in front.
    const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "", *cause = strstr(message, ": ");
    snprintf(tier->failure, sizeof tier->failure, "is not compiled: %s", cause ? cause + 2 : message);
    lua_pop(L, 1);
    tier->rest = LONG_REST;
}

static bool refresh(tl_each *each) {
    tl_tier *tier = &each->tier;
    tlc_program *program = tier->program;
    if (program->types_version != *each->world->types_version) return false;
    if (tier->new_root) {
        lua_pushvalue(each->keeper, 1);
        lua_xmove(each->keeper, program->cells.thread, 1);
        tier->new_root = false;
        if (!tlc_cells_replace_root(&program->cells)) return false;
    }
    for (unsigned i = 0; i < program->threads; i++) program->workers[i].prepared = false;
    return tlc_cells_refresh(&program->cells, tlc_hint_change, &tier->hints);
}

// Whether the kernel can take the next row. If not, `rest` says for how many rows not to ask again.
static bool is_ready(tl_each *each, double dt) {
    tl_tier *tier = &each->tier;
    if (tier->fresh) return true;
    if (tier->rest) return false;
    each->traced = (lua_gethookmask(each->L) & LUA_MASKLINE) != 0;
    if (each->traced) return false;
    // What stopped every row, such as a type that was not declared yet, may have passed.
    bool worth_retrying = tier->program && !tier->program->kernel && ++tier->rests % (LONG_REST / REST) == 0;
    if (tier->program && (worth_retrying || !refresh(each))) discard(each);
    if (!tier->program && !tier->rest) {
        compile(each);
        if (tier->program && !refresh(each)) discard(each);
    }
    tier->fresh = tier->program && tier->program->kernel;
    if (tier->program && !tier->fresh) tier->steady_rows += REST;
    if (tier->fresh) tier->program->cells.clock.dt.f = dt;
    if (!tier->fresh && !tier->rest) tier->rest = REST;
    return tier->fresh;
}

static const tlc_site *busiest_ordered_site(const tlc_program *program) {
    const tlc_site *busiest = program->sites;
    for (const tlc_site *site = program->sites; site < program->sites + program->site_count; site++)
        if (site->cause == TLC_EXIT_ORDER && (busiest == program->sites || site->count > busiest->count))
            busiest = site;
    return busiest;
}

static void judge(tl_each *each) {
    tl_tier *tier = &each->tier;
    tl_window window = tier->window;
    tier->window = (tl_window){0};
    tier->gave_up = false;
    if (window.ordered * ORDERED_SHARE > window.rows && !tier->program->serial) {
        tl_note_serial(tier, busiest_ordered_site(tier->program));
        tier->hints.serial = true;
        discard(each);
    } else if (window.unlikely * 4 > window.exits) {
        tier->hints.thorough = true;
        discard(each);
    } else if (window.surprises * 4 > window.exits && !tier->hints.any_type) {
        tier->hints.any_type = tier->hints.any_table || !tier->program->tells_tables_apart;
        tier->hints.any_table = true;
        discard(each);
    } else if (window.exits * 2 > window.rows) {
        tier->gave_up = true;
        tier->rest = REST;
    }
}

static void note_exit(tl_each *each, tlc_site *site) {
    tl_tier *tier = &each->tier;
    site->count++;
    tier->program->rows++;
    tier->window.rows++;
    tier->window.ordered += site->cause == TLC_EXIT_ORDER;
    tier->window.surprises += site->cause == TLC_EXIT_SURPRISE;
    tier->window.unlikely += site->cause == TLC_EXIT_UNLIKELY;
    if (++tier->window.exits == EXITS_TO_JUDGE) judge(each);
}

static size_t run_on(tlc_worker *worker, tide_batch *batch, size_t row, size_t end, unsigned *site) {
    if (!worker->prepared) tide_executor_prepare(worker->executor);
    worker->prepared = true;
    return tide_executor_run(worker->executor, batch, row, end, site);
}

// Up to an exit, which it also takes. Returns the next row.
static size_t run_kernel(tl_each *each, tide_batch *batch, size_t row) {
    tl_tier *tier = &each->tier;
    tlc_program *program = tier->program;
    size_t end = batch->limit;
    unsigned site;
    program->cells.clock.event.u = (uintptr_t)batch->event;
    size_t stop = run_on(program->workers, batch, row, end, &site), done = stop - row;
    tier->rows += done;
    program->rows += done;
    tier->window.rows += done;
    tier->steady_rows += done;
    tier->serial_rows += tier->hints.serial ? done : 0;
    if (stop == end && program->cells.passing_size < MAX_LOOKED_UP) return end;
    write_back(tier);
    if (stop == end) return end;
    note_exit(each, &program->sites[site]);
    return tl_interpret(each, batch, stop, stop + 1);
}

static size_t run_interpreter(tl_each *each, tide_batch *batch, size_t row) {
    tl_tier *tier = &each->tier;
    size_t left = batch->count - row;
    size_t next = tl_interpret(each, batch, row, row + (tier->rest && tier->rest < left ? tier->rest : left));
    tier->rest -= next - row < tier->rest ? next - row : tier->rest;
    return next;
}

// A worker may not touch Lua. Its only exits are errors, so it stops, and tl_tier_end raises the error.
static void run_on_worker(tlc_worker *worker, tide_batch *batch) {
    if (worker->failed) return;
    size_t stop = run_on(worker, batch, 0, batch->count, NULL);
    worker->rows += stop;
    worker->share = batch->share;
    if (stop < batch->count) worker->failed = batch->entities[stop];
}

void tl_each_batch(tl_each *each, tide_batch *batch) {
    tl_tier *tier = &each->tier;
    if (batch->scattered) tide_batch_gather(batch);
    if (batch->parallel) {
        run_on_worker(&tier->program->workers[batch->worker], batch);
        return;
    }
    tier->warm_up -= batch->count < tier->warm_up ? batch->count : tier->warm_up;
    size_t row = 0;
    while (row < batch->count && !each->failed) {
        bool compiled = each->compile && !tier->warm_up && is_ready(each, batch->dt);
        if (!tl_row_is_current(batch, row)) break;
        row = compiled ? run_kernel(each, batch, row) : run_interpreter(each, batch, row);
    }
    if (each->failed)
        tide_batch_fail(batch, "%s",
                        each->is_system ? tide_error(batch->world) : "the function of each raised an error");
    batch->done = row; // after the error, which otherwise cannot tell which row failed
}

bool tl_tier_begin(tl_each *each, double dt, bool may_split) {
    tl_tier *tier = &each->tier;
    if (tier->serial_rows >= (size_t)SERIAL_TRIAL << tier->serial_trials) {
        tier->serial_trials += tier->serial_trials < MOST_DOUBLINGS;
        tier->serial_rows = 0;
        tier->hints.serial = false;
        discard(each);
    }
    // Otherwise all waits for the first batch, since there may be none.
    if (!each->compile || !may_split || (tier->program && tier->program->threads <= 1)) return false;
    return is_ready(each, dt) && tier->program->threads > 1;
}

static tide_status raise_again(tl_each *each, tide_entity entity, double dt) {
    tide_world *world = each->world->core;
    tide_batch batch = {.world = world, .count = 1, .limit = 1, .entities = &entity, .dt = dt};
    for (int i = 0; i < each->column_count; i++)
        batch.columns[i] = (void *)tide_get_id(world, entity, each->columns[i].type);
    tl_interpret(each, &batch, 0, 1);
    return each->failed ? TIDE_FAILED
                        : tide_fail(world, "a worker could not finish entity %llu", (unsigned long long)entity);
}

tide_status tl_tier_end(tl_each *each, double dt) {
    tl_tier *tier = &each->tier;
    tlc_program *program = tier->program;
    tide_entity failed = 0; // the first in iteration order, as in the interpreter
    unsigned share = 0;
    if (!program) return TIDE_OK;
    write_back(tier);
    tlc_cells_forget(&program->cells);
    for (unsigned i = program->threads; i-- > 0;) {
        tlc_worker *worker = &program->workers[i];
        if (worker->failed && (!failed || worker->share < share)) {
            failed = worker->failed;
            share = worker->share;
        }
        tier->rows += worker->rows;
        tier->steady_rows += worker->rows;
        program->rows += worker->rows;
        worker->rows = worker->failed = 0;
    }
    return failed ? raise_again(each, failed, dt) : TIDE_OK;
}
