// Runs rows in a kernel, and decides when to compile one and when to give up on it for a while.
//
// Lua code never runs while the cells are fresh: they are written back before it, and read again after it.
#include "each/runner.h"
#include "private/direct.h"
#include "state/host.h"

#include <stdio.h>
#include <string.h>

enum {
    EXITS_TO_JUDGE = 32,
    REST = 512,          // rows for other tiers to run before a kernel is tried again
    LONG_REST = 1 << 16, // the same after there was no kernel to be had; twice as many each time
    MOST_DOUBLINGS = 10,
    FREE_COMPILATIONS = 6, // in a row; each one after them waits twice as long as the last
    ROWS_FOR_A_COMPILATION = 2048,
    MAX_LOOKED_UP = 1 << 23, // bytes of cells kept from one batch to the next
};

void tl_blocks_leave(tl_each *each) {
    if (each->blocks.fresh) tlc_mirrors_write(&each->blocks.program->mirrors);
    each->blocks.fresh = false;
}

static void discard(tl_each *each) {
    tl_blocks *blocks = &each->blocks;
    tl_blocks_leave(each);
    if (blocks->program) tlc_program_free(blocks->program);
    blocks->program = NULL;
    blocks->window = (tl_window){0};
    lua_pushnil(each->routine.keeper);
    lua_replace(each->routine.keeper, tl_kernel_slot(each));

    size_t earned = blocks->steady_rows / ROWS_FOR_A_COMPILATION;
    blocks->recent_compilations -=
        earned < blocks->recent_compilations ? (unsigned)earned : blocks->recent_compilations;
    blocks->steady_rows = 0;
    if (blocks->recent_compilations < FREE_COMPILATIONS) return;
    size_t rest = (size_t)REST << (blocks->recent_compilations - FREE_COMPILATIONS);
    blocks->rest = rest < LONG_REST ? rest : LONG_REST;
    blocks->recent_compilations -= rest >= LONG_REST;
    snprintf(blocks->failure, sizeof blocks->failure, "%s",
             "the functions that it calls, or the types of the values that it reads, keep changing; "
             "define its helpers once, outside `run`, and choose among them through a table");
}

static int compile_protected(lua_State *L) {
    tl_each *each = lua_touserdata(L, 1);
    tlc_program *program = tlc_compile(L, &each->routine.signature, each->routine.keeper, each->routine.function_count,
                                       &each->blocks.hints);
    lua_xmove(L, each->routine.keeper, 1);
    lua_replace(each->routine.keeper, tl_kernel_slot(each));
    each->blocks.program = program;
    return 0;
}

static void compile(tl_each *each) {
    tl_blocks *blocks = &each->blocks;
    lua_State *L = each->L;
    blocks->recent_compilations++;
    blocks->new_root = blocks->gave_up = false;
    blocks->failure[0] = '\0';
    lua_pushcfunction(L, compile_protected);
    lua_pushlightuserdata(L, each);
    bool compiled = lua_pcall(L, 1, 0, 0) == LUA_OK;
    if (compiled && blocks->program->kernel) {
        blocks->failures = 0;
        return;
    }
    blocks->rest = (size_t)LONG_REST << blocks->failures;
    blocks->failures += blocks->failures < MOST_DOUBLINGS;
    if (compiled) return;
    // Past the position of the caller of `step`, which tl_raise put in front.
    const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "", *cause = strstr(message, ": ");
    snprintf(blocks->failure, sizeof blocks->failure, "%s", cause ? cause + 2 : message);
    lua_pop(L, 1);
}

static bool refresh(tl_each *each) {
    tl_blocks *blocks = &each->blocks;
    tlc_program *program = blocks->program;
    if (program->types_version != *each->routine.signature.world->types_version) return false;
    for (int i = 0; i < TL_ROOT_WORDS; i++)
        if (program->unreferenced[i] & each->routine.signature.world->parts.roots[i]) return false;
    if (blocks->new_root) {
        lua_pushvalue(each->routine.keeper, 1);
        lua_xmove(each->routine.keeper, program->mirrors.thread, 1);
        blocks->new_root = false;
        if (!tlc_mirrors_replace_root(&program->mirrors)) return false;
    }
    for (unsigned i = 0; i < program->threads; i++) program->workers[i].prepared = false;
    return tlc_mirrors_refresh(&program->mirrors, tlc_hint_change, &blocks->hints);
}

// Whether what stopped every row, such as a type that was not declared yet, may have passed unseen.
static bool is_worth_retrying(const tlc_program *program) {
    if (program->kernel || !program->site_count) return false;
    tlc_cause cause = program->sites[program->last_exit].cause;
    return cause == TLC_EXIT_UNLIKELY || cause == TLC_EXIT_SURPRISE || cause == TLC_EXIT_ERROR;
}

bool tl_blocks_ready(tl_each *each, double dt) {
    tl_blocks *blocks = &each->blocks;
    if (blocks->fresh) return true;
    if (blocks->rest || lua_gethookmask(each->L) & LUA_MASKLINE) return false;
    if (blocks->program && (is_worth_retrying(blocks->program) || !refresh(each))) discard(each);
    if (blocks->program && !blocks->program->kernel) {
        tlc_mirrors_forget(&blocks->program->mirrors);
        blocks->rest = LONG_REST;
    }
    if (!blocks->program && !blocks->rest) {
        compile(each);
        if (blocks->program && blocks->program->kernel && !refresh(each)) discard(each);
    }
    blocks->fresh = blocks->program && blocks->program->kernel;
    blocks->gave_up = false;
    if (blocks->fresh) blocks->program->mirrors.clock.dt.f = dt;
    if (!blocks->fresh && !blocks->rest) blocks->rest = REST;
    return blocks->fresh;
}

static void judge(tl_each *each) {
    tl_blocks *blocks = &each->blocks;
    tl_window window = blocks->window;
    blocks->window = (tl_window){0};
    if (window.unlikely * 4 > window.exits && !blocks->hints.thorough) {
        blocks->hints.thorough = true;
        discard(each);
    } else if (window.surprises * 4 > window.exits && !blocks->hints.any_type) {
        blocks->hints.any_type = blocks->hints.any_table || !blocks->program->tells_tables_apart;
        blocks->hints.any_table = true;
        discard(each);
    } else if (window.exits * 2 > window.rows) {
        blocks->gave_up = true;
        blocks->rest = LONG_REST;
    }
}

static void note_exit(tl_each *each, tlc_site *site) {
    tl_blocks *blocks = &each->blocks;
    site->count++;
    blocks->program->rows++;
    blocks->window.rows++;
    blocks->window.surprises += site->cause == TLC_EXIT_SURPRISE;
    blocks->window.unlikely += site->cause == TLC_EXIT_UNLIKELY;
    if (++blocks->window.exits == EXITS_TO_JUDGE) judge(each);
}

static size_t run_on(tlc_worker *worker, tide_batch *batch, size_t row, size_t end, unsigned *site) {
    if (!worker->prepared) tide_executor_prepare(worker->executor);
    worker->prepared = true;
    return tide_executor_run(worker->executor, batch, row, end, site);
}

size_t tl_blocks_run(tl_each *each, tide_batch *batch, size_t row, size_t end) {
    tl_blocks *blocks = &each->blocks;
    tlc_program *program = blocks->program;
    unsigned site;
    size_t stop = row;
    do {
        stop = run_on(program->workers, batch, stop, end, &site);
    } while (stop < end && site == TIDE_KERNEL_PAUSED && !tl_budget_is_spent(each->L));
    size_t done = stop - row;
    program->rows += done;
    blocks->window.rows += done;
    blocks->steady_rows += done;
    if (stop < end || program->mirrors.passing_size >= MAX_LOOKED_UP) tl_blocks_leave(each);
    if (stop < end && site != TIDE_KERNEL_PAUSED) note_exit(each, &program->sites[site]);
    return stop;
}

void tl_blocks_run_parallel(tl_each *each, tide_batch *batch) {
    tlc_worker *worker = &each->blocks.program->workers[batch->worker];
    if (worker->failed) return;
    size_t stop = run_on(worker, batch, 0, batch->count, NULL);
    worker->rows += stop;
    worker->share = batch->share;
    if (stop < batch->count) worker->failed = batch->entities[stop];
}

tide_entity tl_blocks_end(tl_each *each) {
    tlc_program *program = each->blocks.program;
    tide_entity failed = 0; // the first in iteration order, as in the interpreter
    unsigned share = 0;
    tide_function_forget_retry(each->routine.signature.world->core);
    if (!program) return 0;
    tl_blocks_leave(each);
    tlc_mirrors_forget(&program->mirrors);
    for (unsigned i = program->threads; i-- > 0;) {
        tlc_worker *worker = &program->workers[i];
        if (worker->failed && (!failed || worker->share < share)) {
            failed = worker->failed;
            share = worker->share;
        }
        each->rows[TL_BLOCKS] += worker->rows;
        each->blocks.steady_rows += worker->rows;
        program->rows += worker->rows;
        worker->rows = worker->failed = 0;
    }
    return failed;
}
