// The loop that runs steps.
#include "machine.h"
#include "private/numbers.h"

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

void tlg_keep_only(tlg_program *p, const tlg_list *objects) {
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
    tlb_push_excerpt(p->L, turn->function, turn->pc, TLB_SPIN);
    lua_pushinteger(p->L, count < TURNS_BETWEEN_POLLS ? count : TURNS_BETWEEN_POLLS);
    lua_call(p->L, 1, 0);
}

// What each step does. `last` is the float that the step before it gave, if it gave one.
// clang-format off
#define D (W[s->d])
#define A (W[s->a])
#define B (W[s->b])
#define C (W[s->c])
#define AT(word) ((int)(word).i)
#define GO(to) do { s = (to); DISPATCH; } while (0)
#define REQUIRE(condition) if (!(condition)) { last = 0; GO(s->other); }
#define FLOAT(value) D.f = given = (value)

#define DO_STUB s = tlg_translate(p, s); W = p->words; last = p->last_float; DISPATCH
#define DO_JUMP REQUIRE(false)
#define DO_LOOP \
    REQUIRE(!TL_LIKELY(top <= p->limit && --turns)); \
    tlg_keep_only(p, ((tlg_turn *)s->data)->objects); \
    top = lua_gettop(L); \
    REQUIRE(--turns < 1); \
    turns = TURNS_BETWEEN_POLLS; \
    poll_hook(p, s->data); \
    REQUIRE(false)
#define DO_GUARD REQUIRE(((tlg_guard *)s->data)->epoch == p->epoch || tlg_guard_holds(p, s->data))
#define DO_HELP REQUIRE(s->as.helper(p, s))
#define DO_HELP_PUSH bool passed; ALLOCATES(passed = s->as.helper(p, s)); top = lua_gettop(L); REQUIRE(passed)
#define DO_CALL bool passed = s->as.helper(p, s); top = lua_gettop(L); REQUIRE(passed)
#define DO_STEADY bool disturbed = p->disturbed; p->disturbed = false; REQUIRE(!disturbed)
#define DO_ROW \
    size_t row = ++p->row; \
    if (row >= p->end || !tl_row_is_current(p->batch, row)) return; \
    if (top > p->limit) lua_settop(L, top = p->floor); \
    D.u = p->batch->entities[row]
#define DO_COLUMN REQUIRE(p->batch->columns[s->n]); D.p = tide_batch_value(p->batch, (size_t)s->n, p->row, s->as.size)
#define DO_MOVE D = A
#define DO_FOR_INT REQUIRE(B.u); B.u--; D.u = A.u + C.u
#define DO_FOR_FLOAT double next = A.f + C.f; REQUIRE(0 < C.f ? next <= B.f : B.f <= next); D.f = next

// Whatever allocates may run a finalizer.
#define ALLOCATES(work) uint64_t changes = p->counters->changes; work; p->disturbed |= changes != p->counters->changes

#define DO_IADD D.u = A.u + B.u
#define DO_ISUB D.u = A.u - B.u
#define DO_IMUL D.u = A.u * B.u
#define DO_IDIV REQUIRE(B.i); D.i = td_integer_div(A.i, B.i)
#define DO_IMOD REQUIRE(B.i); D.i = td_integer_mod(A.i, B.i)
#define DO_AND D.u = A.u & B.u
#define DO_OR D.u = A.u | B.u
#define DO_XOR D.u = A.u ^ B.u
#define DO_SHL D.u = td_shift_left(A.u, B.u)
#define DO_SHR D.u = td_shift_left(A.u, 0 - B.u)
#define DO_IABS D.u = A.i < 0 ? 0 - A.u : A.u
#define DO_IMIN D.i = B.i < A.i ? B.i : A.i
#define DO_IMAX D.i = A.i < B.i ? B.i : A.i

// These have variants, which take `x` or `y` from `last`.
#define ON_FADD(x, y) FLOAT((x) + (y))
#define ON_FSUB(x, y) FLOAT((x) - (y))
#define ON_FMUL(x, y) FLOAT((x) * (y))
#define ON_FDIV(x, y) FLOAT((x) / (y))
#define ON_SQRT(x, y) FLOAT(sqrt(x))
#define ON_FLOOR(x, y) REQUIRE(td_fits_integer(x)); D.i = (lua_Integer)(x) - ((x) < (double)(lua_Integer)(x))
#define ON_FLT(x, y) REQUIRE((x) < (y))
#define ON_FLE(x, y) REQUIRE((x) <= (y))
#define ON_STORE_F32(x, y) STORE(float, y)
#define DO_FADD ON_FADD(A.f, B.f)
#define DO_FSUB ON_FSUB(A.f, B.f)
#define DO_FMUL ON_FMUL(A.f, B.f)
#define DO_FDIV ON_FDIV(A.f, B.f)
#define DO_SQRT ON_SQRT(A.f, B.f)
#define DO_FLOOR ON_FLOOR(A.f, B.f)
#define DO_FLT ON_FLT(A.f, B.f)
#define DO_FLE ON_FLE(A.f, B.f)
#define DO_STORE_F32 ON_STORE_F32(A.f, B.f)
#define DO_FADD_A ON_FADD(last, B.f)
#define DO_FADD_B ON_FADD(A.f, last)
#define DO_FSUB_A ON_FSUB(last, B.f)
#define DO_FSUB_B ON_FSUB(A.f, last)
#define DO_FMUL_AB ON_FMUL(last, last)
#define DO_FMUL_A ON_FMUL(last, B.f)
#define DO_FMUL_B ON_FMUL(A.f, last)
#define DO_FDIV_A ON_FDIV(last, B.f)
#define DO_FDIV_B ON_FDIV(A.f, last)
#define DO_SQRT_A ON_SQRT(last, B.f)
#define DO_FLOOR_A ON_FLOOR(last, B.f)
#define DO_FLT_A ON_FLT(last, B.f)
#define DO_FLT_B ON_FLT(A.f, last)
#define DO_FLE_A ON_FLE(last, B.f)
#define DO_FLE_B ON_FLE(A.f, last)
#define DO_STORE_F32_B ON_STORE_F32(A.f, last)

#define DO_FMOD FLOAT(td_float_mod(A.f, B.f))
#define DO_FNEG FLOAT(-A.f)
#define DO_FABS FLOAT(fabs(A.f))
#define DO_FMIN FLOAT(B.f < A.f ? B.f : A.f)
#define DO_FMAX FLOAT(A.f < B.f ? B.f : A.f)
#define DO_UNARY FLOAT(s->as.unary(A.f))
#define DO_BINARY FLOAT(s->as.binary(A.f, B.f))
#define DO_TO_FLOAT FLOAT((double)A.i)
#define DO_TO_INT double x = A.f; REQUIRE(td_fits_integer(x) && (double)(lua_Integer)x == x); D.i = (lua_Integer)x
#define DO_CEIL double x = A.f; REQUIRE(td_fits_integer(x)); D.i = (lua_Integer)x + (x > (double)(lua_Integer)x)

#define DO_ILT REQUIRE(A.i < B.i)
#define DO_ILE REQUIRE(A.i <= B.i)
#define DO_IEQ REQUIRE(A.i == B.i)
#define DO_INE REQUIRE(A.i != B.i)
#define DO_FEQ REQUIRE(A.f == B.f)
#define DO_NOT_FLT REQUIRE(!(A.f < B.f))
#define DO_SAME REQUIRE(lua_rawequal(L, AT(A), AT(B)) == s->n)
#define DO_WITHIN REQUIRE(A.u - B.u <= C.u - B.u)
#define DO_IS REQUIRE(lua_topointer(L, AT(A)) == s->as.identity)

#define DO_AS_INT REQUIRE(lua_isinteger(L, AT(A))); D.i = lua_tointeger(L, AT(A))
#define DO_AS_FLOAT REQUIRE(lua_type(L, AT(A)) == LUA_TNUMBER && !lua_isinteger(L, AT(A))); FLOAT(lua_tonumber(L, AT(A)))
#define DO_AS_TYPE REQUIRE(lua_type(L, AT(A)) == s->n)
#define DO_AS_BOOLEAN REQUIRE(lua_type(L, AT(A)) == LUA_TBOOLEAN && lua_toboolean(L, AT(A)) == s->n)
#define DO_BOX push(L, s->n, A); D.i = ++top

// A look-up whose value is not of the expected type leaves it for `other` as an object.
#define BY_OBJECT lua_pushvalue(L, AT(B)); int type = lua_rawget(L, AT(A)); D.i = ++top
#define BY_INTEGER int type = lua_rawgeti(L, AT(A), B.i); D.i = ++top
#define TAKE_INT REQUIRE(type == LUA_TNUMBER && lua_isinteger(L, top)); D.i = lua_tointeger(L, top)
#define TAKE_FLOAT REQUIRE(type == LUA_TNUMBER && !lua_isinteger(L, top)); FLOAT(lua_tonumber(L, top))
#define DO_GET_INT BY_OBJECT; TAKE_INT
#define DO_GET_FLOAT BY_OBJECT; TAKE_FLOAT
#define DO_GET_TYPE BY_OBJECT; REQUIRE(type == s->n)
#define DO_AT_INT BY_INTEGER; TAKE_INT
#define DO_AT_FLOAT BY_INTEGER; TAKE_FLOAT
#define DO_AT_TYPE BY_INTEGER; REQUIRE(type == s->n)
#define DO_SET lua_pushvalue(L, AT(B)); push(L, s->n, C); lua_rawset(L, AT(A))
#define DO_SET_AT push(L, s->n, C); lua_rawseti(L, AT(A), B.i)
#define DO_LENGTH D.u = lua_rawlen(L, AT(A))
#define DO_BARE int has = lua_getmetatable(L, AT(A)); top += has; REQUIRE(!has)
#define DO_HAS_METATABLE REQUIRE(lua_getmetatable(L, AT(A))); REQUIRE(lua_topointer(L, ++top) == s->as.identity)
#define DO_NEW_TABLE ALLOCATES(lua_createtable(L, AT(A), s->n)); D.i = ++top
#define DO_UPVALUE lua_getupvalue(L, AT(A), s->n); D.i = ++top

#define DO_FIND const void *value = tide_get_id(p->core, A.u, (tide_type_id)s->n); REQUIRE(value); D.p = (char *)value
#define DO_HAS REQUIRE(tide_has_id(p->core, A.u, (tide_type_id)s->n))
#define DO_ITEM \
    tide_list list; \
    memcpy(&list, A.p + s->n, sizeof list); \
    REQUIRE(B.u - 1 < list.count); \
    D.p = (char *)list.items + (B.u - 1) * s->as.size
#define DO_SLOT REQUIRE(B.u - 1 < C.u); D.p = A.p + s->n + (B.u - 1) * s->as.size
#define DO_COPY memmove(A.p + s->n, B.p + C.i, s->as.size)

// A host's struct may be packed, so these go through memcpy.
#define LOAD(type) type value; memcpy(&value, A.p + s->n, sizeof value)
#define STORE(type, from) type value = (type)(from); memcpy(A.p + s->n, &value, sizeof value)
#define DO_LOAD_I8 LOAD(int8_t); D.i = (lua_Integer)value
#define DO_LOAD_I16 LOAD(int16_t); D.i = value
#define DO_LOAD_I32 LOAD(int32_t); D.i = value
#define DO_LOAD_U8 LOAD(uint8_t); D.i = value
#define DO_LOAD_U16 LOAD(uint16_t); D.i = value
#define DO_LOAD_U32 LOAD(uint32_t); D.i = value
#define DO_LOAD_64 LOAD(uint64_t); D.u = value
#define DO_LOAD_F32 LOAD(float); FLOAT(value)
#define DO_LOAD_F64 LOAD(double); FLOAT(value)
#define DO_STORE_8 STORE(uint8_t, B.u)
#define DO_STORE_16 STORE(uint16_t, B.u)
#define DO_STORE_32 STORE(uint32_t, B.u)
#define DO_STORE_64 STORE(uint64_t, B.u)

// Jumping from each step straight to the next lets the processor predict each of those jumps on its own.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wpedantic"
#define STEP_LABEL(name, traits) &&do_##name,
#define VARIANT_LABEL(name, a, b, suffix) &&do_##name##suffix,
#define PAIR_LABEL(first, second) &&do_##first##_##second,
#define BEGIN_STEPS \
    static const void *const labels[] = {TLG_STEPS(STEP_LABEL) TLG_VARIANTS(VARIANT_LABEL) TLG_PAIRS(PAIR_LABEL)}; \
    DISPATCH;
#define DISPATCH goto *labels[s->code]
#define CASE(name) do_##name:
#else
#define BEGIN_STEPS dispatch: switch (s->code)
#define DISPATCH goto dispatch
#define CASE(name) case TLG_##name:
#endif

// Every step sets `last`, so that the compiler need not keep it across a call.
#define RUN(work) { double given = 0; work; last = given; s++; }
#define STEP_CASE(name, traits) CASE(name) RUN(DO_##name) DISPATCH;
#define VARIANT_CASE(name, a, b, suffix) CASE(name##suffix) RUN(DO_##name##suffix) DISPATCH;
#define PAIR_CASE(first, second) CASE(first##_##second) RUN(DO_##first) RUN(DO_##second) DISPATCH;
// clang-format on

// NOLINTNEXTLINE(readability-function-cognitive-complexity, readability-function-size)
void tlg_execute(tlg_program *p, tlg_step *s) {
    lua_State *const L = p->L;
    tlg_word *W = p->words;
    double last = 0;
    int top = lua_gettop(L), turns = TURNS_BETWEEN_POLLS;
    BEGIN_STEPS {
        TLG_STEPS(STEP_CASE)
        TLG_VARIANTS(VARIANT_CASE)
        TLG_PAIRS(PAIR_CASE)
    }
}
