// Indexing, assigning and measuring as Lua does them, metamethods included.
#include "tables.h"

#include "state/vector.h"

enum { MAX_CHAIN = 6 }; // of __index tables

// A float key with an integer's value is that integer.
static tide_tagged normal_key(tide_tagged key) {
    if (key.tag != TLC_TAG_FLOAT) return key;
    tide_word integer = tide_kernel_evaluate(TIDE_OP_TO_INT, key.value, key.value, key.value);
    return (double)integer.i == key.value.f ? tlc_tagged_int(integer.i) : key;
}

static tlc_atom normal_key_atom(tlc_compiler *c, tlc_atom key) {
    tide_tagged constant;
    return key.kind == TLC_FLOAT && tlc_atom_constant(c, key, &constant) ? tlc_constant_atom(c, normal_key(constant))
                                                                         : key;
}

tlc_value tlc_raw_index(tlc_compiler *c, tlc_atom table, tlc_atom key) {
    key = normal_key_atom(c, key);
    if (key.kind == TLC_NIL) return c->pass.nil;
    return table.kind == TLC_TEMP ? tlc_temp_get(c, (tlc_temp *)table.about, key) : tlc_table_get(c, table, key);
}

static tlc_object *object_on_thread(tlc_compiler *c) {
    tide_tagged value;
    if (!tlc_mirrors_pop(c->mirrors, &value)) tl_raise(c->L, "not enough memory");
    return tlc_object_at(value.value);
}

tlc_value tlc_metatable(tlc_compiler *c, tlc_atom atom) {
    const tide_tagged none = {{0}, TLC_TAG_NIL};
    if (atom.kind == TLC_TEMP) return c->slots[((const tlc_temp *)atom.about)->metatable];
    if (atom.kind == TLC_REF) {
        tl_push_slot(c->mirrors->thread, c->signature->world, TL_REF_METATABLE);
        return tlc_constant_value(c, tlc_tagged_object(object_on_thread(c)));
    }
    if (atom.kind == TLC_TABLE) return tlc_read_looked_up(c, TLC_MIRROR_METATABLE, atom, (tlc_atom){.kind = TLC_NIL});
    if (tlc_lua_type(atom) == LUA_TSTRING) atom = tlc_text_value(c, "")->atoms[0];
    if (atom.kind == TLC_OBJECT)
        return tlc_read_mirror(c, tlc_lasting_mirror(c, TLC_MIRROR_METATABLE, (tlc_object *)atom.about, none));

    // The debug library can give nil, booleans, numbers and functions a metatable. One sample stands for each type.
    if (atom.kind > TLC_FLOAT) {
        tlc_exit(c, TLC_EXIT_OTHER, "the metatable of a function");
        return c->pass.nil;
    }
    int64_t tag = atom.kind == TLC_NIL ? TLC_TAG_NIL : atom.kind == TLC_BOOL ? TLC_TAG_BOOL : TLC_TAG_INT;
    return tlc_read_mirror(c, tlc_lasting_mirror(c, TLC_MIRROR_METATABLE, NULL, (tide_tagged){{0}, tag}));
}

tlc_value tlc_metafield(tlc_compiler *c, tlc_atom atom, const char *name) {
    if (atom.kind == TLC_REF && strcmp(name, "__metatable") != 0)
        return tlc_method(c, atom, tlc_text_value(c, name)->atoms[0].about);
    TLC_CASES(c, each, tlc_metatable(c, atom)) {
        tlc_give(c, each.atom.kind == TLC_NIL ? c->pass.nil
                                              : tlc_raw_index(c, each.atom, tlc_text_value(c, name)->atoms[0]));
    }
    return tlc_take(c);
}

static tlc_value call_with(tlc_compiler *c, tlc_atom function, tlc_atom first, tlc_atom second, tlc_value third) {
    const tlc_value arguments[] = {tlc_single(c, first), tlc_single(c, second), third};
    tlc_call_value(c, tlc_single(c, function), arguments, third ? 3 : 2, false);
    return tlc_take(c);
}

tlc_value tlc_call_metamethod(tlc_compiler *c, const char *name, tlc_atom a, tlc_atom b, tlc_value otherwise) {
    TLC_CASES(c, first, tlc_metafield(c, a, name)) {
        TLC_CASES(c, method, first.atom.kind == TLC_NIL ? tlc_metafield(c, b, name) : tlc_single(c, first.atom)) {
            if (method.atom.kind != TLC_NIL)
                tlc_give(c, call_with(c, method.atom, a, b, NULL));
            else if (otherwise)
                tlc_give(c, otherwise);
            else // a Lua built for 5.3's rules tries __lt next
                tlc_exit(c,
                         strcmp(name, "__le") == 0 && (a.kind > TLC_FLOAT || b.kind > TLC_FLOAT) ? TLC_EXIT_OTHER
                                                                                                 : TLC_EXIT_ERROR,
                         "<= without __le");
        }
    }
    return tlc_take(c);
}

// The rows for which `found` is nil stay on this path. The others are returned as a path whose result is `found`.
static tlc_path *set_aside_found(tlc_compiler *c, tlc_value found) {
    if (found == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    tlc_give(c, found);
    tlc_path *path = tlc_branch(c, tlc_not(&c->b, tlc_mask_of(c, found, TLC_NIL)));
    tlc_take(c);
    return path;
}

static tlc_value index_atom(tlc_compiler *c, tlc_atom table, tlc_atom key, int depth) {
    if (table.kind == TLC_REF) return tlc_index_reference(c, table, normal_key_atom(c, key));
    bool is_table = tlc_lua_type(table) == LUA_TTABLE;
    tlc_value found = is_table ? tlc_raw_index(c, table, key) : c->pass.nil;
    if (found != c->pass.unusable && !tlc_possible(&c->b, tlc_mask_of(c, found, TLC_NIL))) return found;
    if (depth == MAX_CHAIN) tlc_exit(c, TLC_EXIT_SIZE, NULL);

    tlc_path *done = set_aside_found(c, found);
    if (tlc_is_live(c)) TLC_CASES(c, handler, tlc_metafield(c, table, "__index")) {
            if (handler.atom.kind == TLC_NIL && !is_table) tlc_exit(c, TLC_EXIT_ERROR, NULL);
            if (handler.atom.kind == TLC_NIL)
                tlc_give(c, found);
            else if (tlc_lua_type(handler.atom) == LUA_TFUNCTION)
                tlc_give(c, call_with(c, handler.atom, table, key, NULL));
            else
                tlc_give(c, index_atom(c, handler.atom, key, depth + 1));
        }
    tlc_join(c, done);
    return tlc_take(c);
}

tlc_value tlc_index(tlc_compiler *c, tlc_value table, tlc_value key) {
    key = tlc_use_value(c, key);
    table = tlc_pool_tables(c, tlc_use_value(c, table), key);
    TLC_CASES(c, t, table) TLC_CASES(c, k, key) tlc_give(c, index_atom(c, t.atom, k.atom, 0));
    return tlc_take(c);
}

static void raw_assign(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value) {
    if (key.kind == TLC_NIL)
        tlc_exit(c, TLC_EXIT_ERROR, NULL);
    else if (table.kind == TLC_TEMP)
        tlc_temp_set(c, (tlc_temp *)table.about, normal_key_atom(c, key), value);
    else
        tlc_table_set(c, table, normal_key_atom(c, key), value);
}

tlc_value tlc_copy_vector(tlc_compiler *c, tlc_atom atom) {
    if (tlc_lua_type(atom) != LUA_TTABLE) return tlc_single(c, atom);
    TLC_CASES(c, metatable, tlc_metatable(c, atom)) {
        tlc_value coordinates[4];
        int size = tlc_vector_class(c, metatable.atom);
        if (metatable.atom.kind == TLC_TABLE) tlc_exit(c, TLC_EXIT_OTHER, "a table whose metatable varies");
        for (int i = 0; i < size; i++)
            coordinates[i] = tlc_raw_index(c, atom, tlc_text_value(c, tl_vector_fields[i])->atoms[0]);
        tlc_give(c, size ? tlc_new_vector(c, size, coordinates) : tlc_single(c, atom));
    }
    return tlc_take(c);
}

// A reference takes temporaries, so each real vector is copied to one.
static tlc_value without_real_vectors(tlc_compiler *c, tlc_value value) {
    bool any = false;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++)
        any |= atom->kind != TLC_TEMP && tlc_lua_type(*atom) == LUA_TTABLE;
    if (!any) return value;
    TLC_CASES(c, each, value) tlc_give(c, tlc_copy_vector(c, each.atom));
    return tlc_take(c);
}

// The table has a __newindex, which is called if it lacks the key.
static void assign_past_handler(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value, tlc_atom handler) {
    tlc_value old = tlc_raw_index(c, table, key);
    if (old == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    tlc_path *absent = tlc_branch(c, tlc_mask_of(c, old, TLC_NIL));
    if (tlc_is_live(c)) raw_assign(c, table, key, value);
    if (!absent) return;
    tlc_path *done = tlc_switch(c, absent);
    if (tlc_lua_type(handler) == LUA_TFUNCTION)
        call_with(c, handler, table, key, value);
    else
        tlc_exit(c, TLC_EXIT_OTHER, "a __newindex that is no function");
    tlc_join(c, done);
}

// A kernel adds no key to a real table, so only a vector's __newindex, which adds none either, is worth following.
static void assign_atom(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value) {
    if (table.kind == TLC_REF) {
        tlc_ref_set(c, table, normal_key_atom(c, key), without_real_vectors(c, value));
        return;
    }
    bool is_table = tlc_lua_type(table) == LUA_TTABLE;
    bool is_vector =
        table.kind == TLC_OBJECT && tl_vector_size(c->mirrors->thread, ((const tlc_object *)table.about)->slot);
    bool asks = !is_table || is_vector || table.kind == TLC_TEMP;
    TLC_CASES(c, handler, asks ? tlc_metafield(c, table, "__newindex") : c->pass.nil) {
        if (!is_table)
            tlc_exit(c, handler.atom.kind == TLC_NIL ? TLC_EXIT_ERROR : TLC_EXIT_OTHER, "__newindex");
        else if (handler.atom.kind == TLC_NIL)
            raw_assign(c, table, key, value);
        else
            assign_past_handler(c, table, key, value, handler.atom);
    }
}

void tlc_assign(tlc_compiler *c, tlc_value table, tlc_value key, tlc_value value) {
    TLC_CASES(c, t, table) TLC_CASES(c, k, key) assign_atom(c, t.atom, k.atom, value);
}

static tlc_value raw_length(tlc_compiler *c, tlc_atom atom) {
    if (atom.kind == TLC_TEMP) return tlc_temp_length(c, (tlc_temp *)atom.about);
    if (tlc_lua_type(atom) == LUA_TTABLE) return tlc_table_length(c, atom);
    if (tlc_lua_type(atom) != LUA_TSTRING) {
        tlc_refuse(c, atom, "the length of a userdata or a function");
        return c->pass.nil;
    }
    if (atom.kind == TLC_OBJECT)
        return tlc_scalar_value(c, tlc_int(&c->b, (int64_t)((const tlc_object *)atom.about)->text.length));
    return tlc_scalar_value(
        c, tlc_peek(&c->b, TLC_ADDRESS_KIND, tlc_text_address(c, atom), offsetof(tide_string, length)));
}

tlc_value tlc_length(tlc_compiler *c, tlc_value value, bool raw) {
    TLC_CASES(c, each, value) {
        if (each.atom.kind == TLC_REF && !raw && tlc_metafield(c, each.atom, "__len")->atoms[0].kind == TLC_NIL) {
            tlc_give(c, tlc_ref_length(c, each.atom));
            continue;
        }
        bool plain = raw || tlc_lua_type(each.atom) == LUA_TSTRING;
        TLC_CASES(c, method, plain ? c->pass.nil : tlc_metafield(c, each.atom, "__len")) {
            tlc_give(c, method.atom.kind == TLC_NIL ? raw_length(c, each.atom)
                                                    : call_with(c, method.atom, each.atom, each.atom, NULL));
        }
    }
    return tlc_take(c);
}
