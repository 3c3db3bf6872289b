// Boolean functions of a kernel's comparisons, as binary decision diagrams. Equal functions are one node, which is how
// the compiler sees that two branches have joined again, or that a value cannot be nil on this path.
#ifndef TL_COMPILE_LOGIC_H
#define TL_COMPILE_LOGIC_H

#include <stdbool.h>
#include <stdint.h>

typedef uint16_t tlc_formula;

enum {
    TLC_NEVER,
    TLC_ALWAYS,
    TLC_UNKNOWN = UINT16_MAX, // too costly to work out; treat it as a new variable
    TLC_MAX_FORMULAS = 32768,
    TLC_LOGIC_BUCKETS = 2048,
};

typedef struct tlc_logic {
    uint32_t count, effort;
    uint16_t variables;
    tlc_formula buckets[TLC_LOGIC_BUCKETS];
    struct tlc_choice {
        tlc_formula test, yes, no, result;
    } cache[TLC_LOGIC_BUCKETS];
    struct tlc_node {
        uint16_t variable; // later ones lie nearer the root, so adding a condition to a path takes one step
        tlc_formula yes, no, next;
        uint16_t value; // for the builder: the instruction that last computed it
    } nodes[TLC_MAX_FORMULAS];
} tlc_logic;

void tlc_logic_reset(tlc_logic *logic);

// TLC_UNKNOWN when there is no room left.
tlc_formula tlc_logic_variable(tlc_logic *logic);

// `yes` where `test` holds, and `no` elsewhere.
tlc_formula tlc_logic_choose(tlc_logic *logic, tlc_formula test, tlc_formula yes, tlc_formula no);

#endif
