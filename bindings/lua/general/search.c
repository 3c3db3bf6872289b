// Searches by place. A `for` over q:near or q:inside is a loop like that over q:iter, whose list a search fills.
//
// Reading a point may call metamethods, so unless it is a virtual table of numbers, a stand-in is inlined that copies
// it into one and calls the method again.
#include "queries.h"

typedef enum search_kind { SEARCH_NEAR, SEARCH_INSIDE, SEARCH_NEAREST, SEARCH_OUTWARD } search_kind;

typedef struct search_call {
    tlg_query_loop *loop;
    uint16_t words[2][3]; // of the center and the radius, or of the corners
} search_call;

static tide_point point_in(const tlg_program *p, const uint16_t words[3]) {
    return (tide_point){p->words[words[0]].f, p->words[words[1]].f, p->words[words[2]].f};
}

// A search that fails is made again by Lua, which raises.
static bool run_search(tlg_program *p, const tlg_step *step) {
    const search_call *call = step->data;
    tlg_query_loop *loop = call->loop;
    tide_query *core = ((const tl_query *)lua_touserdata(p->L, tlg_index(p, step->a)))->core;
    tide_point point = point_in(p, call->words[0]), other = point_in(p, call->words[1]);
    tide_entity nearest = 0;
    tide_status status = TIDE_OK;
    if (step->n == SEARCH_NEAREST) {
        status = tide_query_nearest(core, point, other.x, NULL, NULL, &nearest);
    } else if (step->n == SEARCH_OUTWARD) {
        loop->outward.allocator = p->lasting.allocator;
        status = tide_outward_begin(&loop->outward, core, point, other.x);
    } else {
        tide_found found = {loop->entities, 0, loop->capacity, p->lasting.allocator};
        status = step->n == SEARCH_NEAR ? tide_query_near(core, point, other.x, &found)
                                        : tide_query_inside(core, point, other, &found);
        loop->entities = found.entities;
        loop->count = found.count;
        loop->capacity = found.capacity;
        loop->structure = p->counters->structure;
        loop->run = 0;
    }
    p->words[step->d].u = nearest;
    return status == TIDE_OK || (status == TIDE_ABSENT && step->n == SEARCH_NEAREST);
}

bool tlg_next_nearest(tlg_program *p, const tlg_step *step) {
    tide_outward *outward = &((tlg_query_loop *)step->data)->outward;
    p->words[step->d].u = tide_outward_next(outward);
    tl_check(p->L, p->world, outward->status);
    return p->words[step->d].u;
}

// Gives the places of a point's coordinates in the state, if it is a virtual table of numbers.
static bool find_coordinates(tlg_translator *t, tlg_value point, unsigned dimensions, tlg_value *places[3]) {
    static const char *const names[] = {"x", "y", "z"};
    tlg_virtual *table = tlg_as(t, point, TLG_NEW);
    for (unsigned axis = 0; table && axis < dimensions && axis < 3; axis++) {
        if (!(places[axis] = tlg_virtual_field(table, tlg_text(t, names[axis])))) return false;
        tlg_narrow(t, places[axis]);
        if (!tlg_is_number(*places[axis])) return false;
    }
    return table;
}

static tlg_value point_stand_in(tlg_translator *t, int kind, unsigned dimensions) {
    const char *z = dimensions == 3 ? ", z = a.z" : "",
               *other = dimensions == 3 ? "{ x = b.x, y = b.y, z = b.z }" : "{ x = b.x, y = b.y }";
    return tlg_own_function(t, lua_pushfstring(t->L,
                                               "local f, q, a, b, c = ... return f(q, { x = a.x, y = a.y%s }, %s, c)",
                                               z, kind == SEARCH_INSIDE ? other : "b"));
}

// A reference that lacks a coordinate raises by itself, as it does when the method reads it.
static bool can_index(tlg_translator *t, tlg_value *point) {
    return tlg_reference(t, point) || tlg_lua_type(t, *point) == LUA_TTABLE;
}

static bool opens_search_loop(tlg_translator *t, bool standing_in) {
    const tlg_frame *frame = tlg_here(t) - standing_in;
    const tlb_code *code = &frame->site->function->code[frame->pc];
    return code->op == TLB_CALL && code->results == 4 && code[1].op == TLB_ITER_BEGIN && code[1].a == code->a;
}

static tlg_value emit_search(tlg_translator *t, tlg_query_loop *loop, tlg_value query, int kind,
                             tlg_value *places[2][3]) {
    search_call *call = tlg_take(t, sizeof *call);
    tlg_value result;
    call->loop = loop;
    for (int i = 0; i < 6; i++) {
        const tlg_value *place = places[i / 3][i % 3];
        call->words[i / 3][i % 3] = (place ? tlg_to_float(t, *place) : tlg_float(t, 0)).word;
    }
    tlg_step search = {TLG_HELP, .a = tlg_use(t, query), .n = kind, .data = call, .as.helper = run_search};
    tlg_or_generic(t, tlg_emit_value(t, search, TLG_INT, &result));
    // The search has taken note of all marks so far, so a later store needs a new one.
    for (int i = 0; i < t->s.virtual_count; i++) t->s.virtuals[i].marked = false;
    return result;
}

TLG_BUILTIN(search_method) {
    tlg_query_loop *loop = count >= 3 ? tlg_loop_here(t, arguments) : NULL;
    if (!loop || t->s.depth + 3 > TLG_MAX_DEPTH) return false;
    if (t->s.phase == TLG_FETCHED) return tlg_give_row(t, loop);
    tlg_peek(t, arguments[0]);
    unsigned dimensions = tide_query_dimensions(((const tl_query *)lua_touserdata(t->L, -1))->core);
    if (!dimensions) return false;
    tlg_value stand_in = point_stand_in(t, variant, dimensions), none = TLG_IS(TLG_NIL);
    tlg_value *accept = count > 3 && variant == SEARCH_NEAREST ? &arguments[3] : &none;
    bool standing_in = tlg_read_function(t, stand_in) == tlg_function(t), boxed = variant == SEARCH_INSIDE;
    if (variant != SEARCH_NEAREST && !opens_search_loop(t, standing_in)) return false;
    tlg_narrow(t, &arguments[2]);
    bool asks = tlg_narrow(t, accept) != TLG_NIL;
    if ((!boxed && !tlg_is_number(arguments[2])) || (asks && tlg_lua_type(t, *accept) != LUA_TFUNCTION)) return false;

    tlg_value *places[2][3] = {{NULL}, {&arguments[2]}};
    if (!find_coordinates(t, arguments[1], dimensions, places[0]) ||
        (boxed && !find_coordinates(t, arguments[2], dimensions, places[1]))) {
        if (standing_in || !can_index(t, &arguments[1]) || (boxed && !can_index(t, &arguments[2]))) return false;
        return tlg_inline(t, (tlg_value[]){stand_in, t->s.inputs[0], arguments[0], arguments[1], arguments[2], *accept},
                          6);
    }
    tlg_value result = emit_search(t, loop, arguments[0], asks ? SEARCH_OUTWARD : variant, places);
    if (variant == SEARCH_NEAREST && !asks) {
        tlg_give_entity(t, result);
        return tlg_give_row(t, loop);
    }
    tlg_value iterator = tlg_new_query_loop(t, loop, arguments[0], result);
    if (!asks) return tlg_give(t, iterator);
    t->s.virtuals[iterator.word].n = TLG_NEAREST_FIRST;
    tlg_value asking = tlg_own_function(t, tl_nearest_source_push(t->L, loop->terms.columns));
    return tlg_inline(t, (tlg_value[]){asking, iterator, none, *accept}, 4);
}

const tlg_builtin tlg_search_builtins[] = {
    {"query:near", search_method, SEARCH_NEAR},
    {"query:inside", search_method, SEARCH_INSIDE},
    {"query:nearest", search_method, SEARCH_NEAREST},
    {NULL, NULL, 0},
};
