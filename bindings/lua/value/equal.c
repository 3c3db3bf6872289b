// ecs.equal. A table that is compared with a reference counts as the value it would be if it were written there.
// Tables are compared from a list of pending pairs, so neither depth nor cycles matter.
#include "ref/part.h"
#include "state/table.h"
#include "state/vector.h"
#include "value/read.h"
#include "value/write.h"

enum { FIRST = 1, SECOND, PENDING, SEEN, A, B };

static bool scalars_equal(lua_State *L, int a, int b) {
    if (lua_rawequal(L, a, b)) return true;
    if (lua_type(L, a) != LUA_TNUMBER || lua_type(L, b) != LUA_TNUMBER) return false;
    return lua_tonumber(L, a) != lua_tonumber(L, a) && lua_tonumber(L, b) != lua_tonumber(L, b);
}

static bool is_compound(lua_State *L, int index) { return lua_istable(L, index) || tl_to_ref(L, index); }

typedef enum verdict { DIFFERENT, SAME, UNDECIDED } verdict;

// The core compares an `any` by its box, so where there is one only a match is final.
static verdict compare_values(const tide_type *type, const void *a, const void *b) {
    return tide_value_equal(type, a, b) ? SAME : type->has_any ? UNDECIDED : DIFFERENT;
}

// A table that is to be written like the reference's value.
typedef struct written {
    tl_scratch *scratch;
    const tl_ref *like;
    int index;
} written;

static void *convert_like(tl_scratch *scratch, const tl_ref *ref, const tide_type *type, int index, bool *misfit) {
    const tide_field *field = ref->depth && !tl_ref_is_detached(ref) ? tl_segments_of(ref)[ref->depth - 1].field : NULL;
    return field ? tl_convert_field(scratch, field, index, NULL, misfit) : tl_try_convert(scratch, type, index, misfit);
}

static tl_location find_written(lua_State *L, const void *context) {
    const written *table = context;
    tl_location location;
    do location = tl_ref_read(L, table->like);
    while (!(location.value = convert_like(table->scratch, table->like, location.type, table->index, NULL)));
    return location;
}

// If it is undecided, the table is replaced with the full form of its value.
static verdict compare_with_table(lua_State *L, const tl_ref *ref, int index) {
    tl_scratch scratch;
    tl_location location;
    const void *value;
    bool misfit = false;
    tl_scratch_start(&scratch, L, ref->world);
    do location = tl_ref_read(L, ref);
    while (!(value = convert_like(&scratch, ref, location.type, index, &misfit)) && !misfit);
    if (misfit) return DIFFERENT;
    verdict result = compare_values(location.type, location.value, value);
    tl_scratch_free(&scratch);
    if (result != UNDECIDED) return result;
    tl_push_copy(L, ref->world, find_written, &(written){&scratch, ref, index}, TL_UNORDERED, &scratch);
    lua_replace(L, index);
    return UNDECIDED;
}

// Compares a pair that holds a reference, or leaves two tables in its place.
static verdict compare_references(lua_State *L, int a, int b) {
    const tl_ref *first = tl_to_ref(L, a), *second = tl_to_ref(L, b);
    verdict result = UNDECIDED;
    if (first && second) {
        tl_location left = tl_ref_read(L, first), right = tl_ref_read(L, second);
        if (left.type == right.type) result = compare_values(left.type, left.value, right.value);
    } else if (first || second) {
        result = compare_with_table(L, first ? first : second, first ? b : a);
    }
    for (int index = a; result == UNDECIDED && index <= b; index++) {
        if (!tl_to_ref(L, index)) continue;
        tl_ref_push_copy(L, tl_to_ref(L, index), TL_UNORDERED);
        lua_replace(L, index);
    }
    return result;
}

// Whether the pair at A and B has come up before.
static bool seen_before(lua_State *L) {
    lua_pushvalue(L, A);
    if (lua_rawget(L, SEEN) == LUA_TNIL) {
        lua_newtable(L);
        lua_pushvalue(L, A);
        lua_pushvalue(L, -2);
        lua_rawset(L, SEEN);
    }
    int partners = lua_gettop(L);
    lua_pushvalue(L, B);
    bool seen = lua_rawget(L, partners) != LUA_TNIL;
    lua_pushvalue(L, B);
    lua_pushboolean(L, true);
    lua_rawset(L, partners);
    lua_settop(L, B);
    return seen;
}

// Compares the tables at A and B, and adds the pairs of compound values within them to those pending.
static bool compare_tables(lua_State *L, lua_Integer *pending) {
    size_t unmatched = 0;
    for (lua_pushnil(L); lua_next(L, B); lua_pop(L, 1)) unmatched++;
    for (lua_pushnil(L); lua_next(L, A); unmatched--) {
        lua_pushvalue(L, -2);
        lua_rawget(L, B);
        if (is_compound(L, -1) && is_compound(L, -2)) {
            lua_rawseti(L, PENDING, ++*pending);
            lua_rawseti(L, PENDING, ++*pending);
        } else if (scalars_equal(L, -1, -2)) {
            lua_pop(L, 2);
        } else {
            return false;
        }
    }
    return unmatched == 0;
}

static bool compare_pair(lua_State *L, lua_Integer *pending) {
    if (lua_rawequal(L, A, B) && lua_istable(L, A)) return true;
    if (seen_before(L)) return true;
    verdict result = compare_references(L, A, B);
    if (result != UNDECIDED) return result == SAME;
    for (int index = A; index <= B; index++) {
        if (!tl_vector_size(L, index)) continue;
        tl_push_pairs(L, index);
        lua_replace(L, index);
    }
    return lua_istable(L, A) && lua_istable(L, B) && compare_tables(L, pending);
}

int tl_ecs_equal(lua_State *L) {
    lua_settop(L, SECOND);
    bool compound = is_compound(L, FIRST) && is_compound(L, SECOND);
    verdict result = compound                          ? compare_references(L, FIRST, SECOND)
                     : scalars_equal(L, FIRST, SECOND) ? SAME
                                                       : DIFFERENT;
    if (result == UNDECIDED) {
        lua_Integer pending = 0;
        lua_newtable(L);
        lua_newtable(L);
        lua_pushvalue(L, FIRST);
        lua_pushvalue(L, SECOND);
        while ((result = compare_pair(L, &pending) ? SAME : DIFFERENT) == SAME && pending) {
            lua_settop(L, SEEN);
            lua_rawgeti(L, PENDING, pending--);
            lua_rawgeti(L, PENDING, pending--);
        }
    }
    lua_pushboolean(L, result == SAME);
    return 1;
}
