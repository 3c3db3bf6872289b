// What compiles of the basic and `table` libraries.
#include "library.h"

static tlc_value argument(tlc_compiler *c, const tlc_value *arguments, int count, int at) {
    return at < count ? arguments[at] : c->pass.nil;
}

static bool constant_integer(tlc_compiler *c, tlc_value value, int64_t *result) {
    tide_tagged constant;
    value = tlc_use_value(c, value);
    if (value->count > 1 || !tlc_atom_constant(c, value->atoms[0], &constant) || constant.tag != TLC_TAG_INT)
        return false;
    *result = constant.value.i;
    return true;
}

static bool need(tlc_compiler *c, int count, int wanted) {
    if (count < wanted) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    return tlc_is_live(c);
}

static bool need_table(tlc_compiler *c, tlc_atom atom) {
    if (tlc_lua_type(atom) != LUA_TTABLE) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    return tlc_is_live(c);
}

TLC_BUILTIN(check) {
    (void)self;
    if (!need(c, count, 1)) return;
    tlc_require(c, tlc_truth(c, arguments[0]), TLC_EXIT_ERROR, NULL);
    tlc_give_all(c, arguments, count);
}

TLC_BUILTIN(fail) {
    (void)self, (void)arguments, (void)count;
    tlc_exit(c, TLC_EXIT_ERROR, NULL);
}

TLC_BUILTIN(type_of) {
    (void)self;
    if (need(c, count, 1))
        TLC_CASES(c, each, arguments[0]) tlc_give(c, tlc_text_value(c, lua_typename(c->L, tlc_lua_type(each.atom))));
}

TLC_BUILTIN(to_number) {
    if (count != 1) tlc_decline(c, self);
    TLC_CASES(c, each, argument(c, arguments, count, 0)) {
        if (tlc_lua_type(each.atom) == LUA_TSTRING) tlc_decline(c, self);
        tlc_give(c, tlc_lua_type(each.atom) == LUA_TNUMBER ? tlc_single(c, each.atom) : c->pass.nil);
    }
}

TLC_BUILTIN(pick) {
    int64_t position;
    if (!need(c, count, 1)) return;
    if (tlc_same_value(arguments[0], tlc_text_value(c, "#")))
        tlc_give(c, tlc_int_value(c, count - 1));
    else if (constant_integer(c, arguments[0], &position) && position != 0 && position > -count && position <= count)
        tlc_give_all(c, arguments + (position < 0 ? count + position : position),
                     (int)(position < 0 ? -position : count - position));
    else
        tlc_decline(c, self);
}

TLC_BUILTIN(raw_get) {
    (void)self;
    if (!need(c, count, 2)) return;
    TLC_CASES(c, table, arguments[0]) TLC_CASES(c, key, arguments[1]) {
        if (need_table(c, table.atom)) tlc_give(c, tlc_raw_index(c, table.atom, key.atom));
    }
}

TLC_BUILTIN(raw_equal) {
    (void)self;
    if (need(c, count, 2)) tlc_give(c, tlc_scalar_value(c, tlc_equal(c, arguments[0], arguments[1], true)));
}

TLC_BUILTIN(raw_length) {
    (void)self;
    if (need(c, count, 1)) tlc_give(c, tlc_length(c, arguments[0], true));
}

static tlc_ssa has_field(tlc_compiler *c, tlc_value found) {
    return tlc_not(&c->b, tlc_mask_of(c, tlc_use_value(c, found), TLC_NIL));
}

TLC_BUILTIN(set_metatable) {
    if (!need(c, count, 2)) return;
    TLC_CASES(c, table, arguments[0]) TLC_CASES(c, meta, arguments[1]) {
        if (table.atom.kind != TLC_TEMP || (meta.atom.kind != TLC_NIL && tlc_lua_type(meta.atom) != LUA_TTABLE)) {
            tlc_decline(c, self);
            continue;
        }
        tlc_exit_if(c, has_field(c, tlc_metafield(c, table.atom, "__metatable")), TLC_EXIT_ERROR, NULL);
        c->slots[((const tlc_temp *)table.atom.about)->metatable] = tlc_single(c, meta.atom);
        ((tlc_temp *)table.atom.about)->vector_size = tlc_vector_class(c, meta.atom);
        tlc_exit_if(c, has_field(c, tlc_metafield(c, table.atom, "__gc")), TLC_EXIT_OTHER, "a table with __gc");
        tlc_give(c, tlc_single(c, table.atom));
    }
}

TLC_BUILTIN(get_metatable) {
    (void)self;
    if (!need(c, count, 1)) return;
    TLC_CASES(c, each, arguments[0]) TLC_CASES(c, shown, tlc_metafield(c, each.atom, "__metatable")) {
        tlc_give(c, shown.atom.kind == TLC_NIL ? tlc_metatable(c, each.atom) : tlc_single(c, shown.atom));
    }
}

// Iterators.

static void give_iterator(tlc_compiler *c, const tlc_builtin *step, tlc_value subject, tlc_value start) {
    tlc_value results[] = {tlc_single(c, (tlc_atom){.kind = TLC_NATIVE, .about = step}), subject, start, c->pass.nil};
    tlc_give_all(c, results, step == &tlc_pairs_iterator ? TLB_PAIRS_RESULTS : 3);
}

// Lua gives one nil at the end, where this gives two.
static void give_entry(tlc_compiler *c, tlc_ssa ended, tlc_value key, tlc_value value) {
    tlc_give_all(c, (tlc_value[]){tlc_merge(c, ended, c->pass.nil, key), value}, 2);
    c->pass.ragged = true;
}

// Indexing a struct with an integer raises for a script, but gives nil to `ipairs`.
static void exit_unless_sequence(tlc_compiler *c, const tlc_builtin *self, tlc_value subject) {
    TLC_RAW_CASES(c, each, subject) {
        const tide_type *type = each.atom.kind == TLC_REF ? ((const tlc_spot *)each.atom.about)->type : NULL;
        if (type && type->kind != TIDE_KIND_ARRAY && type->kind != TIDE_KIND_LIST) tlc_decline(c, self);
    }
}

TLC_BUILTIN(step_sequence) {
    exit_unless_sequence(c, self, argument(c, arguments, count, 0));
    tlc_ssa position =
        tlc_op_int(&c->b, TIDE_OP_IADD, tlc_as_integer(c, argument(c, arguments, count, 1), TLC_EXIT_OTHER), 1);
    tlc_value key = tlc_scalar_value(c, position), value = tlc_index(c, argument(c, arguments, count, 0), key);
    if (value == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    give_entry(c, tlc_mask_of(c, value, TLC_NIL), key, value);
}

TLC_BUILTIN(step_table) {
    TLC_CASES(c, table, argument(c, arguments, count, 0)) TLC_CASES(c, key, argument(c, arguments, count, 1)) {
        if (key.atom.kind == TLC_FLOAT) tlc_decline(c, self);
        if (!need_table(c, table.atom)) continue;
        if (key.atom.kind != TLC_NIL)
            tlc_require(c, has_field(c, tlc_raw_index(c, table.atom, key.atom)), TLC_EXIT_OTHER,
                        "next with a key that is gone");
        bool is_temp = table.atom.kind == TLC_TEMP;
        TLC_CASES(c, next,
                  is_temp ? tlc_temp_next(c, table.atom.about, key.atom) : tlc_table_next(c, table.atom, key.atom)) {
            give_entry(c, TLC_FALSE, tlc_single(c, next.atom), tlc_raw_index(c, table.atom, next.atom));
        }
    }
}

const tlc_builtin tlc_ipairs_iterator = {"_G", "ipairs", step_sequence, 0},
                  tlc_pairs_iterator = {"_G", "pairs", step_table, 0};

TLC_BUILTIN(sequence) {
    (void)self;
    if (need(c, count, 1)) give_iterator(c, &tlc_ipairs_iterator, arguments[0], tlc_int_value(c, 0));
}

TLC_BUILTIN(entries) {
    if (!need(c, count, 1)) return;
    TLC_CASES(c, each, arguments[0]) {
        if (each.atom.kind == TLC_REF && !tlc_possible(&c->b, has_field(c, tlc_metafield(c, each.atom, "__pairs")))) {
            tlc_reference_pairs(c, each.atom);
            continue;
        }
        if (tlc_lua_type(each.atom) != LUA_TTABLE) tlc_decline(c, self);
        tlc_exit_if(c, has_field(c, tlc_metafield(c, each.atom, "__pairs")), TLC_EXIT_OTHER, "__pairs");
        give_iterator(c, &tlc_pairs_iterator, tlc_single(c, each.atom), c->pass.nil);
    }
}

// Tables.

static void unpack_one(tlc_compiler *c, const tlc_builtin *self, tlc_value table, const tlc_value *arguments,
                       int count) {
    tlc_value results[TLC_MAX_RESULTS];
    int64_t first = 1, last;
    bool known = (count < 2 || constant_integer(c, arguments[1], &first)) &&
                 constant_integer(c, count < 3 ? tlc_length(c, table, false) : arguments[2], &last);
    if (!known || first < 0 || last < 0 || last - first >= TLC_MAX_RESULTS) {
        tlc_decline(c, self);
        return;
    }
    int given = 0;
    for (; given <= last - first; given++) results[given] = tlc_index(c, table, tlc_int_value(c, first + given));
    tlc_give_all(c, results, given);
}

// Handles a table that varies, as in table.unpack(PATH[i]). Rows exit if theirs is not as long as the first sample.
static void unpack_varying(tlc_compiler *c, const tlc_builtin *self, tlc_atom table) {
    const tlc_samples *samples = table.about;
    int64_t length = samples ? (int64_t)lua_rawlen(c->mirrors->thread, samples->tables[0]->slot) : 0;
    tlc_value whole = tlc_single(c, table);
    tlc_require(c, tlc_equal(c, tlc_length(c, whole, false), tlc_int_value(c, length), true), TLC_EXIT_OTHER,
                "table.unpack on tables of different lengths");
    unpack_one(c, self, whole, (tlc_value[]){whole, tlc_int_value(c, 1), tlc_int_value(c, length)}, 3);
}

TLC_BUILTIN(unpack) {
    TLC_CASES(c, each, argument(c, arguments, count, 0)) {
        if (each.atom.kind == TLC_TABLE && count == 1)
            unpack_varying(c, self, each.atom);
        else if (tlc_lua_type(each.atom) == LUA_TTABLE || each.atom.kind == TLC_REF)
            unpack_one(c, self, tlc_single(c, each.atom), arguments, count);
        else
            tlc_decline(c, self);
    }
}

TLC_BUILTIN(insert) {
    if (count != 2) tlc_decline(c, self);
    TLC_CASES(c, each, argument(c, arguments, count, 0)) {
        tlc_value table = tlc_single(c, each.atom);
        if (each.atom.kind != TLC_TEMP) tlc_exit(c, TLC_EXIT_RESIZE, "a table or a list");
        tlc_ssa length = tlc_as_integer(c, tlc_length(c, table, false), TLC_EXIT_OTHER);
        tlc_assign(c, table, tlc_scalar_value(c, tlc_op_int(&c->b, TIDE_OP_IADD, length, 1)), arguments[1]);
    }
}

const tlc_builtin tlc_base_builtins[] = {
    {"_G", "assert", check, 0},
    {"_G", "error", fail, 0},
    {"_G", "type", type_of, 0},
    {"_G", "tonumber", to_number, 0},
    {"_G", "select", pick, 0},
    {"_G", "rawget", raw_get, 0},
    {"_G", "rawequal", raw_equal, 0},
    {"_G", "rawlen", raw_length, 0},
    {"_G", "setmetatable", set_metatable, 0},
    {"_G", "getmetatable", get_metatable, 0},
    {"_G", "ipairs", sequence, 0},
    {"_G", "pairs", entries, 0},
    {"_G", "next", step_table, 0},
    {"table", "unpack", unpack, 0},
    {"table", "insert", insert, 0},
    {NULL, NULL, NULL, 0},
};
