// Replacing a whole struct in the row's own component, as `t.pos = t.pos + v` does.
//
// A reference to the old value must keep that value (see ref/part.h), which a kernel cannot arrange. So the references
// that the compiler holds become unusable, and a row exits if Lua has a real one.
#include "location.h"

#include "ref/part.h"
#include "state/vector.h"

enum { MAX_LEAVES = 32 };

// The new value, as a word for each number in it. All are computed before any is stored, as the two may overlap.
typedef struct leaves {
    int count;
    tlc_location to[MAX_LEAVES];
    tlc_ssa words[MAX_LEAVES];
} leaves;

// More than MAX_LEAVES if the type holds anything but simple values.
static int count_leaves(const tide_type *type) {
    if (type->kind <= TIDE_ENTITY || type->kind == TIDE_KIND_ENUM)
        return type->kind == TIDE_STRING ? MAX_LEAVES + 1 : 1;
    bool is_plain = type->kind == TIDE_KIND_STRUCT && type->field_count && !type->hooks.construct &&
                    !type->hooks.copy && !type->hooks.destroy;
    int count = is_plain ? 0 : MAX_LEAVES + 1;
    size_t described = 0;
    for (size_t i = 0; i < type->field_count && count <= MAX_LEAVES; i++) {
        count += count_leaves(type->fields[i].type);
        described += type->fields[i].type->size;
    }
    // A native struct may keep members of its own between its fields.
    return type->scripted || described == type->size ? count : MAX_LEAVES + 1;
}

static void add_leaf(leaves *all, const tlc_location *to, tlc_ssa word) {
    all->to[all->count] = *to;
    all->words[all->count++] = word;
}

static void gather_reference(tlc_compiler *c, leaves *all, const tlc_location *to, const tlc_location *from) {
    const tide_type *type = to->spot.type;
    if (type->kind != TIDE_KIND_STRUCT) add_leaf(all, to, tlc_load(c, from));
    for (size_t i = 0; type->kind == TIDE_KIND_STRUCT && i < type->field_count; i++) {
        tlc_location to_field = tlc_field_location(to, &type->fields[i]);
        tlc_location from_field = tlc_field_location(from, &type->fields[i]);
        gather_reference(c, all, &to_field, &from_field);
    }
}

static void gather(tlc_compiler *c, leaves *all, const tlc_location *to, tlc_value value);

// The table must have just the struct's fields, so that neither defaults nor `__index` matter.
static void gather_table(tlc_compiler *c, leaves *all, const tlc_location *to, tlc_atom table) {
    const tide_type *type = to->spot.type;
    size_t given = 0;
    tlc_require(c, tlc_mask_of(c, tlc_metafield(c, table, "__pairs"), TLC_NIL), TLC_EXIT_OTHER,
                "a whole value from a table with __pairs");
    const struct tlc_temp_field *entry = ((const tlc_temp *)table.about)->fields;
    for (; entry && tlc_is_live(c); entry = entry->next, given++) {
        const char *name = tlc_name_of(tlc_constant_atom(c, entry->key));
        const tide_field *field = name ? tide_field_find(type, name) : NULL;
        if (!field) break;
        tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, c->slots[entry->slot], TLC_NIL)), TLC_EXIT_OTHER,
                    "a whole value from a table that lacks some of its fields");
        tlc_location child = tlc_field_location(to, field);
        gather(c, all, &child, c->slots[entry->slot]);
    }
    if (entry || given < type->field_count)
        tlc_exit(c, TLC_EXIT_OTHER, "a whole value from a table that has not just its fields");
}

static void gather(tlc_compiler *c, leaves *all, const tlc_location *to, tlc_value value) {
    if (to->spot.type->kind != TIDE_KIND_STRUCT) {
        add_leaf(all, to, tlc_encode_value(c, to->spot.type, value));
        return;
    }
    value = tlc_use_value(c, value);
    tlc_atom atom = value->atoms[0];
    int size = tl_vector_size_like(to->spot.type);
    if (size && tlc_may_be_vector(value)) {
        tlc_value coordinates[TLC_MAX_RESULTS];
        for (int i = 0, count = tlc_coordinates_of(c, value, size, coordinates) ? size : 0; i < count; i++) {
            tlc_location coordinate = tlc_coordinate_location(to, i);
            gather(c, all, &coordinate, coordinates[i]);
        }
    } else if (value->count == 1 && atom.kind == TLC_TEMP) {
        gather_table(c, all, to, atom);
    } else if (value->count == 1 && atom.kind == TLC_REF && tlc_location_of(atom).spot.type == to->spot.type) {
        tlc_location from = tlc_location_of(atom);
        gather_reference(c, all, to, &from);
    } else {
        tlc_exit(c, TLC_EXIT_OTHER, "a whole value from a table that was made earlier, or from another type");
    }
}

// Whether the value may be a reference to what lies at the spot, or to something inside that.
static bool leads_into(tlc_value value, const tlc_spot *spot) {
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        const tlc_spot *its = atom->kind == TLC_REF ? atom->about : NULL;
        if (its && its->root == spot->root && its->field == spot->field) return true;
    }
    return false;
}

static void drop_references(tlc_compiler *c, const tlc_spot *spot) {
    for (int slot = 0; slot < c->pass.slot_count; slot++)
        if (leads_into(tlc_prune(c, c->slots[slot]), spot)) c->slots[slot] = c->pass.unusable;
    for (const tlc_frame *frame = c->pass.frame; frame; frame = frame->caller)
        for (int i = 0; i < frame->vararg_count; i++)
            if (leads_into(frame->varargs[i], spot)) tlc_exit(c, TLC_EXIT_VARIED, NULL);
}

typedef struct part_finder {
    tide_kernel_callback callback;
    const tl_world *world;
    tide_type_id root;
} part_finder;

static int64_t find_part(const tide_kernel_callback *self, int64_t entity, int64_t path_key) {
    const part_finder *finder = (const part_finder *)self;
    return tl_has_part(finder->world, TL_COMPONENT, finder->root, (uint64_t)entity, (uint64_t)path_key, false);
}

// Lua has seldom had a reference into a type, and the kernel then assumes that it still has none.
static void exit_if_referred_to(tlc_compiler *c, const tlc_spot *spot) {
    const tl_world *world = c->signature->world;
    tide_type_id root = spot->root->id;
    if (!tl_may_displace(world, root)) {
        tl_roots_add(c->program->unreferenced, root);
        return;
    }
    part_finder *finder = TL_TAKE(c->L, &c->mirrors->lasting, part_finder, 1);
    *finder = (part_finder){{.call = find_part}, world, root};
    tide_instruction find = {
        .op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = c->pass.entity, .note = "find a reference"};
    find.b = tlc_int(&c->b, (int64_t)tl_field_path_key(spot->root, spot->field));
    find.immediate.p = finder;
    tlc_exit_if(c, tlc_nonzero(&c->b, tlc_share(&c->b, find)), TLC_EXIT_OTHER,
                "replacing a value that a kept reference leads to");
}

void tlc_replace(tlc_compiler *c, const tlc_location *at, tlc_value value) {
    if (!tlc_is_own(&at->spot) || count_leaves(at->spot.type) > MAX_LEAVES) {
        tlc_exit(c, TLC_EXIT_OTHER, "replacing a whole value that is shared, large, or more than numbers");
        return;
    }
    exit_if_referred_to(c, &at->spot);
    TLC_CASES(c, each, value) {
        leaves all = {0};
        gather(c, &all, at, tlc_single(c, each.atom));
        for (int i = 0; i < all.count; i++) tlc_store(c, &all.to[i], all.words[i]);
    }
    tlc_usage_at(c, &at->spot)->stores++;
    drop_references(c, &at->spot);
}
