// Indexing, tables and upvalues. A temporary is a table that the function makes and does not keep. It is never built:
// its fields are slots. Real tables and upvalues are reached through mirrors.
#ifndef TL_COMPILE_TABLES_H
#define TL_COMPILE_TABLES_H

#include "compile/references/references.h"

// index.c: Lua's indexing, with its metamethods.

tlc_value tlc_index(tlc_compiler *c, tlc_value table, tlc_value key);
void tlc_assign(tlc_compiler *c, tlc_value table, tlc_value key, tlc_value value);
tlc_value tlc_length(tlc_compiler *c, tlc_value value, bool raw);
tlc_value tlc_raw_index(tlc_compiler *c, tlc_atom table, tlc_atom key);
tlc_value tlc_metatable(tlc_compiler *c, tlc_atom atom);

// A new temporary with the coordinates of a vector, or else the atom itself.
tlc_value tlc_copy_vector(tlc_compiler *c, tlc_atom atom);

// methods.c

tlc_value tlc_method(tlc_compiler *c, tlc_atom ref, const tlc_object *name); // or an operator; nil if there is none
tlc_value tlc_index_reference(tlc_compiler *c, tlc_atom ref, tlc_atom key);

// temporary.c. All access here is raw.

tlc_value tlc_temp_get(tlc_compiler *c, tlc_temp *temp, tlc_atom key);
void tlc_temp_set(tlc_compiler *c, tlc_temp *temp, tlc_atom key, tlc_value value);
tlc_value tlc_temp_length(tlc_compiler *c, tlc_temp *temp);
tlc_value tlc_temp_next(tlc_compiler *c, const tlc_temp *temp, tlc_atom key); // the key that follows

// shared.c and lookup.c: upvalues and real tables.

tlc_value tlc_read_mirror(tlc_compiler *c, tlc_mirror *mirror); // one that the kernel never writes
tlc_value tlc_get_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue);
void tlc_set_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue, tlc_value value);
tlc_value tlc_read_looked_up(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key);
tlc_value tlc_table_get(tlc_compiler *c, tlc_atom table, tlc_atom key);
void tlc_table_set(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value);
tlc_value tlc_table_length(tlc_compiler *c, tlc_atom table);
tlc_value tlc_table_next(tlc_compiler *c, tlc_atom table, tlc_atom key);
int tlc_table_keys(tlc_compiler *c, tlc_object *table, tide_tagged *keys, int limit); // -1 if more, or they vary
int tlc_fixed_keys(tlc_compiler *c, tlc_object *table, tide_tagged *keys, int limit); // which the kernel relies on
bool tlc_is_weak(const tlc_compiler *c, const tlc_object *table);
tlc_value tlc_pool_tables(tlc_compiler *c, tlc_value tables, tlc_value key);

// What a mirror may hold.
typedef struct tlc_expected {
    unsigned tags;
    const tlc_samples *tables;
    tlc_samples others;    // functions, and tables that are told apart
    const tlc_object *ref; // one like the references that it holds
    int table_entries;     // that were sampled
} tlc_expected;

tlc_value tlc_unpack_mirror(tlc_compiler *c, tide_op op, tlc_ssa address, const tlc_mirror *mirror,
                            const tlc_expected *expected);
tlc_ssa tlc_look_up(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key);
tlc_expected tlc_sample(tlc_compiler *c, tlc_mirror_kind kind, tlc_atom table, tlc_atom key);

#endif
