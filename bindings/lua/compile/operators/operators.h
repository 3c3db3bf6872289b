// Lua's arithmetic, comparisons and conversions, on abstract values.
#ifndef TL_COMPILE_OPERATORS_H
#define TL_COMPILE_OPERATORS_H

#include "compile/values/usage.h"

// `op` is LUA_OPADD or another operation of lua_arith. For a unary one, pass `a` twice.
tlc_value tlc_arith(tlc_compiler *c, int op, tlc_value a, tlc_value b);
bool tlc_is_number(tlc_value value);
tlc_ssa tlc_as_float(tlc_compiler *c, tlc_value number);
tlc_ssa tlc_as_integer(tlc_compiler *c, tlc_value value, tlc_cause cause); // exits unless it has an exact one
tlc_value tlc_float_to_number(tlc_compiler *c, tlc_ssa whole);             // an integer where it fits one
tlc_ssa tlc_less(tlc_compiler *c, tlc_value a, tlc_value b, bool or_equal);
tlc_ssa tlc_equal(tlc_compiler *c, tlc_value a, tlc_value b, bool raw);
tlc_ssa tlc_text_address(tlc_compiler *c, tlc_atom string);
// The atom as one of these constants, or else as nil. Only for TLC_CASES.
tlc_value tlc_among(tlc_compiler *c, tlc_atom atom, const tide_tagged *constants, int count);
tlc_value tlc_spell(tlc_compiler *c, tlc_atom member); // an enum as constant strings, or as one that varies

tlc_ssa tlc_same_bits(tlc_compiler *c, tlc_ssa x, tlc_ssa y);

#endif
