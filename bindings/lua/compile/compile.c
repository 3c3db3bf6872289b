// The compiler's driver. It repeats passes until one needs no correction, and then makes the kernel.
#include "bytecode/known.h"
#include "flow/flow.h"
#include "library/library.h"

enum { MAX_PASSES = 16 };

// Another finalizer may still step the world after the program's has run. The version set here makes that step see the
// program as out of date.
void tlc_program_free(tlc_program *program) {
    program->types_version = UINT64_MAX;
    program->site_count = 0;
    for (unsigned i = 0; i < program->threads; i++) tide_executor_free(program->workers[i].executor);
    if (program->workers) {
        tide_allocator allocator = program->mirrors.lasting.allocator;
        allocator.release(allocator.context, program->workers, program->threads * sizeof(tlc_worker),
                          _Alignof(tlc_worker));
    }
    program->workers = NULL;
    program->threads = 0;
    tide_kernel_free(program->kernel);
    program->kernel = NULL;
    tlc_mirrors_free(&program->mirrors);
}

static int collect(lua_State *L) {
    tlc_program_free(luaL_checkudata(L, 1, "ecs.program"));
    return 0;
}

static tlc_program *push_program(lua_State *L, tl_world *world) {
    tlc_program *program = lua_newuserdatauv(L, sizeof *program, 1);
    memset(program, 0, offsetof(tlc_program, mirrors));
    tlc_mirrors_push(L, &program->mirrors, world);
    lua_setiuservalue(L, -2, 1);
    if (luaL_newmetatable(L, "ecs.program")) {
        lua_pushcfunction(L, collect);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, -2);
    return program;
}

static tlc_object *function_object(tlc_compiler *c, int index) {
    tide_tagged function = {{0}, TLC_TAG_NIL};
    if (index == 1 && c->mirrors->root) return c->mirrors->root;
    lua_pushvalue(c->functions, index);
    lua_xmove(c->functions, c->mirrors->thread, 1);
    if (index == 1 ? !tlc_mirrors_pop_root(c->mirrors) : !tlc_mirrors_pop(c->mirrors, &function))
        tl_raise(c->L, "not enough memory");
    return index == 1 ? c->mirrors->root : tlc_object_at(function.value);
}

static void begin_pass(tlc_compiler *c) {
    td_arena_free(&c->pass_arena);
    tlc_builder_reset(&c->b, c->L);
    c->again = false;
    c->program->site_count = 1;
    c->program->last_exit = 0;
    for (tlc_usage *usage = c->usages; usage; usage = usage->next) usage->asked = usage->last_stored = 0;
    for (tlc_mirror *mirror = c->mirrors->first_lasting; mirror; mirror = mirror->next_lasting) {
        mirror->tags = TLC_ALL_TAGS;
        mirror->pinned = mirror->may_be_nil = mirror->stored = false;
    }
    c->pass = (struct tlc_pass){.unrolled = 1};
    c->pass.nil = tlc_single(c, (tlc_atom){.kind = TLC_NIL});
    c->pass.unusable = tlc_single(c, (tlc_atom){.kind = TLC_UNUSABLE});
    c->pass.entity = tlc_append(&c->b, (tide_instruction){.op = TIDE_OP_ENTITY, .type = TIDE_WORD_INT});
    c->b.facts[c->pass.entity].range = (tlc_range){1, (1LL << 53) - 1};
    tlc_new_slots(c, TLC_MAX_RESULTS, 0);
}

static void run_pass(tlc_compiler *c) {
    const tl_signature *signature = c->signature;
    tlc_value arguments[TIDE_MAX_TERMS + 2];
    int count = 0;
    begin_pass(c);
    arguments[count++] = tlc_scalar_value(c, c->pass.entity);
    for (int i = 0; i < signature->column_count; i++)
        arguments[count++] = signature->columns[i].via
                                 ? tlc_via_value(c, i, tlc_owner(c, signature->columns[i].via, c->pass.entity))
                                 : tlc_column_value(c, i, signature->columns[i].readonly);
    if (signature->dt)
        arguments[count++] = tlc_scalar_value(c, tlc_input(&c->b, TIDE_WORD_FLOAT, &c->mirrors->clock.dt, "dt"));
    // A kernel changes no entity's types, so none stops matching between one function and the next.
    for (int i = 1; i <= c->function_count; i++) {
        tlc_call_object(c, function_object(c, i), arguments, count, false);
        tlc_take(c);
    }
    if (tlc_is_live(c)) tlc_finish_row(c);
}

// Also marks the sites that the final program has.
static unsigned causes_of_exits(tlc_compiler *c) {
    unsigned causes = 0;
    for (const tide_instruction *in = c->b.code; in < c->b.code + c->b.count; in++) {
        if (in->op != TIDE_OP_EXIT && !in->site) continue;
        c->program->sites[in->site].reachable = true;
        causes |= 1u << c->program->sites[in->site].cause;
    }
    return causes;
}

static void run_passes(tlc_compiler *c) {
    c->usages = NULL;
    c->lookups = NULL;
    c->named_lookups = 0;
    for (int pass = 0; pass == 0 || c->again; pass++) {
        if (pass == MAX_PASSES) tl_raise(c->L, "its use of shared values changes with each pass");
        run_pass(c);
    }
}

static void add_workers(tlc_compiler *c, unsigned threads) {
    tlc_program *program = c->program;
    tide_allocator allocator = c->arena.allocator;
    program->workers = allocator.allocate(allocator.context, threads * sizeof(tlc_worker), _Alignof(tlc_worker));
    if (!program->workers) tl_raise(c->L, "not enough memory");
    memset(program->workers, 0, threads * sizeof(tlc_worker));
    program->threads = threads;
    for (unsigned i = 0; i < threads; i++)
        if (!(program->workers[i].executor = tide_executor_new(program->kernel))) tl_raise(c->L, "not enough memory");
}

static void make_kernel(tlc_compiler *c) {
    tide_kernel_free(c->program->kernel);
    c->program->kernel = NULL;
    if (!tlc_is_live(c)) return;
    tide_kernel_desc desc = {.instructions = c->b.code, .count = c->b.count, .allocator = c->arena.allocator};
    for (int i = 0; i < c->signature->column_count; i++)
        desc.column_sizes[i] = tide_type_get(c->world, c->signature->columns[i].type)->size;
    if (tide_kernel_new(c->world, &desc, &c->program->kernel) != TIDE_OK) tl_raise(c->L, "%s", tide_error(c->world));
}

static int compile(lua_State *L) {
    tlc_compiler *c = lua_touserdata(L, 1);
    tlc_program *program = c->program;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    c->known = tlb_known_of(L);
    program->sites = TL_TAKE(L, &c->mirrors->lasting, tlc_site, TLC_MAX_SITES);
    program->sites[0] = (tlc_site){.cause = TLC_EXIT_SIZE};
    run_passes(c);
    // A table that the system itself fills was still empty, so it gave no samples.
    if (!tlc_is_live(c) && !c->any_type && causes_of_exits(c) & 1u << TLC_EXIT_SURPRISE) {
        c->any_type = true;
        run_passes(c);
    }
    make_kernel(c);
    // A kernel runs on threads only if errors are its only exits, so with threads the rare cases are worth compiling.
    const unsigned errors = 1u << TLC_EXIT_ERROR, unlikely = 1u << TLC_EXIT_UNLIKELY;
    if ((causes_of_exits(c) & ~errors) == unlikely && (!program->kernel || tide_kernel_threads(program->kernel) > 1)) {
        c->thorough = true;
        run_passes(c);
        make_kernel(c);
    }
    unsigned causes = causes_of_exits(c);
    if (program->kernel) add_workers(c, causes & ~errors ? 1 : tide_kernel_threads(program->kernel));
    return 0;
}

tlc_program *tlc_compile(lua_State *L, const tl_signature *signature, lua_State *functions, int count,
                         tlc_hints *hints) {
    tlc_program *program = push_program(L, signature->world);
    tide_allocator allocator = program->mirrors.lasting.allocator;
    tlc_compiler *c = allocator.allocate(allocator.context, sizeof *c, _Alignof(tlc_compiler));
    if (!c) tl_raise(L, "not enough memory");
    memset(c, 0, offsetof(tlc_compiler, slots));
    c->L = L;
    c->signature = signature;
    c->functions = functions;
    c->function_count = count;
    c->world = signature->world->core;
    c->hints = hints;
    c->program = program;
    c->mirrors = &program->mirrors;
    c->thorough = hints->thorough;
    c->any_type = hints->any_type;
    c->arena.allocator = c->pass_arena.allocator = allocator;
    program->types_version = *signature->world->types_version;

    lua_pushcfunction(L, compile);
    lua_pushlightuserdata(L, c);
    int status = lua_pcall(L, 1, 0, 0);
    td_arena_free(&c->arena);
    td_arena_free(&c->pass_arena);
    allocator.release(allocator.context, c, sizeof *c, _Alignof(tlc_compiler));
    if (status != LUA_OK) {
        tlc_program_free(program);
        lua_error(L);
    }
    tlc_mirrors_seal(&program->mirrors);
    return program;
}
