// Vectors in memory. Reading one makes a temporary, as lua/vector.lua would. A temporary never reaches Lua, so its
// owner need not be the reference that the interpreter keeps: it is the vector's own location, and it has no key.
#include "vector.h"
#include "location.h"

#include "state/vector.h"

static tide_tagged name_key(tlc_compiler *c, const char *name) {
    return tlc_tagged_object(tlc_text_value(c, name)->atoms[0].about);
}

static void set_temp_field(tlc_compiler *c, tlc_value table, const char *name, tlc_value value) {
    int slot = tlc_temp_slot(c, (tlc_temp *)table->atoms[0].about, name_key(c, name), true);
    c->slots[slot] = value;
}

tlc_value tlc_vector_metatable(tlc_compiler *c, int size) {
    tide_tagged metatable;
    tl_vector_metatable_push(c->mirrors->thread, size);
    if (!tlc_mirrors_pop(c->mirrors, &metatable)) tl_raise(c->L, "not enough memory");
    return tlc_constant_value(c, metatable);
}

tlc_value tlc_vector_born(tlc_compiler *c, int size, const tlc_value *coordinates, int born) {
    tlc_value vector = tlc_new_temp(c, born);
    tlc_temp *temp = (tlc_temp *)vector->atoms[0].about;
    temp->vector_size = size;
    c->slots[temp->metatable] = tlc_vector_metatable(c, size);
    for (int i = 0; i < size; i++) set_temp_field(c, vector, tl_vector_fields[i], coordinates[i]);
    return vector;
}

tlc_value tlc_new_vector(tlc_compiler *c, int size, const tlc_value *coordinates) {
    return tlc_vector_born(c, size, coordinates, ++c->pass.births);
}

int tlc_vector_class(const tlc_compiler *c, tlc_atom metatable) {
    if (metatable.kind != TLC_OBJECT || tlc_lua_type(metatable) != LUA_TTABLE) return 0;
    return tl_vector_metatable_size(c->mirrors->thread, ((const tlc_object *)metatable.about)->slot);
}

tlc_location tlc_coordinate_location(const tlc_location *vector, int index) {
    return tlc_field_location(vector, tide_field_find(vector->spot.type, tl_coordinate_names[index]));
}

static void load_coordinates(tlc_compiler *c, const tlc_location *at, int size, tlc_value *coordinates) {
    for (int i = 0; i < size; i++) {
        tlc_location coordinate = tlc_coordinate_location(at, i);
        coordinates[i] = tlc_load_number(c, &coordinate);
    }
}

tlc_value tlc_vector_at(tlc_compiler *c, const tlc_location *at) {
    tlc_value coordinates[4];
    int size = tide_vector_size(at->spot.type);
    load_coordinates(c, at, size, coordinates);
    tlc_value vector = tlc_new_vector(c, size, coordinates);
    set_temp_field(c, vector, tl_vector_fields[TL_VECTOR_OWNER], tlc_reference_to(c, at));
    return vector;
}

static const char NOT_COORDINATES[] = "a vector from what has not just its coordinates, or from an older table";

// A plain table must have no other key, and leave nothing to the defaults.
static void give_temp_coordinates(tlc_compiler *c, tlc_temp *temp, int size) {
    TLC_CASES(c, metatable, c->slots[temp->metatable]) {
        tlc_value coordinates[4];
        int keys = 0;
        for (const struct tlc_temp_field *field = temp->fields; field; field = field->next) keys++;
        bool is_plain = metatable.atom.kind == TLC_NIL;
        if (is_plain ? keys != size : tlc_vector_class(c, metatable.atom) != size)
            tlc_exit(c, TLC_EXIT_OTHER, NOT_COORDINATES);
        for (int i = 0; i < size; i++) {
            int slot =
                tlc_temp_slot(c, temp, name_key(c, (is_plain ? tl_coordinate_names : tl_vector_fields)[i]), false);
            coordinates[i] = slot < 0 ? c->pass.nil : c->slots[slot];
            tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, coordinates[i], TLC_NIL)), TLC_EXIT_OTHER, NOT_COORDINATES);
        }
        tlc_give_all(c, coordinates, size);
    }
}

bool tlc_coordinates_of(tlc_compiler *c, tlc_value value, int size, tlc_value coordinates[TLC_MAX_RESULTS]) {
    TLC_CASES(c, each, value) {
        if (each.atom.kind == TLC_TEMP) {
            give_temp_coordinates(c, (tlc_temp *)each.atom.about, size);
        } else if (each.atom.kind == TLC_REF && tl_vector_size_like(tlc_location_of(each.atom).spot.type) == size) {
            tlc_location from = tlc_location_of(each.atom);
            load_coordinates(c, &from, size, coordinates);
            tlc_give_all(c, coordinates, size);
        } else {
            tlc_refuse(c, each.atom, NOT_COORDINATES);
        }
    }
    tlc_take_all(c, coordinates);
    return tlc_is_live(c);
}

bool tlc_may_be_vector(tlc_value value) {
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++)
        if (atom->kind == TLC_TEMP && ((const tlc_temp *)atom->about)->vector_size) return true;
    return false;
}

// Gives a reference to the child, though a script would get its value.
static void give_location(tlc_compiler *c, const tlc_location *child, tlc_value unused) {
    (void)unused;
    if (!child || !child->spot.type) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    tlc_give(c, tlc_is_live(c) ? tlc_reference_to(c, child) : c->pass.nil);
}

// The owner of a vector that Lua made is the reference around it, whose type may have changed since.
static tlc_value vector_location(tlc_compiler *c, tlc_atom owner, tlc_value key) {
    if (owner.kind != TLC_REF) tlc_exit(c, TLC_EXIT_OTHER, "a store to a vector that is from another world");
    if (!tlc_is_live(c)) return c->pass.nil;
    tlc_location around = tlc_location_of(owner);
    const tide_type *type = around.spot.type;
    if (tide_vector_size(type)) return tlc_single(c, owner);
    TLC_CASES(c, each, key) {
        if (type->kind < TIDE_KIND_ARRAY && !tide_field_find(type, tlc_name_of(each.atom)))
            tlc_exit(c, TLC_EXIT_OTHER, "a store to a vector that was read from one of many fields");
        else
            tlc_visit_child(c, &around, each.atom, give_location, NULL);
    }
    return tlc_take(c);
}

void tlc_write_back(tlc_compiler *c, tlc_value owner, tlc_value key, int size, tlc_value name, tlc_value number) {
    TLC_CASES(c, around, owner) TLC_CASES(c, vector, vector_location(c, around.atom, key)) {
        if (tide_vector_size(tlc_location_of(vector.atom).spot.type) != size) tlc_exit(c, TLC_EXIT_ERROR, NULL);
        TLC_CASES(c, coordinate, name) tlc_ref_set(c, vector.atom, coordinate.atom, number);
    }
    tlc_give_all(c, NULL, 0);
}
