// Searches by place: a `for` over q:near or q:inside, and q:nearest.
#include "library.h"

#include "query/query.h"

#include "private/search.h"

// One kind of search of one query. A compilation makes one of each, so that a loop sees the same iterator every time.
typedef struct tlc_search {
    tlc_builtin iterator; // first, so that it leads to the rest
    tide_kernel_search kernel;
    const tl_query *q;
    tlc_object *stand_in; // of a TIDE_SEARCH_OUTWARD: see tl_nearest_source_push
} tlc_search;

static tlc_value found_column(tlc_compiler *c, tlc_ssa entity, tide_term column) {
    bool readonly = column.access == TIDE_READ || column.access == TIDE_OPTIONAL_READ;
    tlc_value value =
        tlc_component(c, tlc_owner(c, column.via, entity), tide_type_get(c->world, column.type), readonly);
    for (int i = 0; column.access <= TIDE_WRITE && i < value->count; i++)
        if (value->atoms[i].kind != TLC_NIL) return tlc_single(c, value->atoms[i]);
    return value;
}

// Gives nil where the entity is zero, and elsewhere it and its columns.
static void give_found(tlc_compiler *c, const tl_terms *terms, tlc_ssa entity) {
    tlc_value row[TLC_MAX_RESULTS] = {tlc_scalar_value(c, entity)};
    tlc_give(c, c->pass.nil);
    tlc_path *ended = tlc_branch(c, tlc_not(&c->b, tlc_nonzero(&c->b, entity)));
    tlc_take(c);
    for (size_t i = 0; i < terms->columns; i++) row[1 + i] = found_column(c, entity, terms->terms[i]);
    tlc_give_all(c, row, 1 + (int)terms->columns);
    tlc_join(c, ended);
}

static tlc_ssa emit_search_step(tlc_compiler *c, tide_instruction in, const tlc_search *search) {
    in.type = TIDE_WORD_INT;
    in.immediate.p = &search->kernel;
    in.note = search->iterator.name;
    if (!in.site) in.site = (uint16_t)tlc_site_here(c, TLC_EXIT_ERROR, NULL);
    tlc_ssa result = tlc_append(&c->b, in);
    if (in.op == TIDE_OP_FOUND || search->kernel.kind == TIDE_SEARCH_NEAREST)
        c->b.facts[result].range = (tlc_range){0, (1LL << 53) - 1};
    return result;
}

// Its first argument is the rows' cursor.
TLC_BUILTIN(next_found) {
    (void)count;
    const tlc_search *search = (const tlc_search *)self;
    tlc_ssa cursor = tlc_as_integer(c, arguments[0], TLC_EXIT_OTHER);
    give_found(c, &search->q->terms, emit_search_step(c, (tide_instruction){.op = TIDE_OP_FOUND, .a = cursor}, search));
}

bool tlc_is_search_iterator(tlc_value value) {
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++)
        if (atom->kind != TLC_NATIVE || ((const tlc_builtin *)atom->about)->compile != next_found) return false;
    return true;
}

static tlc_search *search_of(tlc_compiler *c, const tlc_builtin *method, const tl_query *q, tide_search_kind kind) {
    tlc_usage *usage = tlc_usage_of(c, q, kind);
    if (usage->search) return usage->search;
    usage->search = TL_TAKE(c->L, &c->mirrors->lasting, tlc_search, 1);
    *usage->search = (tlc_search){{"query", method->name, next_found, 0}, {&q->core, kind, false}, q, NULL};
    return usage->search;
}

// Rows whose value is no number exit.
static tlc_ssa search_number(tlc_compiler *c, tlc_value value) {
    value = tlc_use_value(c, value);
    if (value == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    tlc_require(c, tlc_either(&c->b, tlc_mask_of(c, value, TLC_INT), tlc_mask_of(c, value, TLC_FLOAT)), TLC_EXIT_ERROR,
                NULL);
    return tlc_as_float(c, value);
}

static void read_point(tlc_compiler *c, tlc_value point, unsigned dimensions, tlc_ssa at[3]) {
    static const char *const names[] = {"x", "y", "z"};
    TLC_CASES(c, each, point) {
        if (tlc_lua_type(each.atom) != LUA_TTABLE && tlc_lua_type(each.atom) != LUA_TUSERDATA)
            tlc_exit(c, TLC_EXIT_ERROR, NULL);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] = axis < dimensions && tlc_is_live(c)
                       ? search_number(c, tlc_index(c, point, tlc_text_value(c, names[axis])))
                       : tlc_float(&c->b, 0);
}

static tlc_ssa emit_point(tlc_compiler *c, const tlc_ssa at[3], int which) {
    return tlc_append(
        &c->b,
        (tide_instruction){
            .op = TIDE_OP_POINT, .type = TIDE_WORD_INT, .a = at[0], .b = at[1], .c = at[2], .immediate.i = which});
}

// `points` are the center and the radius, or the corners.
static tlc_ssa emit_search(tlc_compiler *c, tlc_search *search, unsigned dimensions, tlc_ssa points[2][3]) {
    tide_instruction in = {.op = TIDE_OP_SEARCH};
    for (unsigned axis = 0; axis < dimensions && !in.site; axis++) {
        const tide_field *field = tide_query_axis(search->q->core, axis);
        if (!tlc_ask(tlc_usage_of(c, field, false), TLC_OWN_WRITE | TLC_FAR_WRITE)) continue;
        const char *type = tide_type_get(c->world, search->q->terms.at)->name;
        in.site = (uint16_t)tlc_site_here(c, TLC_EXIT_ORDER, tlc_lasting_text(c, "%s.%s", type, field->name));
        search->kernel.moves = true;
    }
    in.a = emit_point(c, points[0], 0);
    in.b = emit_point(c, points[1], 1);
    return emit_search_step(c, in, search);
}

static tlc_value iterator_of(tlc_compiler *c, const tlc_search *search) {
    return tlc_single(c, (tlc_atom){.kind = TLC_NATIVE, .about = &search->iterator});
}

static tlc_value nearest_stand_in(tlc_compiler *c, tlc_search *search) {
    if (!search->stand_in) {
        tide_tagged function;
        const char *source = tl_nearest_source_push(c->L, search->q->terms.columns);
        if (luaL_loadbufferx(c->L, source, strlen(source), "=", "t") != LUA_OK) lua_error(c->L);
        lua_xmove(c->L, c->mirrors->thread, 1);
        lua_pop(c->L, 1);
        if (!tlc_mirrors_pop(c->mirrors, &function)) tl_raise(c->L, "not enough memory");
        search->stand_in = tlc_object_at(function.value);
    }
    return tlc_constant_value(c, tlc_tagged_object(search->stand_in));
}

static void give_nearest(tlc_compiler *c, const tlc_builtin *self, const tl_query *q, unsigned dimensions,
                         tlc_ssa points[2][3], tlc_value accept) {
    TLC_CASES(c, each, accept) {
        bool asks = each.atom.kind != TLC_NIL;
        if (asks && tlc_lua_type(each.atom) != LUA_TFUNCTION) tlc_exit(c, TLC_EXIT_ERROR, NULL);
        if (!tlc_is_live(c)) continue;
        tlc_search *search = search_of(c, self, q, asks ? TIDE_SEARCH_OUTWARD : TIDE_SEARCH_NEAREST);
        tlc_ssa result = emit_search(c, search, dimensions, points);
        const tlc_value call[] = {iterator_of(c, search), tlc_scalar_value(c, result), tlc_single(c, each.atom)};
        if (asks)
            tlc_call_value(c, nearest_stand_in(c, search), call, 3, false);
        else
            give_found(c, &q->terms, result);
    }
}

static void compile_search(tlc_compiler *c, const tlc_builtin *self, const tl_query *q, const tlc_value arguments[4]) {
    unsigned dimensions = tide_query_dimensions(q->core);
    if (!dimensions) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    tlc_ssa points[2][3];
    read_point(c, arguments[1], dimensions, points[0]);
    if (self->variant == TIDE_SEARCH_INSIDE) {
        read_point(c, arguments[2], dimensions, points[1]);
    } else {
        points[1][0] = search_number(c, arguments[2]);
        points[1][1] = points[1][2] = tlc_float(&c->b, 0);
        tlc_require(c, tlc_op(&c->b, TIDE_OP_FLE, points[1][1], points[1][0]), TLC_EXIT_ERROR, NULL);
    }
    if (!tlc_is_live(c)) return;
    if (self->variant == TIDE_SEARCH_NEAREST) {
        give_nearest(c, self, q, dimensions, points, arguments[3]);
        return;
    }
    tlc_search *search = search_of(c, self, q, (tide_search_kind)self->variant);
    tlc_ssa cursor = emit_search(c, search, dimensions, points);
    tlc_give_all(c, (tlc_value[]){iterator_of(c, search), tlc_scalar_value(c, cursor)}, 2);
}

// A cursor is good only until its step runs again, so it may go nowhere but to a `for`.
TLC_BUILTIN(search_method) {
    if (self->variant != TIDE_SEARCH_NEAREST && !c->pass.opens_loop)
        tlc_exit(c, TLC_EXIT_CALL, tlc_lasting_text(c, "query:%s outside a `for`", self->name));
    tlc_value given[4];
    for (int i = 0; i < 4; i++) given[i] = i < count ? arguments[i] : c->pass.nil;
    TLC_CASES(c, each, given[0]) {
        const tlc_object *object = each.atom.kind == TLC_OBJECT ? each.atom.about : NULL;
        const tl_query *q = object ? tl_test(c->mirrors->thread, object->slot, &tl_query_class) : NULL;
        if (q && q->core && q->world == c->signature->world && q->terms.columns < TLC_MAX_RESULTS)
            compile_search(c, self, q, given);
        else
            tlc_decline(c, self);
    }
}

const tlc_builtin tlc_search_builtins[] = {
    {"query", "near", search_method, TIDE_SEARCH_NEAR},
    {"query", "inside", search_method, TIDE_SEARCH_INSIDE},
    {"query", "nearest", search_method, TIDE_SEARCH_NEAREST},
    {NULL, NULL, NULL, 0},
};
