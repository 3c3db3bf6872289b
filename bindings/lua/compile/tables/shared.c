// Upvalues and real tables. A value that the functions only read is uniform: it is a constant until it is seen to
// change, and an input from then on. A value that they write is shared by the rows, and its mirror must be known at
// compile time. If they only add to it or set it to numbers, the stores are deferred and made in the order of the rows.
// Otherwise it is read as a uniform, and a row that would change it exits.
#include "tables.h"

enum { MAX_SPELLED_ENTRIES = 32 }; // of several tables that one index may reach, to be told apart by comparing

static const tide_tagged NO_KEY = {{0}, TLC_TAG_NIL};
static const tlc_atom NO_ATOM = {.kind = TLC_NIL};

static tlc_mirror *checked(tlc_compiler *c, tlc_mirror *mirror) {
    if (!mirror) tl_raise(c->L, "not enough memory");
    return mirror;
}

static tlc_expected expected_in(tlc_compiler *c, const tlc_mirror *mirror, unsigned tags) {
    tlc_expected expected = {.tags = (tags | 1u << mirror->seen.tag) & ~(1u << TLC_TAG_OTHER)};
    if (mirror->seen.tag == TLC_TAG_TABLE)
        expected.tables = tlc_samples_with(c, NULL, tlc_object_at(mirror->seen.value));
    return expected;
}

static tlc_value read_constant(tlc_compiler *c, tlc_mirror *mirror, unsigned varying) {
    mirror->pinned = true;
    const tlc_object *object = mirror->seen.tag == TLC_TAG_OTHER ? tlc_object_at(mirror->seen.value) : NULL;
    const tl_ref *ref = object ? tl_to_ref(c->mirrors->thread, object->slot) : NULL;
    if (!ref) return tlc_constant_value(c, mirror->seen);
    // A reference may be nil in some frames, as a target is. A table's entry may not, since the kernel must notice when
    // keys come and go.
    mirror->may_be_nil = mirror->kind == TLC_MIRROR_UPVALUE && varying & 1u << TLC_TAG_NIL;
    tlc_ssa entity = tlc_input(&c->b, TIDE_WORD_INT, &mirror->entity, mirror->name);
    tlc_give(c, c->pass.nil);
    tlc_path *absent =
        mirror->may_be_nil ? tlc_branch(c, tlc_op_int(&c->b, TIDE_OP_IEQ, entity, TLC_NO_REFERENCE)) : NULL;
    tlc_give(c, tlc_kept_reference(c, mirror, ref));
    tlc_join(c, absent);
    return tlc_take(c);
}

static tlc_value read_uniform(tlc_compiler *c, tlc_mirror *mirror, unsigned varying) {
    tlc_tag tag = (tlc_tag)mirror->seen.tag;
    if (tag == TLC_TAG_OTHER || (!varying && tag != TLC_TAG_FLOAT && tag != TLC_TAG_BOOL))
        return read_constant(c, mirror, varying);
    tlc_expected expected = expected_in(c, mirror, varying);
    mirror->tags &= (uint8_t)expected.tags;
    return tlc_unpack_mirror(c, TIDE_OP_INPUT, 0, mirror, &expected);
}

tlc_value tlc_read_mirror(tlc_compiler *c, tlc_mirror *mirror) {
    return read_uniform(c, mirror, tlc_varying_tags(c, mirror));
}

static tlc_ssa address_to_write(tlc_compiler *c, tlc_mirror *mirror) {
    mirror->stored = c->mirrors->stores = true;
    return tlc_pointer(&c->b, mirror);
}

static const char *name_of(const tlc_mirror *mirror) { return mirror->name ? mirror->name : "a table"; }

static tlc_value read_shared(tlc_compiler *c, tlc_mirror *mirror) {
    tlc_usage *usage = tlc_usage_of(c, mirror, 0);
    if (!tlc_ask(usage, TLC_FAR_WRITE)) return tlc_read_mirror(c, mirror);
    unsigned tags = tlc_varying_tags(c, mirror) | 1u << mirror->seen.tag;
    if (tags & ~(unsigned)TLC_NUMBER_TAGS) tlc_note(c, usage, TLC_ORDERED);
    if (tlc_ask(usage, TLC_ORDERED)) return read_uniform(c, mirror, tags);
    mirror->tags &= TLC_NUMBER_TAGS;
    tlc_value stored = usage->last_stored ? tlc_prune(c, c->slots[usage->last_stored]) : c->pass.nil;
    return tlc_is_number(stored) ? stored : tlc_pending_value(c, usage, address_to_write(c, mirror), 0);
}

// The atom as a mirror would hold it. A tag of -1 if it cannot.
static int pack(tlc_compiler *c, tlc_atom atom, tlc_ssa *word) {
    *word = atom.x;
    switch (atom.kind) {
    case TLC_NIL: *word = tlc_int(&c->b, 0); return TLC_TAG_NIL;
    case TLC_BOOL: *word = tlc_bit(&c->b, atom.x); return TLC_TAG_BOOL;
    case TLC_INT: return TLC_TAG_INT;
    case TLC_FLOAT: return TLC_TAG_FLOAT;
    case TLC_TABLE: return TLC_TAG_TABLE;
    case TLC_ENUM: *word = tlc_text_address(c, atom); return TLC_TAG_STRING;
    case TLC_OBJECT: *word = tlc_pointer(&c->b, atom.about); return (int)tlc_tagged_object(atom.about).tag;
    default: return -1;
    }
}

static void exit_if_changed(tlc_compiler *c, tlc_mirror *mirror, tlc_atom atom) {
    tlc_ssa word, old_word, same = TLC_FALSE;
    int tag = pack(c, atom, &word);
    if (tag < 0) tlc_exit(c, TLC_EXIT_ESCAPE, name_of(mirror));
    if (!tlc_is_live(c)) return;
    tlc_value old = tlc_use_value(c, read_shared(c, mirror));
    for (int i = 0; i < old->count; i++) {
        tlc_atom was = old->atoms[i];
        if (was.kind == TLC_STRING ? (old_word = was.x, tag == TLC_TAG_STRING) : pack(c, was, &old_word) == tag)
            same = tlc_either(&c->b, same, tlc_both(&c->b, was.mask, tlc_same_bits(c, old_word, word)));
    }
    tlc_exit_if(c, tlc_not(&c->b, same), TLC_EXIT_ORDER, name_of(mirror));
}

static void defer(tlc_compiler *c, tlc_mirror *mirror, tlc_atom atom) {
    tide_instruction store = {.op = TIDE_OP_DEFER_SET, .kind = TIDE_ANY, .note = name_of(mirror)};
    bool is_number = atom.kind == TLC_INT || atom.kind == TLC_FLOAT;
    if (is_number || atom.kind == TLC_PENDING || atom.kind == TLC_SUM) store.a = address_to_write(c, mirror);
    if (tlc_defer_sum(c, atom, store)) return;
    if (!is_number) {
        tlc_use_value(c, tlc_single(c, atom));
        tlc_note(c, tlc_usage_of(c, mirror, 0), TLC_ORDERED);
        return;
    }
    store.b = atom.x;
    store.site = (uint16_t)tlc_site_here(c, TLC_EXIT_ORDER, name_of(mirror));
    tlc_append(&c->b, store);
}

static void write_shared(tlc_compiler *c, tlc_mirror *mirror, tlc_value value) {
    tlc_usage *usage = tlc_usage_of(c, mirror, 0);
    tlc_note(c, usage, TLC_FAR_WRITE);
    if (tlc_ask(usage, TLC_ORDERED))
        TLC_CASES(c, each, value) exit_if_changed(c, mirror, each.atom);
    else
        TLC_RAW_CASES(c, each, value) defer(c, mirror, each.atom);
    usage->stores++;
    // A row that reads back the number that it has just stored, as in a scratch table, does not depend on earlier rows.
    bool is_number = tlc_is_number(value = tlc_prune(c, value));
    if (is_number && !usage->last_stored) usage->last_stored = tlc_new_slots(c, 1, 0);
    if (usage->last_stored) c->slots[usage->last_stored] = is_number ? value : c->pass.nil;
}

static tlc_mirror *upvalue_mirror(tlc_compiler *c, const tlc_upvalue *upvalue) {
    tlc_mirror *mirror = checked(c, tlc_mirror_of_upvalue(c->mirrors, upvalue->owner, upvalue->index));
    if (!mirror->name) mirror->name = tlc_lasting_text(c, "%.*s", (int)upvalue->name.length, upvalue->name.data);
    return mirror;
}

tlc_value tlc_get_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue) {
    if (!upvalue->owner) return c->slots[upvalue->index];
    return read_shared(c, upvalue_mirror(c, upvalue));
}

void tlc_set_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue, tlc_value value) {
    if (!upvalue->owner) {
        c->slots[upvalue->index] = value;
        return;
    }
    write_shared(c, upvalue_mirror(c, upvalue), value);
}

// Tables.

bool tlc_is_weak(const tlc_compiler *c, const tlc_object *table) {
    if (luaL_getmetafield(c->mirrors->thread, table->slot, "__mode") == LUA_TNIL) return false;
    lua_pop(c->mirrors->thread, 1);
    return true;
}

static bool keys_vary(tlc_compiler *c, tlc_object *table) {
    tlc_mirror probe = {.kind = TLC_MIRROR_KEY_COUNT, .owner = table};
    return tlc_is_weak(c, table) || tlc_varying_tags(c, &probe);
}

int tlc_table_keys(tlc_compiler *c, tlc_object *table, tide_tagged *keys, int limit) {
    if (keys_vary(c, table)) return -1;
    lua_State *thread = c->mirrors->thread;
    int count = 0;
    for (tide_tagged key = NO_KEY;; keys[count++] = key) {
        tlc_mirrors_push_value(c->mirrors, key);
        if (!lua_next(thread, table->slot)) break;
        lua_pop(thread, 1);
        if (!tlc_mirrors_pop(c->mirrors, &key)) tl_raise(c->L, "not enough memory");
        if (count == limit) return -1;
    }
    return count;
}

// If the table has as many keys as before, and still has each of the old ones, its keys have not changed.
int tlc_fixed_keys(tlc_compiler *c, tlc_object *table, tide_tagged *keys, int limit) {
    int count = tlc_table_keys(c, table, keys, limit);
    if (count < 0) return count;
    tlc_lasting_mirror(c, TLC_MIRROR_KEY_COUNT, table, tlc_tagged_int(count))->pinned = true;
    for (int i = 0; i < count; i++)
        tlc_lasting_mirror(c, TLC_MIRROR_FIELD, table, keys[i])->tags &= (uint8_t) ~(1u << TLC_TAG_NIL);
    return count;
}

// Splits a varying key into the few constants that it may be, with nil for a key that the table lacks. NULL if there
// are too many.
static tlc_value spell_key(tlc_compiler *c, tlc_atom table, tlc_atom key) {
    tide_tagged keys[TLC_MAX_ATOMS];
    if (table.kind != TLC_OBJECT || tlc_atom_constant(c, key, keys) || keys_vary(c, (tlc_object *)table.about))
        return NULL;
    if (key.kind == TLC_ENUM && ((const tide_type *)key.about)->member_count <= 2 * TLC_MAX_CHOICES)
        return tlc_spell(c, key);
    int count = tlc_fixed_keys(c, (tlc_object *)table.about, keys, TLC_MAX_CHOICES);
    return count >= 0 ? tlc_among(c, key, keys, count) : NULL;
}

// The entry's mirror, or NULL unless the table and the key are constants. A weak table has no mirrors, since they would
// keep its values alive.
static tlc_mirror *field_mirror(tlc_compiler *c, tlc_atom table, tlc_atom key) {
    tide_tagged constant;
    if (table.kind != TLC_OBJECT || !tlc_atom_constant(c, key, &constant) || tlc_is_weak(c, table.about)) return NULL;
    return tlc_lasting_mirror(c, TLC_MIRROR_FIELD, (tlc_object *)table.about, constant);
}

tlc_value tlc_read_looked_up(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key) {
    tlc_expected expected = tlc_sample(c, kind, table, key);
    return tlc_unpack_mirror(c, TIDE_OP_PEEK, tlc_look_up(c, kind, table, key), NULL, &expected);
}

tlc_value tlc_table_get(tlc_compiler *c, tlc_atom table, tlc_atom key) {
    tlc_value choices = spell_key(c, table, key);
    if (choices) {
        TLC_CASES(c, each, choices) tlc_give(c, tlc_raw_index(c, table, each.atom));
        return tlc_take(c);
    }
    tlc_mirror *mirror = field_mirror(c, table, key);
    return mirror ? read_shared(c, mirror) : tlc_read_looked_up(c, TLC_MIRROR_FIELD, table, key);
}

static void set_field(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value) {
    tlc_mirror *mirror = key.kind == TLC_NIL ? NULL : field_mirror(c, table, key);
    if (!mirror && key.kind != TLC_NIL) {
        tlc_exit(c, TLC_EXIT_OTHER, "a store to one of many tables, or under one of many keys");
        return;
    }
    if (!mirror || mirror->seen.tag == TLC_TAG_NIL) {
        // The kernel is worth compiling again once the key exists, unless the key keeps coming and going.
        if (mirror && !tlc_varying_tags(c, mirror)) mirror->tags &= 1u << TLC_TAG_NIL;
        tlc_exit(c, TLC_EXIT_RESIZE, "a table");
        return;
    }
    mirror->tags &= (uint8_t) ~(1u << TLC_TAG_NIL);
    tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, value, TLC_NIL)), TLC_EXIT_RESIZE, "a table");
    if (tlc_is_live(c)) write_shared(c, mirror, value);
}

void tlc_table_set(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value) {
    tlc_value choices = spell_key(c, table, key);
    TLC_CASES(c, each, choices ? choices : tlc_single(c, key)) set_field(c, table, each.atom, value);
}

tlc_value tlc_table_length(tlc_compiler *c, tlc_atom table) {
    if (table.kind == TLC_TABLE) return tlc_scalar_value(c, tlc_look_up(c, TLC_MIRROR_LENGTH, table, NO_ATOM));
    return tlc_read_mirror(c, tlc_lasting_mirror(c, TLC_MIRROR_LENGTH, (tlc_object *)table.about, NO_KEY));
}

tlc_value tlc_table_next(tlc_compiler *c, tlc_atom table, tlc_atom key) {
    tide_tagged constant, keys[TLC_MAX_UNROLLED];
    if (table.kind == TLC_OBJECT && tlc_atom_constant(c, key, &constant) &&
        tlc_table_keys(c, (tlc_object *)table.about, keys, TLC_MAX_UNROLLED) >= 0)
        return read_uniform(c, tlc_lasting_mirror(c, TLC_MIRROR_NEXT, (tlc_object *)table.about, constant), 0);
    return tlc_read_looked_up(c, TLC_MIRROR_NEXT, table, key);
}

static bool is_worth_pooling(tlc_compiler *c, tlc_value tables, tlc_value key) {
    tide_tagged keys[TLC_MAX_ATOMS];
    bool varies = false;
    for (int i = 0; i < key->count; i++) varies |= !tlc_atom_constant(c, key->atoms[i], keys);
    int count = 0, entries = 0;
    for (const tlc_atom *atom = tables->atoms; atom < tables->atoms + tables->count; atom++) {
        if (tlc_lua_type(*atom) != LUA_TTABLE || atom->kind == TLC_TEMP) continue;
        int size = atom->kind == TLC_TABLE ? -1
                   : varies                ? tlc_table_keys(c, (tlc_object *)atom->about, keys, TLC_MAX_CHOICES)
                                           : 0;
        entries += size < 0 ? MAX_SPELLED_ENTRIES + 1 : size;
        count++;
    }
    return count > 1 && entries > MAX_SPELLED_ENTRIES;
}

// Several tables, such as the rows of a map, become one that varies, and so need one look-up among them.
tlc_value tlc_pool_tables(tlc_compiler *c, tlc_value tables, tlc_value key) {
    if (tables->count == 1 || !is_worth_pooling(c, tables, key)) return tables;
    tlc_atom atoms[TLC_MAX_ATOMS], pool = {.kind = TLC_TABLE, .mask = TLC_FALSE};
    int count = 0;
    for (const tlc_atom *atom = tables->atoms; atom < tables->atoms + tables->count; atom++) {
        if (tlc_lua_type(*atom) != LUA_TTABLE || atom->kind == TLC_TEMP) {
            atoms[count++] = *atom;
            continue;
        }
        const tlc_samples *samples =
            atom->kind == TLC_TABLE ? atom->about : tlc_samples_with(c, NULL, (tlc_object *)atom->about);
        for (int i = 0; samples && i < samples->count; i++)
            pool.about = tlc_samples_with(c, pool.about, samples->tables[i]);
        tlc_ssa address = atom->kind == TLC_TABLE ? atom->x : tlc_pointer(&c->b, atom->about);
        pool.x = pool.x ? tlc_select(&c->b, atom->mask, address, pool.x) : address;
        pool.mask = tlc_either(&c->b, pool.mask, atom->mask);
    }
    atoms[count++] = pool;
    return tlc_union_of(c, atoms, count);
}
