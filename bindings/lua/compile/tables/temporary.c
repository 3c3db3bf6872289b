// Temporary tables. Each field is a slot, and a row that lets the table escape exits.
#include "tables.h"

enum { MOST_GUESSED = 16 }; // of the integer keys that are provided for when nothing is known of them

// Splits the key into the keys that the table has, with nil for any other.
static tlc_value among_fields(tlc_compiler *c, const tlc_temp *temp, tlc_atom key) {
    tide_tagged keys[TLC_MAX_ATOMS];
    int count = 0;
    for (const struct tlc_temp_field *field = temp->fields; field && count < TLC_MAX_ATOMS; field = field->next)
        keys[count++] = field->key;
    return tlc_among(c, key, keys, count);
}

tlc_value tlc_temp_get(tlc_compiler *c, tlc_temp *temp, tlc_atom key) {
    tide_tagged constant;
    if (tlc_atom_constant(c, key, &constant)) {
        int slot = tlc_temp_slot(c, temp, constant, false);
        return slot < 0 ? c->pass.nil : c->slots[slot];
    }
    TLC_CASES(c, each, among_fields(c, temp, key)) tlc_give(c, tlc_temp_get(c, temp, each.atom));
    return tlc_take(c);
}

// Splits an integer key into the few values that its range allows, as for t[#t + 1] after some branches, or else into
// the small integers. Any other key must be one that the table has already.
static tlc_value possible_keys(tlc_compiler *c, const tlc_temp *temp, tlc_atom key) {
    tlc_range range = c->b.facts[key.x].range;
    if (key.kind == TLC_ENUM) return tlc_spell(c, key);
    if (key.kind != TLC_INT) return among_fields(c, temp, key);
    if ((uint64_t)range.high - (uint64_t)range.low >= MOST_GUESSED) range = (tlc_range){0, MOST_GUESSED};
    tide_tagged keys[MOST_GUESSED + 1];
    int count = (int)(range.high - range.low) + 1;
    for (int i = 0; i < count; i++) keys[i] = tlc_tagged_int(range.low + i);
    return tlc_among(c, key, keys, count);
}

static bool may_be_nil(tlc_compiler *c, tlc_value value) {
    return value == c->pass.unusable || tlc_possible(&c->b, tlc_mask_of(c, value, TLC_NIL));
}

void tlc_temp_set(tlc_compiler *c, tlc_temp *temp, tlc_atom key, tlc_value value) {
    tide_tagged constant;
    tlc_note_identity(c, temp);
    if (!tlc_atom_constant(c, key, &constant)) {
        TLC_CASES(c, each, possible_keys(c, temp, key)) tlc_temp_set(c, temp, each.atom, value);
    } else if (constant.tag == TLC_TAG_NIL || (constant.tag == TLC_TAG_FLOAT && constant.value.f != constant.value.f)) {
        tlc_exit(c, TLC_EXIT_OTHER, "a key that varies and is not from 0 to 16, in a table made here");
    } else {
        int slot = tlc_temp_slot(c, temp, constant, false);
        if (may_be_nil(c, value) || (slot >= 0 && may_be_nil(c, c->slots[slot]))) temp->regular = false;
        slot = tlc_temp_slot(c, temp, constant, true);
        c->slots[slot] = value;
    }
}

// Lua's answer for a table with holes depends on how it was built, so rows with holes exit.
tlc_value tlc_temp_length(tlc_compiler *c, tlc_temp *temp) {
    tlc_builder *b = &c->b;
    tlc_ssa length = tlc_int(b, 0), unbroken = TLC_TRUE;
    int64_t count = 0;
    for (int slot; (slot = tlc_temp_slot(c, temp, tlc_tagged_int(count + 1), false)) >= 0; count++) {
        if (c->slots[slot] == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
        tlc_ssa present = tlc_not(b, tlc_mask_of(c, c->slots[slot], TLC_NIL));
        tlc_exit_if(c, tlc_unless(b, present, unbroken), TLC_EXIT_OTHER, "the length of a table with holes");
        unbroken = tlc_both(b, unbroken, present);
        length = tlc_select(b, unbroken, tlc_int(b, count + 1), length);
    }
    for (const struct tlc_temp_field *field = temp->fields; field; field = field->next)
        if (field->key.tag == TLC_TAG_INT && field->key.value.i > count)
            tlc_exit(c, TLC_EXIT_OTHER, "the length of a table with holes");
    return tlc_scalar_value(c, length);
}

// Finds the order in which `next` gives the keys, by building a real table in the same way. -1 if it cannot be known.
static int order_keys(tlc_compiler *c, const tlc_temp *temp, tide_tagged *keys) {
    tide_tagged added[TLC_MAX_UNROLLED];
    int count = 0, names = 0;
    for (const struct tlc_temp_field *field = temp->fields; field; field = field->next) {
        if (count == TLC_MAX_UNROLLED || !temp->regular) return -1;
        tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, c->slots[field->slot], TLC_NIL)), TLC_EXIT_OTHER,
                    "pairs on a table made here, whose keys vary");
        if (c->slots[field->slot] == c->pass.unusable) return -1;
        names += field->key.tag == TLC_TAG_STRING;
        added[count++] = field->key;
    }
    for (int i = 0; names < count && i < count; i++)
        if (temp->hash_size || !tlc_tagged_same(keys[i] = added[count - 1 - i], tlc_tagged_int(i + 1))) return -1;
    if (names < count) return count;

    lua_State *L = c->L, *thread = c->mirrors->thread;
    lua_createtable(L, 0, temp->hash_size);
    for (int i = count; i-- > 0;) {
        tlc_mirrors_push_value(c->mirrors, added[i]);
        lua_xmove(thread, L, 1);
        lua_pushinteger(L, i);
        lua_rawset(L, -3);
    }
    count = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) keys[count++] = added[lua_tointeger(L, -1)];
    lua_pop(L, 1);
    return count;
}

tlc_value tlc_temp_next(tlc_compiler *c, const tlc_temp *temp, tlc_atom key) {
    tide_tagged keys[TLC_MAX_UNROLLED], last;
    int count = tlc_atom_constant(c, key, &last) ? order_keys(c, temp, keys) : -1;
    for (int next = 0; next <= count; next++)
        if (next ? tlc_tagged_same(keys[next - 1], last) : last.tag == TLC_TAG_NIL)
            return next < count ? tlc_constant_value(c, keys[next]) : c->pass.nil;
    tlc_exit(c, TLC_EXIT_OTHER, "pairs on a table made here, whose keys vary");
    return c->pass.nil;
}
