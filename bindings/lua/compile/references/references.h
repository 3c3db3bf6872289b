// References to components and resources, and to the structs and containers inside them.
#ifndef TL_COMPILE_REFERENCES_H
#define TL_COMPILE_REFERENCES_H

#include "compile/operators/operators.h"

tlc_value tlc_component(tlc_compiler *c, tlc_ssa entity, const tide_type *type, bool readonly);
tlc_value tlc_column_value(tlc_compiler *c, int column, bool readonly);
tlc_value tlc_via_value(tlc_compiler *c, int column, tlc_ssa owner); // of a column that is another entity's
tlc_value tlc_link_value(tlc_compiler *c, const tide_type *relation, tlc_ssa address, tlc_ssa present);
tlc_value tlc_resource(tlc_compiler *c, const tide_type *type);
tlc_value tlc_kept_reference(tlc_compiler *c, tlc_mirror *mirror, const tl_ref *ref);
tlc_value tlc_ref_get(tlc_compiler *c, tlc_atom ref, tlc_atom key);
void tlc_ref_set(tlc_compiler *c, tlc_atom ref, tlc_atom key, tlc_value value);
tlc_value tlc_ref_length(tlc_compiler *c, tlc_atom ref);
tlc_value tlc_ref_case(tlc_compiler *c, tlc_atom ref);
// Gives what `pairs` returns for the reference. The iterator has a third result, which is its position.
void tlc_reference_pairs(tlc_compiler *c, tlc_atom ref);
extern const tlc_builtin tlc_reference_iterator;
const char *tlc_name_of(tlc_atom key); // NULL unless it is a constant name
tlc_value tlc_new_vector(tlc_compiler *c, int size, const tlc_value *coordinates);
int tlc_vector_class(const tlc_compiler *c, tlc_atom metatable); // the size of the vectors that have it, or zero
void tlc_write_back(tlc_compiler *c, tlc_value owner, tlc_value key, int size, tlc_value name, tlc_value number);
void tlc_finish_row(tlc_compiler *c);

#endif
