// Tables and keys that vary from row to row. The kernel calls back for the address of the mirror, and reads that. The
// types that it will find are guessed from samples of the tables, and a row that finds any other exits.
#include "base/bits.h"
#include "state/vector.h"
#include "tables.h"

enum { MAX_SAMPLED_ENTRIES = 1024 };

typedef struct tlc_lookup {
    tide_kernel_callback callback;
    struct tlc_lookup *next;
    tlc_mirrors *mirrors;
    tlc_mirror_kind kind;
    int key_tag;
    tide_word constant; // the key, if it is `named`
    int number;         // among the shortcuts, or -1
    bool named, of_elements;
} tlc_lookup;

// This part runs inside the kernel. Returning the address zero makes the row exit.

static tlc_mirror *search(const tlc_lookup *lookup, tlc_object *table, int64_t word) {
    tide_tagged key = {{.i = word}, lookup->key_tag};
    tlc_mirror *mirror = tlc_mirror_of(lookup->mirrors, lookup->kind, table, key);
    if (lookup->number >= 0 && tlc_shortcuts_of(lookup->mirrors, table))
        table->shortcuts->named[lookup->number] = mirror;
    return mirror;
}

static inline tlc_mirror *at_hand(const tlc_object *table, int number, bool of_elements, uint64_t key) {
    if (!of_elements) return number >= 0 && table->shortcuts ? table->shortcuts->named[number] : NULL;
    tlc_mirror **place = tlc_element_shortcut(table, key);
    return place ? *place : NULL;
}

static inline tlc_mirror *find_mirror(const tlc_lookup *lookup, int64_t address, int64_t key) {
    tlc_object *table = tlc_object_at((tide_word){.i = address});
    tlc_mirror *mirror = at_hand(table, lookup->number, lookup->of_elements, (uint64_t)key);
    return mirror ? mirror : search(lookup, table, key);
}

static inline uint64_t find_each(tide_word *to, tide_operand tables, tide_operand keys, uint64_t rows, int number,
                                 bool of_elements) {
    uint64_t missed = 0;
    for (; rows; rows &= rows - 1) {
        unsigned row = td_lowest_bit(rows);
        const tlc_mirror *mirror = at_hand(tlc_object_at(tables.words[row & tables.spread]), number, of_elements,
                                           keys.words[row & keys.spread].u);
        if (mirror && !mirror->stored)
            to[row].u = (uintptr_t)mirror;
        else
            missed |= (uint64_t)1 << row;
    }
    return missed;
}

static uint64_t find_again(const tide_kernel_callback *self, tide_word *to, tide_operand tables, tide_operand keys,
                           uint64_t rows) {
    const tlc_lookup *lookup = (const tlc_lookup *)self;
    if (lookup->of_elements) return find_each(to, tables, keys, rows, -1, true);
    return lookup->number < 0 ? rows : find_each(to, tables, keys, rows, lookup->number, false);
}

// A mirror that the kernel stores to may have stores waiting.
static int64_t find(const tide_kernel_callback *self, int64_t table, int64_t key) {
    const tlc_mirror *mirror = find_mirror((const tlc_lookup *)self, table, key);
    return mirror && !mirror->stored ? (int64_t)(uintptr_t)mirror : 0;
}

static int64_t find_length(const tide_kernel_callback *self, int64_t table, int64_t key) {
    (void)key;
    return (int64_t)lua_rawlen(((const tlc_lookup *)self)->mirrors->thread,
                               tlc_object_at((tide_word){.i = table})->slot);
}

// The object for a string that may be only a tide_string.
static int64_t find_text(const tide_kernel_callback *self, int64_t address, int64_t unused) {
    (void)unused;
    const tide_string *text = (const tide_string *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    return (int64_t)(uintptr_t)tlc_mirrors_text(((const tlc_lookup *)self)->mirrors, *text);
}

// This part runs in the compiler.

typedef int64_t find_fn(const tide_kernel_callback *self, int64_t a, int64_t b);

static const tlc_lookup *lookup_for(tlc_compiler *c, find_fn *how, tlc_mirror_kind kind, int key_tag, tlc_ssa key) {
    bool of_elements = kind == TLC_MIRROR_FIELD && key_tag == TLC_TAG_INT;
    bool named = how == find && !of_elements && tlc_is_constant(&c->b, key);
    tide_word constant = named ? tlc_constant_of(&c->b, key) : (tide_word){0};
    for (const tlc_lookup *old = c->lookups; old; old = old->next)
        if (old->callback.call == how && old->kind == kind && old->key_tag == key_tag &&
            old->constant.u == constant.u && old->named == named)
            return old;
    tlc_lookup *lookup = TL_TAKE(c->L, &c->mirrors->lasting, tlc_lookup, 1);
    *lookup = (tlc_lookup){.callback = {.call = how, .call_quickly = how == find ? find_again : NULL},
                           .next = c->lookups,
                           .mirrors = c->mirrors,
                           .kind = kind,
                           .key_tag = key_tag,
                           .constant = constant,
                           .number = named && c->named_lookups < TLC_PAGE_MIRRORS ? c->named_lookups++ : -1,
                           .named = named,
                           .of_elements = of_elements};
    return c->lookups = lookup;
}

static tlc_ssa text_as_key(tlc_compiler *c, tlc_ssa text) {
    tide_instruction in = {
        .op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = text, .b = tlc_int(&c->b, 0), .note = "find the string"};
    in.immediate.p = lookup_for(c, find_text, TLC_MIRROR_FIELD, TLC_TAG_STRING, text);
    tlc_ssa object = tlc_share(&c->b, in);
    tlc_require(c, tlc_nonzero(&c->b, object), TLC_EXIT_OTHER, "a key of more than 255 bytes, or with a zero byte");
    return object;
}

static int pack_key(tlc_compiler *c, tlc_atom key, tlc_ssa *word) {
    tide_tagged constant;
    if (tlc_atom_constant(c, key, &constant)) {
        *word = tlc_int(&c->b, constant.value.i);
        return (int)constant.tag;
    }
    *word = key.x;
    switch (key.kind) {
    case TLC_BOOL: *word = tlc_bit(&c->b, key.x); return TLC_TAG_BOOL;
    case TLC_INT: return TLC_TAG_INT;
    case TLC_FLOAT: *word = tlc_as_integer(c, tlc_single(c, key), TLC_EXIT_OTHER); return TLC_TAG_INT;
    case TLC_ENUM: *word = tlc_text_address(c, key); return TLC_TAG_STRING;
    case TLC_STRING: *word = text_as_key(c, key.x); return TLC_TAG_STRING;
    case TLC_TABLE: return TLC_TAG_TABLE;
    default:
        tlc_exit(c, TLC_EXIT_OTHER, "a reference or a new table as a key");
        *word = tlc_int(&c->b, 0);
        return TLC_TAG_NIL;
    }
}

// Gives the address of the mirror, or for TLC_MIRROR_LENGTH the length itself.
tlc_ssa tlc_look_up(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key) {
    bool measures = kind == TLC_MIRROR_LENGTH;
    tide_instruction in = {.op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .note = measures ? "length" : "look up"};
    int key_tag = pack_key(c, key, &in.b);
    in.immediate.p = lookup_for(c, measures ? find_length : find, kind, key_tag, in.b);
    in.a = table.kind == TLC_OBJECT ? tlc_pointer(&c->b, table.about) : table.x;
    tlc_ssa result = tlc_share(&c->b, in);
    if (!measures) tlc_require(c, tlc_nonzero(&c->b, result), TLC_EXIT_ORDER, "a table");
    return result;
}

static void expect_top(tlc_compiler *c, tlc_expected *expected) {
    lua_State *thread = c->mirrors->thread;
    tide_tagged value;
    // Making an object of each string would be a waste.
    if (lua_type(thread, -1) == LUA_TSTRING) {
        expected->tags |= 1u << TLC_TAG_STRING;
        lua_pop(thread, 1);
        return;
    }
    if (!tlc_mirrors_pop(c->mirrors, &value)) tl_raise(c->L, "not enough memory");
    tlc_object *object = tlc_object_at(value.value);
    expected->tags |= 1u << value.tag;
    expected->table_entries += value.tag == TLC_TAG_TABLE;
    if (value.tag == TLC_TAG_OTHER && object->shape) expected->ref = object;
    if (value.tag == TLC_TAG_TABLE) expected->tables = tlc_samples_with(c, expected->tables, object);
    if (value.tag == TLC_TAG_OTHER && object->type == LUA_TFUNCTION &&
        expected->others.count < TLC_MAX_ATOMS - TLC_TAG_COUNT)
        expected->others = *tlc_samples_with(c, &expected->others, object);
}

// Returns whether it saw all the entries.
static bool sample_entries(tlc_compiler *c, tlc_expected *expected, const tlc_object *table, int key_type, int limit) {
    lua_State *thread = c->mirrors->thread, *L = c->L;
    lua_pushvalue(thread, table->slot);
    lua_xmove(thread, L, 1);
    for (lua_pushnil(L); lua_next(L, -2);) {
        if (limit-- == 0) {
            lua_pop(L, 3);
            return false;
        }
        if (key_type == LUA_TNONE) lua_copy(L, -2, -1);
        if (key_type != LUA_TNONE && lua_type(L, -2) != key_type) {
            lua_pop(L, 1);
            continue;
        }
        lua_xmove(L, thread, 1);
        expect_top(c, expected);
    }
    lua_pop(L, 1);
    return true;
}

// When many entries share a few tables, as a map's tiles do, the kernel tests which of those it found, and has their
// fields built in.
static void tell_tables_apart(const tlc_compiler *c, tlc_expected *expected) {
    const tlc_samples *tables = expected->tables;
    if (!tables || c->hints->any_table || c->any_type || expected->others.count || tables->count > TLC_MAX_CHOICES ||
        expected->table_entries < 2 * tables->count)
        return;
    c->program->tells_tables_apart = true;
    expected->others = *tables;
    expected->tags &= ~(1u << TLC_TAG_TABLE);
}

// The kernel tests for each vector's metatable, so that it has their functions built in.
static tlc_expected with_vectors_told_apart(const tlc_compiler *c, tlc_expected expected) {
    for (int i = 0; expected.tables && i < expected.tables->count; i++)
        if (!tl_vector_metatable_size(c->mirrors->thread, expected.tables->tables[i]->slot)) return expected;
    if (!expected.tables || c->any_type) return expected;
    return (tlc_expected){.others = *expected.tables};
}

tlc_expected tlc_sample(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key) {
    const tlc_samples *samples =
        table.kind == TLC_OBJECT ? tlc_samples_with(c, NULL, (tlc_object *)table.about) : table.about;
    lua_State *thread = c->mirrors->thread;
    tlc_expected expected = {.tags = 1u << TLC_TAG_NIL};
    tide_tagged constant;
    bool is_constant = kind == TLC_MIRROR_FIELD && tlc_atom_constant(c, key, &constant), complete = true;
    for (int i = 0; samples && i < samples->count; i++) {
        const tlc_object *sample = samples->tables[i];
        if (kind == TLC_MIRROR_METATABLE) {
            if (lua_getmetatable(thread, sample->slot)) expect_top(c, &expected);
        } else if (tlc_is_weak(c, sample)) {
            expected.tags = TLC_ALL_TAGS; // a sample would be kept alive
        } else if (is_constant) {
            tlc_mirrors_push_value(c->mirrors, constant);
            lua_rawget(thread, sample->slot);
            expect_top(c, &expected);
        } else {
            int key_type = kind == TLC_MIRROR_NEXT ? LUA_TNONE : tlc_lua_type(key);
            complete &= sample_entries(c, &expected, sample, key_type, MAX_SAMPLED_ENTRIES / samples->count);
        }
    }
    if (kind == TLC_MIRROR_METATABLE) return with_vectors_told_apart(c, expected);
    if (!complete && expected.tags & TLC_NUMBER_TAGS) expected.tags |= TLC_NUMBER_TAGS;
    if (expected.tags == 1u << TLC_TAG_NIL) expected.tags |= TLC_NUMBER_TAGS | 1u << TLC_TAG_BOOL;
    if (c->any_type) expected.tags = TLC_ALL_TAGS;
    if (kind == TLC_MIRROR_FIELD) tell_tables_apart(c, &expected);
    return expected;
}

static tlc_ssa read_word(tlc_compiler *c, tide_op op, tlc_ssa address, const tlc_mirror *mirror, tide_kind kind,
                         size_t offset) {
    if (op == TIDE_OP_INPUT)
        return tlc_input(&c->b, kind == TIDE_F64 ? TIDE_WORD_FLOAT : TIDE_WORD_INT, (const char *)mirror + offset,
                         mirror->name);
    return tlc_read_memory(
        &c->b, (tide_instruction){.op = (uint8_t)op, .kind = (uint8_t)kind, .a = address, .immediate.u = offset});
}

// The atom for the mirrors that hold a reference of that shape, whose component is there. False if none can.
static bool unpack_reference(tlc_compiler *c, uint64_t shape, tlc_ssa tag, tlc_ssa object, tlc_atom *atom) {
    tlc_builder *b = &c->b;
    const tide_type *type = tide_type_get(c->world, (tide_type_id)(shape / 2));
    if (!type || !type->field_count) return false;
    tlc_ssa when = b->when, is_other = tlc_op_int(b, TIDE_OP_IEQ, tag, TLC_TAG_OTHER);
    b->when = tlc_both(b, when, is_other);
    tlc_ssa fits =
        tlc_op_int(b, TIDE_OP_IEQ, tlc_peek(b, TIDE_U64, object, offsetof(tlc_object, shape)), (int64_t)shape);
    *atom = tlc_component(c, tlc_peek(b, TIDE_U64, object, offsetof(tlc_object, entity)), type, shape & 1)->atoms[0];
    atom->mask = tlc_both(b, tlc_both(b, is_other, fits), atom->mask);
    b->when = when;
    return atom->kind == TLC_REF;
}

// Reads a mirror as a value. With TIDE_OP_INPUT that is `mirror`, whose type is checked before the kernel runs.
// Otherwise it is the mirror at `address`.
tlc_value tlc_unpack_mirror(tlc_compiler *c, tide_op op, tlc_ssa address, const tlc_mirror *mirror,
                            const tlc_expected *expected) {
    static const uint8_t kinds[] = {TLC_NIL, TLC_INT, TLC_FLOAT, TLC_BOOL, TLC_STRING, TLC_TABLE};
    tlc_builder *b = &c->b;
    tlc_ssa tag = read_word(c, op, address, mirror, TIDE_I64, offsetof(tide_tagged, tag));
    tlc_ssa word = read_word(c, op, address, mirror, TIDE_I64, 0), known = TLC_FALSE;
    tlc_atom atoms[TLC_MAX_ATOMS];
    int count = 0;
    for (int i = 0; i < TLC_TAG_OTHER; i++) {
        if (!(expected->tags >> i & 1)) continue;
        tlc_atom atom = {
            .kind = kinds[i], .mask = tlc_op_int(b, TIDE_OP_IEQ, tag, i), .x = i == TLC_TAG_NIL ? 0 : word};
        if (i == TLC_TAG_FLOAT) atom.x = read_word(c, op, address, mirror, TIDE_F64, 0);
        if (i == TLC_TAG_BOOL) atom.x = tlc_nonzero(b, word);
        if (i == TLC_TAG_TABLE) atom.about = expected->tables;
        atoms[count++] = atom;
    }
    for (int i = 0; i < expected->others.count; i++) {
        const tlc_object *other = expected->others.tables[i];
        tlc_ssa is_it = tlc_both(b, tlc_op_int(b, TIDE_OP_IEQ, tag, tlc_tagged_object(other).tag),
                                 tlc_op(b, TIDE_OP_IEQ, word, tlc_pointer(b, other)));
        atoms[count++] = (tlc_atom){.kind = TLC_OBJECT, .mask = is_it, .about = other};
    }
    if (expected->ref) count += unpack_reference(c, expected->ref->shape, tag, word, &atoms[count]);
    for (int i = 0; i < count; i++) known = tlc_either(b, known, atoms[i].mask);
    if (op != TIDE_OP_INPUT) tlc_require(c, known, TLC_EXIT_SURPRISE, NULL);
    return count ? tlc_chain(c, atoms, count) : c->pass.nil;
}
