// The functions of Lua's standard libraries, known by their addresses, so that it does not matter what a script calls
// them or has put in their place.
#ifndef TL_BYTECODE_KNOWN_H
#define TL_BYTECODE_KNOWN_H

#include "state/binding.h"

enum { TLB_MOST_KNOWN = 128, TLB_LONGEST_NAME = 23 };

typedef struct tlb_known {
    bool squares_by_multiplying; // x^2 is x*x, and not the C library's pow
    int count;
    struct tlb_known_function {
        lua_CFunction function;
        char name[TLB_LONGEST_NAME + 1]; // such as "pairs" or "math.floor". What `ipairs` returns is "ipairs.next".
    } functions[TLB_MOST_KNOWN];
} tlb_known;

// Made once for each Lua state, which may raise.
const tlb_known *tlb_known_of(lua_State *L);

// NULL if there is none.
const char *tlb_known_name(const tlb_known *known, lua_CFunction function);
lua_CFunction tlb_known_function(const tlb_known *known, const char *name);

#endif
