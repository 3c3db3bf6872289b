// The world's methods and the `ecs` functions that only read, and calls of `add`, `remove` and `set` that change no
// entity's types.
#include "library.h"

#include "state/handle.h"

enum { HAS, GET, ADD, REMOVE };
enum { TIME, DT, ALPHA, FRAME, COUNT };

static const tlc_object *constant_object(tlc_value value) {
    return value->count == 1 && value->atoms[0].kind == TLC_OBJECT ? value->atoms[0].about : NULL;
}

bool tlc_is_method(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count, int least,
                   int most) {
    const tlc_object *world = count ? constant_object(tlc_prune(c, arguments[0])) : NULL;
    if (!world || world->type != LUA_TUSERDATA || world->identity != c->signature->world || count <= least ||
        count > most + 1)
        tlc_decline(c, self);
    return tlc_is_live(c);
}

tlc_ssa tlc_entity_of(tlc_compiler *c, tlc_value value) {
    TLC_CASES(c, each, value) {
        tlc_give(c, each.atom.kind == TLC_NIL ? tlc_int_value(c, 0) : tlc_single(c, each.atom));
    }
    return tlc_as_integer(c, tlc_take(c), TLC_EXIT_OTHER);
}

const tide_type *tlc_type_named(tlc_compiler *c, const tlc_builtin *self, tlc_atom atom) {
    const tide_type *type = NULL;
    if (atom.kind == TLC_OBJECT)
        type = tl_to_type(c->mirrors->thread, c->signature->world, ((const tlc_object *)atom.about)->slot);
    if (type) return type;
    // The type may have been declared by the next compilation.
    if (tlc_lua_type(atom) == LUA_TSTRING && atom.kind == TLC_OBJECT)
        tlc_exit(c, TLC_EXIT_UNLIKELY, "the name of a type that was not declared");
    tlc_decline(c, self);
    return NULL;
}

static const tide_type *struct_of(tlc_compiler *c, const tlc_builtin *self, tlc_atom atom) {
    const tide_type *type = tlc_type_named(c, self, atom);
    if (!type || (type->kind == TIDE_KIND_STRUCT && !type->attributes.relation)) return type;
    tlc_decline(c, self);
    return NULL;
}

// `get` or `has` with several types.
static void on_components(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count) {
    tlc_value found[TLC_MAX_RESULTS];
    if (!tlc_is_method(c, self, arguments, count, 3, TLC_MAX_RESULTS + 1)) return;
    tlc_ssa entity = tlc_entity_of(c, arguments[1]), all = TLC_TRUE;
    for (int i = 2; i < count && tlc_is_live(c); i++) {
        TLC_CASES(c, each, arguments[i]) {
            const tide_type *type = struct_of(c, self, each.atom);
            if (type) tlc_give(c, tlc_component(c, entity, type, false));
        }
        found[i - 2] = tlc_take(c);
        all = tlc_unless(&c->b, all, tlc_mask_of(c, found[i - 2], TLC_NIL));
    }
    if (!tlc_is_live(c)) return;
    if (self->variant == GET)
        tlc_give_all(c, found, count - 2);
    else
        tlc_give(c, tlc_scalar_value(c, all));
}

TLC_BUILTIN(on_component) {
    if (self->variant <= GET && count > 3) {
        on_components(c, self, arguments, count);
        return;
    }
    if (self->variant == ADD && count > 3) tlc_exit(c, TLC_EXIT_STRUCTURE, self->name);
    if (!tlc_is_live(c) || !tlc_is_method(c, self, arguments, count, 2, 2)) return;
    tlc_ssa entity = tlc_entity_of(c, arguments[1]);
    TLC_CASES(c, each, arguments[2]) {
        const tide_type *type = struct_of(c, self, each.atom);
        if (!type) continue;
        tlc_value component = tlc_component(c, entity, type, false);
        tlc_ssa absent = tlc_mask_of(c, component, TLC_NIL), present = tlc_not(&c->b, absent);
        if (self->variant >= ADD)
            tlc_exit_if(c, self->variant == ADD ? absent : present, TLC_EXIT_STRUCTURE, self->name);
        tlc_give(c, self->variant == GET ? component
                                         : tlc_scalar_value(c, self->variant == HAS ? present : (tlc_ssa)TLC_FALSE));
    }
}

static tlc_ssa is_observed(tlc_compiler *c, const tide_type *type) {
    tide_instruction in = {.op = TIDE_OP_OBSERVED, .type = TIDE_WORD_MASK, .immediate.u = type->id, .note = type->name};
    return tlc_share(&c->b, in);
}

static tlc_ssa is_alive(tlc_compiler *c, tlc_ssa entity) {
    if (entity == c->pass.entity) return TLC_TRUE;
    return tlc_share(&c->b, (tide_instruction){.op = TIDE_OP_ALIVE, .type = TIDE_WORD_MASK, .a = entity});
}

// Setting a type that the entity already has only marks it as changed.
static void set_tag(tlc_compiler *c, const tlc_builtin *self, const tide_type *type, tlc_ssa entity, tlc_value value) {
    tlc_builder *b = &c->b;
    tlc_ssa unsaid = tlc_mask_of(c, value, TLC_NIL), wanted = tlc_either(b, unsaid, tlc_truth(c, value));
    tlc_ssa absent = tlc_mask_of(c, tlc_component(c, entity, type, false), TLC_NIL);
    tlc_ssa stays = tlc_select(b, wanted, tlc_unless(b, tlc_not(b, absent), is_observed(c, type)),
                               tlc_both(b, absent, is_alive(c, entity)));
    tlc_require(c, tlc_both(b, stays, tlc_either(b, unsaid, tlc_mask_of(c, value, TLC_BOOL))), TLC_EXIT_STRUCTURE,
                self->name);
    tlc_ssa when = b->when;
    b->when = tlc_both(b, when, wanted);
    if (tlc_is_live(c))
        tlc_append(
            b, (tide_instruction){.op = TIDE_OP_DEFER_MARK, .a = entity, .immediate.u = type->id, .note = type->name});
    b->when = when;
}

TLC_BUILTIN(set) {
    if (count < 3 || tlc_lua_type(arguments[2]->atoms[0]) == LUA_TTABLE) tlc_exit(c, TLC_EXIT_STRUCTURE, self->name);
    if (!tlc_is_live(c) || !tlc_is_method(c, self, arguments, count, 2, 3)) return;
    tlc_ssa entity = tlc_entity_of(c, arguments[1]);
    tlc_value value = count > 3 ? tlc_use_value(c, arguments[3]) : c->pass.nil;
    TLC_CASES(c, each, arguments[2]) {
        const tide_type *type = struct_of(c, self, each.atom);
        if (type && !type->field_count)
            set_tag(c, self, type, entity, value);
        else
            tlc_exit(c, TLC_EXIT_STRUCTURE, self->name);
    }
}

TLC_BUILTIN(alive) {
    if (!tlc_is_method(c, self, arguments, count, 1, 1)) return;
    tlc_give(c, tlc_scalar_value(c, is_alive(c, tlc_entity_of(c, arguments[1]))));
}

typedef struct reader {
    tide_kernel_callback callback;
    const tide_world *world;
} reader;

static int64_t read_parent(const tide_kernel_callback *self, int64_t entity, int64_t unused) {
    (void)unused;
    return (int64_t)tide_parent(((const reader *)self)->world, (tide_entity)entity);
}

static int64_t read_enabled(const tide_kernel_callback *self, int64_t entity, int64_t unused) {
    (void)unused;
    return tide_enabled(((const reader *)self)->world, (tide_entity)entity);
}

// With the variant, `enabled`.
TLC_BUILTIN(parent) {
    if (!tlc_is_method(c, self, arguments, count, 1, 1)) return;
    reader *callback = TL_TAKE(c->L, &c->mirrors->lasting, reader, 1);
    *callback = (reader){{.call = self->variant ? read_enabled : read_parent, .parallel = true}, c->world};
    tide_instruction in = {.op = TIDE_OP_CALL,
                           .type = TIDE_WORD_INT,
                           .a = tlc_entity_of(c, arguments[1]),
                           .b = tlc_int(&c->b, 0),
                           .note = self->name};
    in.immediate.p = callback;
    tlc_ssa found = tlc_append(&c->b, in);
    tlc_ssa some = tlc_nonzero(&c->b, found);
    tlc_give(c,
             self->variant ? tlc_scalar_value(c, some) : tlc_merge(c, some, tlc_scalar_value(c, found), c->pass.nil));
}

TLC_BUILTIN(resource) {
    if (!tlc_is_method(c, self, arguments, count, 1, 1)) return;
    TLC_CASES(c, each, arguments[1]) {
        const tide_type *type = struct_of(c, self, each.atom);
        if (type) tlc_give(c, tlc_resource(c, type));
    }
}

TLC_BUILTIN(clock_reading) {
    if (!tlc_is_method(c, self, arguments, count, 0, 0)) return;
    const tide_word *words[] = {&c->mirrors->clock.time, &c->mirrors->clock.world_dt, &c->mirrors->clock.alpha,
                                &c->mirrors->clock.frame, &c->mirrors->clock.count};
    tide_word_type type = self->variant >= FRAME ? TIDE_WORD_INT : TIDE_WORD_FLOAT;
    tlc_give(c, tlc_scalar_value(c, tlc_input(&c->b, type, words[self->variant], self->name)));
}

TLC_BUILTIN(running_world) {
    (void)self, (void)arguments, (void)count;
    tide_tagged world;
    tl_push_slot(c->mirrors->thread, c->signature->world, TL_SELF);
    if (!tlc_mirrors_pop(c->mirrors, &world)) tl_raise(c->L, "not enough memory");
    tlc_give(c, tlc_constant_value(c, world));
}

TLC_BUILTIN(variant_case) {
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (each.atom.kind == TLC_REF)
            tlc_give(c, tlc_ref_case(c, each.atom));
        else
            tlc_decline(c, self);
    }
}

const tlc_builtin tlc_world_builtins[] = {
    {"world", "has", on_component, HAS},
    {"world", "get", on_component, GET},
    {"world", "add", on_component, ADD},
    {"world", "remove", on_component, REMOVE},
    {"world", "set", set, 0},
    {"world", "alive", alive, 0},
    {"world", "parent", parent, 0},
    {"world", "enabled", parent, 1},
    {"world", "resource", resource, 0},
    {"world", "time", clock_reading, TIME},
    {"world", "dt", clock_reading, DT},
    {"world", "fixed_alpha", clock_reading, ALPHA},
    {"world", "frame", clock_reading, FRAME},
    {"world", "count", clock_reading, COUNT},
    {"ecs", "world", running_world, 0},
    {"ecs", "case", variant_case, 0},
    {NULL, NULL, NULL, 0},
};
