// A location is a spot with the instructions that compute its address. This header is private to this folder.
#ifndef TL_COMPILE_LOCATION_H
#define TL_COMPILE_LOCATION_H

#include "references.h"

typedef struct tlc_location {
    tlc_spot spot;
    tlc_ssa base, entity; // as a reference's `x` and `y`
} tlc_location;

static inline tlc_location tlc_location_of(tlc_atom ref) {
    return (tlc_location){*(const tlc_spot *)ref.about, ref.x, ref.y};
}

// How a scalar, an enum or flags lies in memory. The word of a string is the address of one that will not change.
static inline tide_kind tlc_storage_kind(const tide_type *type) {
    if (type->kind == TIDE_STRING) return TIDE_STRING;
    return type->kind == TIDE_ENTITY ? TIDE_U64 : type->kind > TIDE_F64 ? type->element->kind : type->kind;
}

static inline bool tlc_is_own(const tlc_spot *spot) { return spot->space <= TLC_IN_OWN; }

// Whether a script gets a reference to a value of the type.
static inline bool tlc_is_container(const tide_type *type) {
    return type->kind >= TIDE_KIND_STRUCT && type->kind != TIDE_KIND_ENUM && type->kind != TIDE_KIND_OPAQUE;
}

// reference.c

// Calls `visit` with the location of the child that the key names, on the path of the rows that have one, and with
// NULL on that of the others.
typedef void tlc_child_fn(tlc_compiler *c, const tlc_location *child, tlc_value value);
void tlc_visit_child(tlc_compiler *c, const tlc_location *parent, tlc_atom key, tlc_child_fn *visit, tlc_value value);
tlc_location tlc_field_location(const tlc_location *parent, const tide_field *field);
tlc_location tlc_location_through(const tlc_location *parent, tlc_ssa address); // an element at an address of its own
tlc_value tlc_reference_to(tlc_compiler *c, const tlc_location *at);
tlc_value tlc_value_at(tlc_compiler *c, const tlc_location *at);
tlc_value tlc_word_value(tlc_compiler *c, const tide_type *type, tlc_ssa word); // of a scalar or an enum
tlc_value tlc_member_key(tlc_compiler *c, const tide_type *type,
                         tlc_atom key); // as the name of a field or a flag, or nil
int64_t tlc_flag_bit(tlc_compiler *c, const tide_type *flags, tlc_atom name); // exits if there is none
tlc_ssa tlc_is_member(tlc_compiler *c, const tide_type *type, tlc_ssa value);

// memory.c

tlc_usage *tlc_usage_at(tlc_compiler *c, const tlc_spot *spot);
const char *tlc_name_at(tlc_compiler *c, const tlc_spot *spot); // outlives the type
tlc_ssa tlc_address_of(tlc_compiler *c, const tlc_location *at);
tlc_ssa tlc_load_fixed(tlc_compiler *c, const tlc_location *at, tide_kind kind,
                       size_t offset); // for memory that no kernel changes
tlc_ssa tlc_load(tlc_compiler *c, const tlc_location *at);
tlc_value tlc_load_number(tlc_compiler *c, const tlc_location *at); // may be pending
void tlc_store(tlc_compiler *c, const tlc_location *at, tlc_ssa word);
bool tlc_store_pending(tlc_compiler *c, const tlc_location *at, tlc_atom atom);
void tlc_mark_changed(tlc_compiler *c, const tlc_location *at);

// assign.c: converts the atom to a word of that type. Rows whose value does not fit exit.
tlc_ssa tlc_encode(tlc_compiler *c, const tide_type *type, tlc_atom atom, tlc_cause cause);
tlc_ssa tlc_encode_value(tlc_compiler *c, const tide_type *type, tlc_value value);

// replace.c: stores a whole struct.
void tlc_replace(tlc_compiler *c, const tlc_location *at, tlc_value value);

// vector.c

tlc_value tlc_vector_at(tlc_compiler *c, const tlc_location *at);
tlc_location tlc_coordinate_location(const tlc_location *vector, int index);
bool tlc_may_be_vector(tlc_value value);
// Takes apart what is to be stored in a struct with just so many coordinates. False if no row is left.
bool tlc_coordinates_of(tlc_compiler *c, tlc_value value, int size, tlc_value coordinates[TLC_MAX_RESULTS]);

// pairs.c
tlc_ssa tlc_map_count(tlc_compiler *c, const tlc_location *map);

#endif
