// Builds a kernel's program. It folds constants, reuses what was already computed for these rows, and tracks the range
// of each integer and the formula of each mask. It knows nothing of Lua's values.
#ifndef TL_COMPILE_SSA_H
#define TL_COMPILE_SSA_H

#include "logic.h"
#include "state/binding.h"

#include "private/kernel.h"

typedef uint16_t tlc_ssa; // an instruction, and its value

enum { TLC_TRUE, TLC_FALSE, TLC_MAX_INSTRUCTIONS = 8192, TLC_SSA_BUCKETS = 1024 };

#define TLC_ADDRESS_KIND (sizeof(void *) == sizeof(uint64_t) ? TIDE_U64 : TIDE_U32)

typedef struct tlc_range {
    int64_t low, high;
} tlc_range;

typedef struct tlc_facts {
    tlc_range range;
    tlc_formula formula;
    tlc_ssa next;    // in its bucket
    uint16_t bucket; // plus one; zero if it is never reused
    bool hidden;     // its loop has ended
} tlc_facts;

typedef struct tlc_builder {
    lua_State *L; // raises when the program is too long
    tlc_ssa count;
    tlc_ssa when; // the rows on the path being compiled; what is added is guarded by it
    int line;
    tlc_ssa buckets[TLC_SSA_BUCKETS];
    tlc_logic logic;
    tlc_facts facts[TLC_MAX_INSTRUCTIONS];
    tide_instruction code[TLC_MAX_INSTRUCTIONS];
} tlc_builder;

void tlc_builder_reset(tlc_builder *b, lua_State *L);

// Forgets the instructions from `count` on.
void tlc_builder_rewind(tlc_builder *b, tlc_ssa count);

// The instructions from `first` on may no longer be used, but for constants and inputs.
void tlc_builder_hide(tlc_builder *b, tlc_ssa first);

// tlc_append always adds an instruction. tlc_share reuses an equal one if its guard covers these rows. Both set the
// guard.
tlc_ssa tlc_append(tlc_builder *b, tide_instruction in);
tlc_ssa tlc_share(tlc_builder *b, tide_instruction in);

tlc_ssa tlc_int(tlc_builder *b, int64_t value);
tlc_ssa tlc_float(tlc_builder *b, double value);
tlc_ssa tlc_pointer(tlc_builder *b, const void *address);
tlc_ssa tlc_input(tlc_builder *b, tide_word_type type, const void *word, const char *note);

// A pure instruction on numbers. A unary one ignores `y`.
tlc_ssa tlc_op(tlc_builder *b, tide_op op, tlc_ssa x, tlc_ssa y);
tlc_ssa tlc_op_int(tlc_builder *b, tide_op op, tlc_ssa x, int64_t y);
tlc_ssa tlc_select(tlc_builder *b, tlc_ssa mask, tlc_ssa yes, tlc_ssa no); // of any type

// FIELD, PEEK or LOAD.
tlc_ssa tlc_read_memory(tlc_builder *b, tide_instruction in);
tlc_ssa tlc_peek(tlc_builder *b, tide_kind kind, tlc_ssa address, size_t offset);

tlc_ssa tlc_both(tlc_builder *b, tlc_ssa x, tlc_ssa y);
tlc_ssa tlc_either(tlc_builder *b, tlc_ssa x, tlc_ssa y);
tlc_ssa tlc_unless(tlc_builder *b, tlc_ssa x, tlc_ssa y);
tlc_ssa tlc_not(tlc_builder *b, tlc_ssa x);
tlc_ssa tlc_nonzero(tlc_builder *b, tlc_ssa x);
tlc_ssa tlc_is_whole(tlc_builder *b, tlc_ssa real); // whether TIDE_OP_TO_INT is exact for it
tlc_ssa tlc_bit(tlc_builder *b, tlc_ssa mask);      // one or zero
tlc_ssa tlc_within(tlc_builder *b, tlc_ssa x, tlc_range range);

// Whether the mask may hold, or must, for a row on this path.
bool tlc_possible(tlc_builder *b, tlc_ssa mask);
bool tlc_certain(tlc_builder *b, tlc_ssa mask);

tlc_range tlc_kind_range(tide_kind kind);

static inline bool tlc_is_constant(const tlc_builder *b, tlc_ssa x) { return b->code[x].op == TIDE_OP_CONSTANT; }
static inline tide_word tlc_constant_of(const tlc_builder *b, tlc_ssa x) { return b->code[x].immediate; }
static inline tide_word_type tlc_type_of(const tlc_builder *b, tlc_ssa x) { return (tide_word_type)b->code[x].type; }
static inline tlc_ssa tlc_mask(bool holds) { return holds ? TLC_TRUE : TLC_FALSE; }

#endif
