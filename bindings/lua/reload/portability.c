// Finds what scripts use that may give other results on another platform. It reads their code, so it also sees what has
// not run. A name is followed through locals, upvalues, globals, fields and `require`, to the value that it has now.
#include "bytecode/bytecode.h"
#include "bytecode/known.h"
#include "reload/script.h"
#include "state/message.h"

#include <string.h>

// The stack. FOUND has the lines as a list, and also as keys.
enum { SURVEY = 1, CHUNK, FOUND };

typedef struct survey {
    td_arena arena;
    const tlb_known *known;
} survey;

// One function. Its tables lead from a register, or an upvalue, to its value where that is known.
typedef struct surveyed {
    lua_State *L;
    const survey *survey;
    const tlb_function *function;
    int registers, upvalues;
} surveyed;

static void report_use(const surveyed *s, const tlb_code *code, const char *name, const char *advice) {
    lua_State *L = s->L;
    lua_pushfstring(L, "%s:%d: %s is not portable; %s\n", s->function->where, code->line, name, advice);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, FOUND) != LUA_TNIL) return;
    lua_pop(L, 1);
    lua_pushvalue(L, -1);
    lua_rawseti(L, FOUND, (lua_Integer)lua_rawlen(L, FOUND) + 1);
    lua_pushboolean(L, true);
    lua_rawset(L, FOUND);
}

static void report_if_unportable(const surveyed *s, const tlb_code *code, int index) {
    static const char *const functions[][2] = {
        {"math.sin", "use ecs.math.sin"},   {"math.cos", "use ecs.math.cos"},
        {"math.tan", "use ecs.math.tan"},   {"math.asin", "use ecs.math.asin"},
        {"math.acos", "use ecs.math.acos"}, {"math.atan", "use ecs.math.atan"},
        {"math.exp", "use ecs.math.exp"},   {"math.log", "use ecs.math.log"},
        {"math.pow", "use ecs.math.pow"},   {"math.log10", "use ecs.math.log(x, 10)"},
        {"math.sinh", "use ecs.math.exp"},  {"math.cosh", "use ecs.math.exp"},
        {"math.tanh", "use ecs.math.exp"},  {"math.random", "use world:random"},
    };
    lua_rawgeti(s->L, s->registers, index);
    const char *name = tlb_known_name(s->survey->known, lua_tocfunction(s->L, -1));
    lua_pop(s->L, 1);
    for (size_t i = 0; name && i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i][0]) == 0) report_use(s, code, name, functions[i][1]);
}

static void push_known_operand(const surveyed *s, tlb_operand operand) {
    const tlb_constant *constant = operand.source == TLB_CONSTANT ? &s->function->constants[operand.index] : NULL;
    if (!constant)
        lua_rawgeti(s->L, operand.source == TLB_UPVALUE ? s->upvalues : s->registers, operand.index);
    else if (constant->type == LUA_TSTRING)
        lua_pushlstring(s->L, constant->string.data, constant->string.length);
    else if (constant->type == LUA_TNUMBER)
        lua_pushnumber(s->L, constant->is_float ? constant->number : (lua_Number)constant->integer);
    else
        lua_pushnil(s->L);
}

// Pushes what the instruction puts in R[a], or nil if that is not known, and may push more below it.
static void push_known_result(const surveyed *s, const tlb_code *code) {
    lua_State *L = s->L;
    if (code->op == TLB_MOVE) {
        push_known_operand(s, code->x);
        return;
    }
    if (code->op == TLB_GET) {
        push_known_operand(s, code->x);
        push_known_operand(s, code->y);
    } else if (code->op == TLB_CALL) {
        lua_pushglobaltable(L);
        lua_pushliteral(L, "require");
        lua_rawget(L, -2);
        bool requires = lua_rawgeti(L, s->registers, code->a) == LUA_TFUNCTION && lua_rawequal(L, -1, -2);
        if (requires) lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
        if (!requires) lua_pushnil(L);
        lua_rawgeti(L, s->registers, code->a + 1);
    }
    if ((code->op == TLB_GET || code->op == TLB_CALL) && lua_istable(L, -2))
        lua_rawget(L, -2);
    else
        lua_pushnil(L);
}

static void survey_function(lua_State *L, const survey *whole, const tlb_function *function);

static void survey_closure(const surveyed *s, const tlb_function *child) {
    lua_newtable(s->L);
    for (int i = 0; i < child->capture_count; i++) {
        lua_rawgeti(s->L, child->captures[i].local ? s->registers : s->upvalues, child->captures[i].index);
        lua_rawseti(s->L, -2, i);
    }
    survey_function(s->L, s->survey, child);
}

// A function is used where it is called, or handed on to where it cannot be followed.
static void survey_uses(const surveyed *s, const tlb_code *code) {
    tlb_registers read = {{0}};
    bool hands_on = code->op == TLB_CALL || code->op == TLB_RETURN || code->op == TLB_SET || code->op == TLB_SET_LIST ||
                    code->op == TLB_SET_UPVALUE;
    if (hands_on) tlb_add_reads(s->function, code, &read);
    for (int i = 0; hands_on && i < s->function->registers; i++)
        if (tlb_has(&read, i)) report_if_unportable(s, code, i);
    if (code->op == TLB_CLOSURE) survey_closure(s, &s->function->children[code->index]);
    if (code->op != TLB_ARITH || code->index != LUA_OPPOW) return;
    push_known_operand(s, code->y);
    bool squares = code->y.source == TLB_CONSTANT && lua_tonumber(s->L, -1) == 2;
    if (!squares || !s->survey->known->squares_by_multiplying)
        report_use(s, code, "^", "use ecs.math.pow, or math.sqrt");
}

// The table of its upvalues is on top of the stack.
static void survey_function(lua_State *L, const survey *whole, const tlb_function *function) {
    tl_need_stack(L, 0);
    lua_newtable(L);
    const surveyed s = {L, whole, function, lua_gettop(L), lua_gettop(L) - 1};
    for (const tlb_code *code = function->code; code < function->code + function->code_count; code++) {
        tlb_registers written = {{0}};
        survey_uses(&s, code);
        push_known_result(&s, code);
        tlb_add_writes(code, &written);
        for (int i = 0; i < function->registers; i++) {
            if (!tlb_has(&written, i)) continue;
            if (i == code->a) lua_pushvalue(L, -1);
            if (i != code->a) lua_pushnil(L);
            lua_rawseti(L, s.registers, i);
        }
        lua_settop(L, s.registers);
    }
}

static int survey_chunk(lua_State *L) {
    survey *whole = lua_touserdata(L, SURVEY);
    whole->known = tlb_known_of(L);
    const tlb_function *function = tlb_read(L, CHUNK, &whole->arena);
    if (!function) tl_raise(L, "this Lua has a bytecode format of its own");
    lua_newtable(L);
    lua_pushglobaltable(L);
    lua_rawseti(L, -2, 0);
    survey_function(L, whole, function);
    return 0;
}

int tl_script_find_unportable(lua_State *L) {
    survey whole = {.arena.allocator = tl_state_allocator(tl_module_get(L)->main)};
    lua_settop(L, 2);
    lua_pushcfunction(L, survey_chunk);
    lua_pushlightuserdata(L, &whole);
    lua_rotate(L, 1, 2);
    int status = lua_pcall(L, 3, 0, 0);
    td_arena_free(&whole.arena);
    return status == LUA_OK ? 0 : lua_error(L);
}
