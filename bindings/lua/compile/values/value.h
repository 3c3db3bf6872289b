// Abstract values: what the compiler knows of a Lua value, which may have a different type in each row.
//
// A value is a list of atoms. An atom is one kind of value, with the mask of the rows that have it and the instructions
// that compute it. So `hit and 1.5 or nil` is
//
//   { TLC_FLOAT, mask = hit, x = 1.5 }, { TLC_NIL, mask = not hit }
//
// Each row of the current path is in the mask of exactly one atom. Values are immutable, and last until the pass ends.
#ifndef TL_COMPILE_VALUE_H
#define TL_COMPILE_VALUE_H

#include "bytecode/bytecode.h"
#include "compile/compile.h"
#include "compile/ssa/ssa.h"

typedef struct tlc_compiler tlc_compiler;

enum {
    TLC_MAX_ATOMS = 33,
    TLC_MAX_RESULTS = 16, // the first slots
    TLC_MAX_SLOTS = 2048,
    TLC_MAX_DEPTH = 16,
    TLC_MAX_SAMPLES = 32,
    TLC_MAX_CHOICES = 8,   // keys or indices that are told apart by comparing with each
    TLC_MAX_UNROLLED = 16, // iterations of a loop
};

// The order matters. The kinds up to TLC_FLOAT have no metatable of their own, and those from TLC_PENDING on cannot be
// loop-carried.
typedef enum tlc_kind {
    TLC_NIL,
    TLC_BOOL, // `x` is the value of this and the next two
    TLC_INT,
    TLC_FLOAT,
    TLC_OBJECT,   // `about` is a tlc_object, the same for all rows
    TLC_STRING,   // `x` is the address of a tide_string
    TLC_ENUM,     // the name of the member `x` of the type `about`
    TLC_TABLE,    // `x` is the address of a tlc_object, and `about` are tlc_samples of it
    TLC_REF,      // `about` is a tlc_spot, `x` the address that its offset counts from, and `y` the entity
    TLC_TEMP,     // `about` is a tlc_temp
    TLC_CLOSURE,  // `about` is a tlc_function
    TLC_NATIVE,   // an iterator; `about` is a tlc_builtin
    TLC_PENDING,  // a shared number that only gets added to; `about` is a tlc_pending
    TLC_SUM,      // the same, with `x` added or taken away
    TLC_UNUSABLE, // a dead register, or too many kinds of thing; a row that uses it exits
} tlc_kind;

typedef struct tlc_atom {
    uint8_t kind;
    tlc_ssa mask; // the rows for which the value is this atom
    tlc_ssa x, y;
    const void *about;
} tlc_atom;

// A Lua value.
typedef const struct tlc_union {
    int count;
    tlc_atom atoms[];
} * tlc_value;

typedef struct tlc_samples {
    int count;
    tlc_object *tables[TLC_MAX_SAMPLES];
} tlc_samples;

// A temporary table. `born` numbers the temporaries and closures in the order in which they are made.
typedef struct tlc_temp {
    int born;
    int metatable;   // a slot
    bool regular;    // a constructor made it, and each key is added in one place and stays
    int hash_size;   // that the constructor asked for
    int vector_size; // zero unless it is a vector
    bool copied;     // it is a vector that has, or is, a copy which stands for the same table
    struct tlc_temp_field {
        struct tlc_temp_field *next;
        tide_tagged key;
        int slot;
    } * fields;
} tlc_temp;

// The upvalue `index` of the real closure `owner`. With no owner, `index` is the slot of a captured register.
typedef struct tlc_upvalue {
    tlc_object *owner;
    int index;
    tide_string name;
} tlc_upvalue;

typedef struct tlc_function {
    int born;
    const tlb_function *proto;
    const char *source;
    tlc_upvalue *upvalues;
    bool stale; // a register that it captured has gone out of scope
    struct tlc_function *next;
} tlc_function;

typedef enum tlc_space {
    TLC_IN_ROW, // in a column, at a constant offset
    TLC_IN_OWN, // in the row's own entity, but reached through an address, as a list's element is
    TLC_IN_FAR, // in any entity
    TLC_IN_RESOURCE,
} tlc_space;

// A C function that compiles. library/library.h says how to add one.
typedef struct tlc_builtin {
    const char *library, *name;
    void (*compile)(tlc_compiler *c, const struct tlc_builtin *self, const tlc_value *arguments, int count);
    int variant;
} tlc_builtin;

#define TLC_BUILTIN(name)                                                                                              \
    static void name(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count)

// A spot is the part of a reference that is known at compile time. Spots are interned, so equal ones have one address.
typedef struct tlc_spot {
    struct tlc_spot *next;
    const tide_type *type, *root;
    const tide_field *field; // the field of the root that holds it; NULL for the root itself
    const char *name;
    size_t offset;
    tlc_space space;
    int column; // or -1
    bool readonly;
} tlc_spot;

tlc_value tlc_new_temp(tlc_compiler *c, int born);
int tlc_temp_slot(tlc_compiler *c, tlc_temp *temp, tide_tagged key, bool adding); // -1 if there is none

tlc_value tlc_union_of(tlc_compiler *c, const tlc_atom *atoms, int count);
tlc_value tlc_chain(tlc_compiler *c, tlc_atom *atoms, int count); // each mask counts only where no earlier one holds
tlc_value tlc_single(tlc_compiler *c, tlc_atom atom);
tlc_value tlc_scalar_value(tlc_compiler *c, tlc_ssa x); // a boolean, an integer or a float, by the type of `x`
tlc_value tlc_int_value(tlc_compiler *c, int64_t value);
tlc_value tlc_constant_value(tlc_compiler *c, tide_tagged constant);
tlc_value tlc_text_value(tlc_compiler *c, const char *text);
tlc_atom tlc_constant_atom(tlc_compiler *c, tide_tagged constant);
tlc_object *tlc_text_object(tlc_compiler *c, tide_string text);
bool tlc_atom_constant(const tlc_compiler *c, tlc_atom atom, tide_tagged *constant);
int tlc_lua_type(tlc_atom atom);
bool tlc_has_payload(tlc_atom atom);
bool tlc_same_class(tlc_atom a, tlc_atom b); // they differ at most in `x` and `y`
bool tlc_same_value(tlc_value a, tlc_value b);
const tlc_samples *tlc_samples_with(tlc_compiler *c, const tlc_samples *samples, tlc_object *table);

// Both drop the atoms that no row of this path has. Call the second before computing with a value: it also records that
// a pending number is needed after all.
tlc_value tlc_prune(tlc_compiler *c, tlc_value value);
tlc_value tlc_use_value(tlc_compiler *c, tlc_value value);
tlc_value tlc_merge(tlc_compiler *c, tlc_ssa mask, tlc_value yes, tlc_value no);
tlc_ssa tlc_mask_of(tlc_compiler *c, tlc_value value, tlc_kind kind);
tlc_ssa tlc_truth(tlc_compiler *c, tlc_value value);

#endif
