// Abstract values: making them, narrowing them to a path, and merging those of two paths.
#include "usage.h"

tlc_value tlc_union_of(tlc_compiler *c, const tlc_atom *atoms, int count) {
    struct tlc_union *value = tl_arena_take(c->L, &c->pass_arena, sizeof *value + (size_t)count * sizeof *atoms);
    value->count = count;
    memcpy(value->atoms, atoms, (size_t)count * sizeof *atoms);
    if (count == 1) value->atoms[0].mask = TLC_TRUE;
    return value;
}

tlc_value tlc_chain(tlc_compiler *c, tlc_atom *atoms, int count) {
    tlc_ssa rest = TLC_TRUE;
    for (int i = 0; i < count; i++) {
        atoms[i].mask = i == count - 1 ? rest : tlc_both(&c->b, rest, atoms[i].mask);
        rest = tlc_unless(&c->b, rest, atoms[i].mask);
    }
    return tlc_union_of(c, atoms, count);
}

tlc_value tlc_single(tlc_compiler *c, tlc_atom atom) { return tlc_union_of(c, &atom, 1); }

tlc_value tlc_new_temp(tlc_compiler *c, int born) {
    return tlc_single(c,
                      (tlc_atom){.kind = TLC_TEMP,
                                 .about = TLC_NEW(c, tlc_temp, .born = born, .metatable = tlc_new_slots(c, 1, born))});
}

int tlc_temp_slot(tlc_compiler *c, tlc_temp *temp, tide_tagged key, bool adding) {
    for (const struct tlc_temp_field *field = temp->fields; field; field = field->next)
        if (tlc_tagged_same(field->key, key)) return field->slot;
    if (!adding) return -1;
    temp->fields = TLC_NEW(c, struct tlc_temp_field, temp->fields, key, tlc_new_slots(c, 1, temp->born));
    return temp->fields->slot;
}

tlc_value tlc_scalar_value(tlc_compiler *c, tlc_ssa x) {
    tide_word_type type = tlc_type_of(&c->b, x);
    return tlc_single(c, (tlc_atom){.kind = type == TIDE_WORD_MASK  ? TLC_BOOL
                                            : type == TIDE_WORD_INT ? TLC_INT
                                                                    : TLC_FLOAT,
                                    .x = x});
}

tlc_value tlc_int_value(tlc_compiler *c, int64_t value) { return tlc_scalar_value(c, tlc_int(&c->b, value)); }

tlc_atom tlc_constant_atom(tlc_compiler *c, tide_tagged constant) {
    switch (constant.tag) {
    case TLC_TAG_NIL: return (tlc_atom){.kind = TLC_NIL};
    case TLC_TAG_BOOL: return (tlc_atom){.kind = TLC_BOOL, .x = tlc_mask(constant.value.i)};
    case TLC_TAG_INT: return (tlc_atom){.kind = TLC_INT, .x = tlc_int(&c->b, constant.value.i)};
    case TLC_TAG_FLOAT: return (tlc_atom){.kind = TLC_FLOAT, .x = tlc_float(&c->b, constant.value.f)};
    default: return (tlc_atom){.kind = TLC_OBJECT, .about = tlc_object_at(constant.value)};
    }
}

tlc_value tlc_constant_value(tlc_compiler *c, tide_tagged constant) {
    return tlc_single(c, tlc_constant_atom(c, constant));
}

tlc_object *tlc_text_object(tlc_compiler *c, tide_string text) {
    tlc_object *object = tlc_mirrors_text(c->mirrors, text);
    if (object) return object;
    tide_tagged made;
    lua_pushlstring(c->L, text.data, text.length);
    lua_xmove(c->L, c->mirrors->thread, 1);
    if (!tlc_mirrors_pop(c->mirrors, &made)) tl_raise(c->L, "not enough memory");
    return tlc_object_at(made.value);
}

tlc_value tlc_text_value(tlc_compiler *c, const char *text) {
    return tlc_constant_value(c, tlc_tagged_object(tlc_text_object(c, (tide_string){text, strlen(text)})));
}

bool tlc_atom_constant(const tlc_compiler *c, tlc_atom atom, tide_tagged *constant) {
    if (atom.kind == TLC_NIL || atom.kind == TLC_OBJECT) {
        *constant = atom.kind == TLC_NIL ? (tide_tagged){{0}, TLC_TAG_NIL} : tlc_tagged_object(atom.about);
        return true;
    }
    if (atom.kind > TLC_FLOAT || !tlc_is_constant(&c->b, atom.x)) return false;
    constant->value = atom.kind == TLC_BOOL ? (tide_word){.i = atom.x == TLC_TRUE} : tlc_constant_of(&c->b, atom.x);
    constant->tag = atom.kind == TLC_BOOL ? TLC_TAG_BOOL : atom.kind == TLC_INT ? TLC_TAG_INT : TLC_TAG_FLOAT;
    return true;
}

int tlc_lua_type(tlc_atom atom) {
    static const int8_t types[] = {
        [TLC_NIL] = LUA_TNIL,          [TLC_BOOL] = LUA_TBOOLEAN,    [TLC_INT] = LUA_TNUMBER,
        [TLC_FLOAT] = LUA_TNUMBER,     [TLC_STRING] = LUA_TSTRING,   [TLC_ENUM] = LUA_TSTRING,
        [TLC_TABLE] = LUA_TTABLE,      [TLC_REF] = LUA_TUSERDATA,    [TLC_TEMP] = LUA_TTABLE,
        [TLC_CLOSURE] = LUA_TFUNCTION, [TLC_NATIVE] = LUA_TFUNCTION, [TLC_PENDING] = LUA_TNUMBER,
        [TLC_SUM] = LUA_TNUMBER,       [TLC_UNUSABLE] = LUA_TNONE};
    return atom.kind == TLC_OBJECT ? ((const tlc_object *)atom.about)->type : types[atom.kind];
}

bool tlc_has_payload(tlc_atom atom) {
    return (atom.kind >= TLC_BOOL && atom.kind <= TLC_REF && atom.kind != TLC_OBJECT) || atom.kind == TLC_SUM;
}

bool tlc_same_class(tlc_atom a, tlc_atom b) { return a.kind == b.kind && (a.about == b.about || a.kind == TLC_TABLE); }

bool tlc_same_value(tlc_value a, tlc_value b) {
    if (a == b) return true;
    if (a->count != b->count) return false;
    for (const tlc_atom *x = a->atoms, *y = b->atoms; x < a->atoms + a->count; x++, y++)
        if (x->kind != y->kind || x->mask != y->mask || x->x != y->x || x->y != y->y || x->about != y->about)
            return false;
    return true;
}

const tlc_samples *tlc_samples_with(tlc_compiler *c, const tlc_samples *samples, tlc_object *table) {
    for (int i = 0; samples && i < samples->count; i++)
        if (samples->tables[i] == table) return samples;
    if (samples && samples->count == TLC_MAX_SAMPLES) return samples;
    tlc_samples *more = TLC_NEW(c, tlc_samples, 0);
    if (samples) *more = *samples;
    more->tables[more->count++] = table;
    return more;
}

tlc_value tlc_prune(tlc_compiler *c, tlc_value value) {
    if (value->count == 1) return value;
    tlc_atom atoms[TLC_MAX_ATOMS];
    int count = 0;
    for (int i = 0; i < value->count; i++)
        if (tlc_possible(&c->b, value->atoms[i].mask)) atoms[count++] = value->atoms[i];
    return count == value->count ? value : count ? tlc_union_of(c, atoms, count) : c->pass.nil;
}

tlc_value tlc_use_value(tlc_compiler *c, tlc_value value) {
    value = tlc_prune(c, value);
    bool pending = false;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        if (atom->kind != TLC_PENDING && atom->kind != TLC_SUM) continue;
        tlc_note(c, ((const tlc_pending *)atom->about)->usage, TLC_ORDERED);
        pending = c->again = true;
    }
    // This pass will be repeated. It carries on with an arbitrary number, to learn as much as it can for the next.
    if (pending) return tlc_scalar_value(c, c->pass.entity);
    if (value->atoms[0].kind != TLC_UNUSABLE) return value;
    tlc_exit(c, TLC_EXIT_VARIED, NULL);
    return c->pass.nil;
}

static void merge_atom(tlc_compiler *c, tlc_ssa mask, tlc_atom *into, tlc_atom other) {
    into->mask = tlc_either(&c->b, into->mask, other.mask);
    into->x = tlc_select(&c->b, mask, into->x, other.x);
    into->y = tlc_select(&c->b, mask, into->y, other.y);
    const tlc_samples *samples = other.kind == TLC_TABLE ? other.about : NULL;
    for (int i = 0; samples && i < samples->count; i++)
        into->about = tlc_samples_with(c, into->about, samples->tables[i]);
}

static int add_side(tlc_compiler *c, tlc_atom *atoms, int count, tlc_value value, tlc_ssa mask, bool is_first) {
    int earlier = count;
    for (int i = 0; i < value->count; i++) {
        tlc_atom atom = value->atoms[i];
        atom.mask = is_first ? tlc_both(&c->b, atom.mask, mask) : tlc_unless(&c->b, atom.mask, mask);
        if (!tlc_possible(&c->b, atom.mask)) continue;
        int same = 0;
        while (same < earlier && !tlc_same_class(atoms[same], atom)) same++;
        if (same < earlier)
            merge_atom(c, mask, &atoms[same], atom);
        else
            atoms[count++] = atom;
    }
    return count;
}

tlc_value tlc_merge(tlc_compiler *c, tlc_ssa mask, tlc_value yes, tlc_value no) {
    if (tlc_same_value(yes, no)) return yes;
    if (yes == c->pass.unusable || no == c->pass.unusable) return c->pass.unusable;
    tlc_atom atoms[2 * TLC_MAX_ATOMS];
    if (yes->count == 1 && no->count == 1 && tlc_same_class(yes->atoms[0], no->atoms[0])) {
        atoms[0] = yes->atoms[0];
        merge_atom(c, mask, atoms, no->atoms[0]);
        return tlc_single(c, atoms[0]);
    }
    int count = add_side(c, atoms, add_side(c, atoms, 0, yes, mask, true), no, mask, false);
    return count > TLC_MAX_ATOMS ? c->pass.unusable : count ? tlc_union_of(c, atoms, count) : c->pass.nil;
}

tlc_ssa tlc_mask_of(tlc_compiler *c, tlc_value value, tlc_kind kind) {
    tlc_ssa mask = TLC_FALSE;
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind == kind) mask = tlc_either(&c->b, mask, value->atoms[i].mask);
    return mask;
}

tlc_ssa tlc_truth(tlc_compiler *c, tlc_value value) {
    if (value == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    tlc_ssa falsy = tlc_mask_of(c, value, TLC_NIL);
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++)
        if (atom->kind == TLC_BOOL) falsy = tlc_either(&c->b, falsy, tlc_unless(&c->b, atom->mask, atom->x));
    return tlc_not(&c->b, falsy);
}
