// The methods and operators of references. A kernel has a struct's methods built in, and is compiled again when they
// are replaced.
#include "tables.h"

// NULL if it has none.
static const tlc_object *methods_of(tlc_compiler *c, const tide_type *type) {
    if (type->kind != TIDE_KIND_STRUCT) return NULL;
    tlc_mirror *mirror = tlc_lasting_mirror(c, TLC_MIRROR_METHODS, NULL, tlc_tagged_int(type->id));
    mirror->pinned = true;
    return mirror->seen.tag == TLC_TAG_TABLE ? tlc_object_at(mirror->seen.value) : NULL;
}

static tide_tagged pop_tagged(tlc_compiler *c) {
    tide_tagged value;
    if (!tlc_mirrors_pop(c->mirrors, &value)) tl_raise(c->L, "not enough memory");
    return value;
}

static const tide_type *type_behind(tlc_atom ref) { return ((const tlc_spot *)ref.about)->type; }

tlc_value tlc_method(tlc_compiler *c, tlc_atom ref, const tlc_object *name) {
    const tide_field *field = tide_field_find(type_behind(ref), name->text.data);
    const tlc_object *methods = field ? NULL : methods_of(c, type_behind(ref));
    if (!methods) return c->pass.nil;
    lua_pushvalue(c->mirrors->thread, name->slot);
    lua_rawget(c->mirrors->thread, methods->slot);
    return tlc_constant_value(c, pop_tagged(c));
}

// Splits a key that varies into the names of the fields and methods, with nil for any other.
static tlc_value among_names(tlc_compiler *c, const tide_type *type, const tlc_object *methods, tlc_atom key) {
    tide_tagged names[TLC_MAX_ATOMS];
    int count = 0;
    for (tide_tagged name = {{0}, TLC_TAG_NIL}; count < TLC_MAX_ATOMS; names[count++] = name) {
        tlc_mirrors_push_value(c->mirrors, name);
        if (!lua_next(c->mirrors->thread, methods->slot)) break;
        lua_pop(c->mirrors->thread, 1);
        name = pop_tagged(c);
    }
    for (size_t i = 0; i < type->field_count && count < TLC_MAX_ATOMS; i++)
        names[count++] = tlc_tagged_object(tlc_text_value(c, type->fields[i].name)->atoms[0].about);
    return tlc_among(c, key, names, count);
}

tlc_value tlc_index_reference(tlc_compiler *c, tlc_atom ref, tlc_atom key) {
    if (tlc_lua_type(key) != LUA_TSTRING) return tlc_ref_get(c, ref, key);
    if (key.kind == TLC_OBJECT) {
        tlc_value method = tlc_method(c, ref, key.about);
        return method->atoms[0].kind == TLC_NIL ? tlc_ref_get(c, ref, key) : method;
    }
    const tlc_object *methods = methods_of(c, type_behind(ref));
    if (!methods) return tlc_ref_get(c, ref, key);
    TLC_CASES(c, each, key.kind == TLC_ENUM ? tlc_spell(c, key) : among_names(c, type_behind(ref), methods, key))
    tlc_give(c, tlc_index_reference(c, ref, each.atom));
    return tlc_take(c);
}
