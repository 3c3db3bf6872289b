// The loop that runs steps.
#include "machine.h"
#include "numbers.h"

#include <string.h>

enum { TURNS_BETWEEN_POLLS = 1 << 14 };

TL_INLINE void push(lua_State *L, int kind, tlg_word word) {
    if (kind >= TLG_STRING)
        lua_pushvalue(L, (int)word.i);
    else if (kind == TLG_FLOAT)
        lua_pushnumber(L, word.f);
    else if (kind == TLG_INT)
        lua_pushinteger(L, word.i);
    else if (kind <= TLG_NIL)
        lua_pushnil(L);
    else
        lua_pushboolean(L, kind == TLG_TRUE);
}

void tlg_push_value(tlg_program *p, tlg_value value) {
    tlg_word word = p->words[value.word];
    if (TL_LIKELY(value.kind != TLG_SPREAD)) {
        push(p->L, value.kind, word);
        return;
    }
    tl_check_stack(p->L, tlg_spread_count(word) + TLG_ROOM);
    for (int i = 0; i < tlg_spread_count(word); i++) lua_pushvalue(p->L, tlg_spread_first(word) + i);
}

// Moves the objects that are listed down to the floor, and drops the rest.
static void keep_only(tlg_program *p, const tlg_list *objects) {
    lua_State *L = p->L;
    int top = lua_gettop(L), floor = p->floor;
    tl_check_stack(L, objects->count + TLG_ROOM);
    for (const tlg_value *value = objects->values; value < objects->values + objects->count; value++) {
        tlg_word *word = &p->words[value->word];
        if (tlg_spread_first(*word) <= floor) continue;
        int index = floor + 1 + lua_gettop(L) - top;
        tlg_push_value(p, *value);
        word->u = word->u >> 32 << 32 | (uint32_t)index;
    }
    int count = lua_gettop(L) - top;
    for (int i = 1; i <= count; i++) lua_copy(L, top + i, floor + i);
    lua_settop(L, floor + count);
    p->limit = floor + count + TLG_GARBAGE;
    tl_check_stack(L, TLG_GARBAGE + TLG_ROOM);
}

// A count hook, such as the time budget's, sees only Lua's own instructions, so a long loop runs some now and then.
static void poll_hook(tlg_program *p, const tlg_turn *turn) {
    if (!(lua_gethookmask(p->L) & LUA_MASKCOUNT)) return;
    int count = lua_gethookcount(p->L);
    tlb_push_excerpt(p->L, turn->function, turn->pc, 0);
    lua_pushinteger(p->L, count < TURNS_BETWEEN_POLLS ? count : TURNS_BETWEEN_POLLS);
    lua_call(p->L, 1, 0);
}

#define D (W[s->d])
#define A (W[s->a])
#define B (W[s->b])
#define C (W[s->c])
#define AT(word) ((int)(word).i)

// Jumping from each step straight to the next lets the processor predict each of those jumps on its own.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wpedantic"
#define TLG_LABEL(name, pushes) &&do_##name,
#define BEGIN_STEPS                                                                                                    \
    static const void *const labels[] = {TLG_STEPS(TLG_LABEL)};                                                        \
    DISPATCH;
#define DISPATCH goto *labels[s->op]
#define STEP(name) do_##name:
#else
#define BEGIN_STEPS                                                                                                    \
    dispatch:                                                                                                          \
    switch (s->op)
#define DISPATCH goto dispatch
#define STEP(name) case TLG_##name:
#endif

#define GO(to)                                                                                                         \
    do {                                                                                                               \
        s = (to);                                                                                                      \
        DISPATCH;                                                                                                      \
    } while (0)
#define REQUIRE(condition)                                                                                             \
    if (!(condition)) GO(s->other)
#define DOES(name, ...)                                                                                                \
    STEP(name) {                                                                                                       \
        __VA_ARGS__;                                                                                                   \
        GO(s + 1);                                                                                                     \
    }
#define TESTS(name, condition) DOES(name, REQUIRE(condition))

// Whatever allocates may run a finalizer.
#define ALLOCATES(work)                                                                                                \
    uint64_t changes = p->counters->changes;                                                                           \
    work;                                                                                                              \
    p->disturbed |= changes != p->counters->changes

// A host's struct may be packed, so these go through memcpy.
#define LOADS(name, type, as) DOES(name, type value; memcpy(&value, A.p + s->n, sizeof value); D.as = value)
#define STORES(name, type, as) DOES(name, type value = (type)B.as; memcpy(A.p + s->n, &value, sizeof value))

// A look-up whose value is not of the expected type leaves it for `other` as an object.
#define LOOKS_UP(name, look_up, test, result) DOES(name, int type = (look_up); D.i = ++top; REQUIRE(test); result)
#define BY_OBJECT (lua_pushvalue(L, AT(B)), lua_rawget(L, AT(A)))
#define BY_INTEGER lua_rawgeti(L, AT(A), (lua_Integer)(B.u + s->c))

// NOLINTNEXTLINE(readability-function-cognitive-complexity, readability-function-size)
void tlg_execute(tlg_program *p, tlg_step *s) {
    lua_State *const L = p->L;
    tlg_word *W = p->words;
    int top = lua_gettop(L), turns = TURNS_BETWEEN_POLLS;
    BEGIN_STEPS {
        STEP(STUB) {
            s = tlg_translate(p, s);
            W = p->words;
            DISPATCH;
        }
        STEP(JUMP) GO(s->other);
        STEP(LOOP) {
            if (TL_LIKELY(top <= p->limit && --turns)) GO(s->other);
            const tlg_turn *turn = s->data;
            keep_only(p, turn->objects);
            top = lua_gettop(L);
            if (turns > 1) {
                turns--;
                GO(s->other);
            }
            turns = TURNS_BETWEEN_POLLS;
            poll_hook(p, turn);
            GO(s->other);
        }
        TESTS(GUARD, ((tlg_guard *)s->data)->epoch == p->epoch || tlg_guard_holds(p, s->data))
        TESTS(HELP, s->as.helper(p, s))
        DOES(HELP_PUSH, bool passed; ALLOCATES(passed = s->as.helper(p, s)); top = lua_gettop(L); REQUIRE(passed))
        DOES(CALL, bool passed = s->as.helper(p, s); top = lua_gettop(L); REQUIRE(passed))
        DOES(STEADY, bool disturbed = p->disturbed; p->disturbed = false; REQUIRE(!disturbed))
        STEP(ROW) {
            size_t row = ++p->row;
            if (row >= p->end || !tl_row_is_current(p->batch, row)) return;
            if (top > p->limit) lua_settop(L, top = p->floor);
            D.u = p->batch->entities[row];
            GO(s + 1);
        }
        DOES(COLUMN, REQUIRE(p->batch->columns[s->n]);
             D.p = tide_batch_value(p->batch, (size_t)s->n, p->row, s->as.size))

        DOES(MOVE, D = A)
        DOES(MOVE_TWO, D = A; C = B)
        DOES(FOR_INT, REQUIRE(B.u); B.u--; D.u = A.u + C.u)
        DOES(FOR_FLOAT, double next = A.f + C.f; REQUIRE(0 < C.f ? next <= B.f : B.f <= next); D.f = next)

        DOES(IADD, D.u = A.u + B.u)
        DOES(ISUB, D.u = A.u - B.u)
        DOES(IMUL, D.u = A.u * B.u)
        DOES(IDIV, REQUIRE(B.i); D.i = tlg_divide(A.i, B.i))
        DOES(IMOD, REQUIRE(B.i); D.i = tlg_modulo(A.i, B.i))
        DOES(AND, D.u = A.u & B.u)
        DOES(OR, D.u = A.u | B.u)
        DOES(XOR, D.u = A.u ^ B.u)
        DOES(SHL, D.u = tlg_shift_left(A.u, B.i))
        DOES(SHR, D.u = tlg_shift_left(A.u, (lua_Integer)(0 - B.u)))
        DOES(IABS, D.u = A.i < 0 ? 0 - A.u : A.u)
        DOES(IMIN, D.i = B.i < A.i ? B.i : A.i)
        DOES(IMAX, D.i = A.i < B.i ? B.i : A.i)
        DOES(FADD, D.f = A.f + B.f)
        DOES(FSUB, D.f = A.f - B.f)
        DOES(FMUL, D.f = A.f * B.f)
        DOES(FDIV, D.f = A.f / B.f)
        DOES(FMOD, D.f = tlg_float_modulo(A.f, B.f))
        DOES(FNEG, D.f = -A.f)
        DOES(FABS, D.f = fabs(A.f))
        DOES(FMIN, D.f = B.f < A.f ? B.f : A.f)
        DOES(FMAX, D.f = A.f < B.f ? B.f : A.f)
        DOES(SQRT, D.f = sqrt(A.f))
        DOES(UNARY, D.f = s->as.unary(A.f))
        DOES(BINARY, D.f = s->as.binary(A.f, B.f))
        DOES(TO_FLOAT, D.f = (double)A.i)
        DOES(TO_INT, double x = A.f; REQUIRE(tlg_fits_integer(x) && (double)(lua_Integer)x == x); D.i = (lua_Integer)x)
        DOES(FLOOR, double x = A.f; REQUIRE(tlg_fits_integer(x)); D.i = (lua_Integer)x - (x < (double)(lua_Integer)x))
        DOES(CEIL, double x = A.f; REQUIRE(tlg_fits_integer(x)); D.i = (lua_Integer)x + (x > (double)(lua_Integer)x))

        // `n` is the outcome with which these go on.
        TESTS(ILT, (A.i < B.i) == s->n)
        TESTS(ILE, (A.i <= B.i) == s->n)
        TESTS(IEQ, (A.i == B.i) == s->n)
        TESTS(FLT, (A.f < B.f) == s->n)
        TESTS(FLE, (A.f <= B.f) == s->n)
        TESTS(FEQ, (A.f == B.f) == s->n)
        TESTS(SAME, lua_rawequal(L, AT(A), AT(B)) == s->n)
        TESTS(WITHIN, A.u - B.u <= C.u - B.u)
        TESTS(IS, lua_topointer(L, AT(A)) == s->as.identity)

        DOES(AS_INT, REQUIRE(lua_isinteger(L, AT(A))); D.i = lua_tointeger(L, AT(A)))
        DOES(AS_FLOAT, REQUIRE(lua_type(L, AT(A)) == LUA_TNUMBER && !lua_isinteger(L, AT(A)));
             D.f = lua_tonumber(L, AT(A)))
        TESTS(AS_TYPE, lua_type(L, AT(A)) == s->n)
        TESTS(AS_BOOLEAN, lua_type(L, AT(A)) == LUA_TBOOLEAN && lua_toboolean(L, AT(A)) == s->n)
        DOES(BOX, push(L, s->n, A); D.i = ++top)

        LOOKS_UP(GET_INT, BY_OBJECT, type == LUA_TNUMBER && lua_isinteger(L, top), D.i = lua_tointeger(L, top))
        LOOKS_UP(GET_FLOAT, BY_OBJECT, type == LUA_TNUMBER && !lua_isinteger(L, top), D.f = lua_tonumber(L, top))
        LOOKS_UP(GET_TYPE, BY_OBJECT, type == s->n, (void)0)
        LOOKS_UP(AT_INT, BY_INTEGER, type == LUA_TNUMBER && lua_isinteger(L, top), D.i = lua_tointeger(L, top))
        LOOKS_UP(AT_FLOAT, BY_INTEGER, type == LUA_TNUMBER && !lua_isinteger(L, top), D.f = lua_tonumber(L, top))
        LOOKS_UP(AT_TYPE, BY_INTEGER, type == s->n, (void)0)
        DOES(SET, lua_pushvalue(L, AT(B)); push(L, s->n, C); lua_rawset(L, AT(A)))
        DOES(SET_AT, push(L, s->n, C); lua_rawseti(L, AT(A), B.i))
        DOES(LENGTH, D.u = lua_rawlen(L, AT(A)))
        DOES(BARE, int has = lua_getmetatable(L, AT(A)); top += has; REQUIRE(!has))
        DOES(HAS_METATABLE, REQUIRE(lua_getmetatable(L, AT(A))); REQUIRE(lua_topointer(L, ++top) == s->as.identity))
        DOES(NEW_TABLE, ALLOCATES(lua_createtable(L, AT(A), s->n)); D.i = ++top)
        DOES(UPVALUE, lua_getupvalue(L, AT(A), s->n); D.i = ++top)

        DOES(FIND, const void *value = tide_get_id(p->core, A.u, (tide_type_id)s->n); REQUIRE(value);
             D.p = (char *)value)
        TESTS(HAS, tide_has_id(p->core, A.u, (tide_type_id)s->n))
        DOES(ITEM, tide_list list; memcpy(&list, A.p + s->n, sizeof list); REQUIRE(B.u - 1 < list.count);
             D.p = (char *)list.items + (B.u - 1) * s->as.size)
        DOES(SLOT, REQUIRE(B.u - 1 < C.u); D.p = A.p + s->n + (B.u - 1) * s->as.size)
        DOES(COPY, memmove(A.p + s->n, B.p + C.i, s->as.size))
        LOADS(LOAD_I8, int8_t, i) // NOLINT(bugprone-signed-char-misuse, cert-str34-c)
        LOADS(LOAD_I16, int16_t, i)
        LOADS(LOAD_I32, int32_t, i)
        LOADS(LOAD_U8, uint8_t, i)
        LOADS(LOAD_U16, uint16_t, i)
        LOADS(LOAD_U32, uint32_t, i)
        LOADS(LOAD_F32, float, f)
        LOADS(LOAD_64, uint64_t, u)
        STORES(STORE_8, uint8_t, u)
        STORES(STORE_16, uint16_t, u)
        STORES(STORE_32, uint32_t, u)
        STORES(STORE_F32, float, f)
        STORES(STORE_64, uint64_t, u)
    }
}
