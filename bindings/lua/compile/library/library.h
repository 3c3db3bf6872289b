// The C functions that compile in blocks. A call of any other C function is an exit.
//
// To add one, write a TLC_BUILTIN in the file of its library, and list it in the table at the end of that file. It ends
// with tlc_give or tlc_decline, and must make the rows exit for which the real function would raise.
// A new table also goes in `builtin_of` in library.c, whose first three tables are those of Lua's own libraries.
#ifndef TL_COMPILE_LIBRARY_H
#define TL_COMPILE_LIBRARY_H

#include "compile/tables/tables.h"

extern const tlc_builtin tlc_math_builtins[], tlc_base_builtins[], tlc_text_builtins[], tlc_vector_builtins[],
    tlc_portable_builtins[], tlc_search_builtins[], tlc_link_builtins[], tlc_timer_builtins[],
    tlc_world_builtins[]; // each ends with a NULL name
extern const tlc_builtin tlc_ipairs_iterator, tlc_pairs_iterator;

// Whether the value is the iterator of a search, whose loop is sure to end.
bool tlc_is_search_iterator(tlc_value value);

// The arguments of the world's methods.

// Whether it is a call on the system's own world with a fitting number of arguments. Otherwise the rows exit.
bool tlc_is_method(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count, int least,
                   int most);
tlc_ssa tlc_entity_of(tlc_compiler *c, tlc_value value);                                  // zero for nil
const tide_type *tlc_type_named(tlc_compiler *c, const tlc_builtin *self, tlc_atom atom); // NULL, and an exit, if none

// The entity whose component a query's argument is: `entity` itself, or with `via` its first target or zero.
tlc_ssa tlc_owner(tlc_compiler *c, tide_type_id via, tlc_ssa entity);

void tlc_call_c_function(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count);
void tlc_call_host_function(tlc_compiler *c, const tide_function *function, const tlc_value *arguments, int count);
struct tlc_parcel;
void tlc_pass_argument(tlc_compiler *c, struct tlc_parcel *parcel, size_t at, const tide_type *type, tlc_value value);
void tlc_decline(tlc_compiler *c, const tlc_builtin *builtin); // exits, since it does not compile with these arguments

#endif
