// The life of a program: making it, starting and ending its runs, and beginning again when its constants are stale.
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"
#include "translator.h"

static int collect(lua_State *L) {
    tlg_program *p = luaL_checkudata(L, 1, "ecs.general");
    tlg_free_loops(p);
    td_arena_free(&p->lasting);
    td_arena_free(&p->code);
    td_arena_free(&p->scratch);
    p->refusal = "it has been collected";
    p->notes = NULL;
    return 0;
}

static void reset(tlg_program *p) {
    lua_State *L = p->L;
    p->must_reset = true; // until it is complete
    tlg_free_loops(p);
    td_arena_free(&p->lasting);
    td_arena_free(&p->code);
    p->entry = p->next = p->last = NULL;
    p->assumptions = NULL;
    p->notes = NULL;
    p->size = p->accesses = 0;
    p->generation++;
    for (; p->places; p->places--) {
        lua_pushnil(L);
        lua_replace(L, lua_upvalueindex(TLG_FIRST_PLACE + p->places - 1));
    }
    for (int table = TLG_OBJECTS; table <= TLG_MADE; table++) {
        lua_newtable(L);
        lua_replace(L, lua_upvalueindex(table));
    }
    p->word_count = p->word_capacity = 0;
    tlg_add_word(p, true); // zero stands for no word
    p->row_word = tlg_add_word(p, false);
    p->dt_word = tlg_add_word(p, false);
    p->event_word = tlg_add_word(p, false);
    p->function_words = TL_TAKE(L, &p->lasting, uint16_t, p->function_count);
    for (int i = 0; i < p->function_count; i++) {
        p->function_words[i] = tlg_add_word(p, true);
        lua_rawgeti(L, lua_upvalueindex(TLG_FUNCTIONS), i + 1);
        lua_rawseti(L, lua_upvalueindex(TLG_OBJECTS), p->function_words[i]);
    }
    p->sites = memset(TL_TAKE(L, &p->lasting, tlg_site, 1), 0, sizeof(tlg_site));
    p->types_version = *p->world->types_version;
    p->must_reset = p->must_flush = false;
}

static int run(lua_State *L) {
    tlg_program *p = lua_touserdata(L, 1);
    p->L = L;
    tl_check_stack(L, TLG_GARBAGE + TLG_ROOM);
    if (p->must_reset || p->types_version != *p->world->types_version) reset(p);
    p->floor = 1;
    p->limit = p->floor + TLG_GARBAGE;
    p->epoch++;
    p->runs++;
    p->words[p->dt_word].f = p->batch->dt;
    p->words[p->event_word].u = p->batch->event_number;
    tlg_execute(p, p->entry ? p->entry : tlg_translate(p, NULL));
    return 0;
}

static const char *refusal_of(lua_State *L, tlg_program *p, int index) {
    if (lua_iscfunction(L, index)) return "it is a C function";
    const tlb_function *function = tlb_read(L, index, &p->scratch);
    const char *refusal = !function              ? "this Lua has a bytecode format of its own"
                          : function->unreadable ? "it has a named `...`, a `global` with a value, or too many locals"
                          : !tlg_can_translate(function) ? "it is too long, or has too many local variables"
                                                         : NULL;
    td_arena_free(&p->scratch);
    return refusal;
}

tlg_program *tlg_push(lua_State *L, const tl_signature *signature, int count, bool profiles) {
    int first = lua_gettop(L) - count + 1;
    tl_check_stack(L, TLG_UPVALUE_COUNT + LUA_MINSTACK);
    tlg_program *p = lua_newuserdatauv(L, sizeof *p, 1);
    td_arena empty = {.allocator = tl_state_allocator(signature->world->module->main)};
    *p = (tlg_program){.world = signature->world,
                       .signature = signature,
                       .function_count = count,
                       .profiles = profiles,
                       .must_reset = true,
                       .lasting = empty,
                       .code = empty,
                       .scratch = empty};
    if (luaL_newmetatable(L, "ecs.general")) {
        lua_pushcfunction(L, collect);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, -2);
    int program = lua_gettop(L);
    lua_settop(L, program + TLG_VARYING_FIELDS - 1);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_newtable(L);
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        if (!p->refusal) p->refusal = refusal_of(L, p, first + i);
        lua_pushvalue(L, first + i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_settop(L, program + TLG_UPVALUE_COUNT);
    lua_pushcclosure(L, run, TLG_UPVALUE_COUNT);
    lua_setiuservalue(L, program, 1);
    lua_replace(L, first);
    lua_settop(L, first);
    return p;
}

const char *tlg_refusal(const tlg_program *program) {
    return program->running ? "it is running already" : program->refusal;
}

void tlg_push_run(lua_State *L, int index, tide_batch *batch, size_t row, size_t end) {
    tlg_program *p = lua_touserdata(L, index);
    p->core = batch->world;
    p->counters = tide_world_counters(batch->world);
    p->batch = batch;
    p->row = row - 1;
    p->end = end;
    p->running = true;
    p->calling = NULL;
    lua_getiuservalue(L, index, 1);
    lua_pushlightuserdata(L, p);
}

size_t tlg_finish(tlg_program *p) {
    if (p->translator) td_arena_free(&p->scratch);
    if (p->line) tlg_stop_timing(p);
    p->translator = NULL;
    p->must_reset |= p->translating;
    p->running = p->translating = false;
    return p->row;
}

// Each store is over a value that is there, so none allocates.
void tlg_replace_function(lua_State *L, int index) {
    const tlg_program *p = lua_touserdata(L, index);
    int function = lua_gettop(L), closure = function + 1;
    lua_getiuservalue(L, index, 1);
    lua_getupvalue(L, closure, TLG_FUNCTIONS);
    lua_pushvalue(L, function);
    lua_rawseti(L, -2, 1);
    if (!p->must_reset) {
        int place = tlg_index(p, p->function_words[0]);
        lua_getupvalue(L, closure, TLG_OBJECTS);
        lua_pushvalue(L, function);
        lua_rawseti(L, -2, p->function_words[0]);
        lua_pushvalue(L, function);
        if (place) lua_setupvalue(L, closure, LUA_REGISTRYINDEX - place);
    }
    lua_settop(L, function - 1);
}

static const tlg_program *program_at_level(lua_State *L, int level) {
    lua_Debug frame;
    if (!lua_getstack(L, level, &frame) || !lua_getinfo(L, "f", &frame)) return NULL;
    bool is_program = lua_tocfunction(L, -1) == run;
    lua_pop(L, 1);
    if (!is_program || !lua_getlocal(L, &frame, 1)) return NULL;
    const tlg_program *p = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return p;
}

// In the interpreter a function that made a tail call is no longer on the stack, unless it called a C function. What
// stands in for one of those is a whole chunk.
bool tlg_push_line(lua_State *L, int level) {
    const tlg_program *p = program_at_level(L, level);
    for (const tlg_site *site = p && p->calling ? p->calling->site : NULL; site && site->caller->function;
         site = site->caller) {
        const tlb_function *caller = site->caller->function;
        const tlb_code *call = &caller->code[site->caller_pc];
        bool stands_in = !site->function->where[0] && site->function->vararg && !site->function->parameters;
        if (!caller->where[0] || (call->tail && !stands_in) || !call->line) continue;
        lua_pushfstring(L, "%s:%d: ", caller->where, call->line);
        return true;
    }
    return false;
}

bool tlg_trace(lua_State *L, int level, luaL_Buffer *out) {
    const tlg_program *p = program_at_level(L, level);
    if (!p) return false;
    for (const tlg_site *site = p->calling ? p->calling->site : NULL; site && site->caller->function;
         site = site->caller) {
        const tlb_function *caller = site->caller->function;
        if (!caller->where[0]) continue;
        lua_pushfstring(L, "\n\t%s:%d: in function <%s:%d>", caller->where, caller->code[site->caller_pc].line,
                        caller->where, caller->first_line);
        luaL_addvalue(out);
    }
    return true;
}

const tlg_note *tlg_notes(const tlg_program *program) { return program->notes; }

uint64_t tlg_calls_out(const tlg_program *program) { return program->calls_out; }

unsigned tlg_accesses(const tlg_program *program) { return program->accesses; }
