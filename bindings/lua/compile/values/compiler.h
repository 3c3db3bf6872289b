// The state of one compilation, and the paths that it follows.
//
//   path   A set of rows, which is the mask `b.when`, and a value for each slot. Paths split at a branch and are joined
//          where they meet again. A path that exits has no rows left, so whatever is compiled on it later is harmless.
//   slot   One abstract variable: a result, a register, a field of a temporary, or a field that the row has assigned.
//   pass   One run through the functions. usage.h says why there may be several.
#ifndef TL_COMPILE_COMPILER_H
#define TL_COMPILE_COMPILER_H

#include "ref/ref.h"
#include "value.h"

#include <string.h>

typedef struct tlc_path {
    struct tlc_path *next;
    int target; // in a frame's list: an instruction, or for a backward jump its complement
    int capacity, count, result_count;
    bool ragged;
    tlc_ssa when;
    tlc_value slots[];
} tlc_path;

typedef struct tlc_frame {
    struct tlc_frame *caller;
    const tlc_function *function;
    int base;      // the slot of register zero
    int unroll_at; // the head of the loop that is about to begin, if it is to be unrolled
    int unroll_count;
    bool captured;     // a closure refers to its registers
    tlc_path *waiting; // for instructions to come
    const tlc_value *varargs;
    int vararg_count;
} tlc_frame;

struct tlc_compiler {
    lua_State *L;
    const tl_signature *signature;
    lua_State *functions;
    int function_count;
    tide_world *world;
    const tlc_hints *hints;
    tlc_program *program;
    tlc_mirrors *mirrors;
    const struct tlb_known *known;
    bool thorough, any_type;
    td_arena arena;      // until compiling ends
    td_arena pass_arena; // until the pass does
    struct tlc_usage *usages;
    struct tlc_lookup *lookups;
    int named_lookups;
    const tide_string *characters; // each byte as a string, and then the empty one
    bool again;                    // this pass relied on an answer that has since changed

    struct tlc_pass {
        tlc_value nil, unusable;
        tlc_frame *frame;
        int depth;
        int calls;        // that are being compiled, of any kind of function
        int nesting;      // of the kernel's loops
        int births;       // numbers the tables and closures, so that a loop knows those made inside it
        int loops;        // that have begun or ended
        int unrolled;     // the product of the iterations of the unrolled loops around here
        int instructions; // compiled so far
        int slot_count, result_count;
        bool ragged;     // some rows have fewer results, and nil stands for the rest
        bool opens_loop; // the results of this call go straight to a generic `for`
        tlc_ssa entity;
        tlc_path *spare_paths;
        tlc_spot *spots;
        struct tlc_row_field *row_fields;
        tlc_function *closures;
        int marks[TIDE_MAX_TERMS]; // for each column, a slot that is not nil once it is stored to
        struct tlc_block {
            int base, size;
        } blocks[TLC_MAX_DEPTH]; // of slots, for the registers of a call at each depth
    } pass;
    tlc_value slots[TLC_MAX_SLOTS];
    int slot_births[TLC_MAX_SLOTS];
    tlc_builder b;
};

#define TLC_NEW(c, T, ...) ((T *)memcpy(TL_TAKE((c)->L, &(c)->pass_arena, T, 1), &(T){__VA_ARGS__}, sizeof(T)))

static inline bool tlc_is_live(const tlc_compiler *c) { return c->b.when != TLC_FALSE; }

// path.c

int tlc_new_slots(tlc_compiler *c, int count, int born);
tlc_path *tlc_copy_path(tlc_compiler *c);
tlc_path *tlc_branch(tlc_compiler *c, tlc_ssa mask); // takes those rows off this path; NULL if there are none
void tlc_enter_path(tlc_compiler *c, const tlc_path *path);
tlc_path *tlc_switch(tlc_compiler *c, tlc_path *path); // to that path, and returns this one
void tlc_join(tlc_compiler *c, tlc_path *path);

// An operation gives its results to the path, and its caller takes them. Joining paths in between merges the results.
void tlc_give(tlc_compiler *c, tlc_value value);
void tlc_give_all(tlc_compiler *c, const tlc_value *values, int count);
tlc_value tlc_take(tlc_compiler *c); // the first; drops the rest
int tlc_take_all(tlc_compiler *c, tlc_value *values);

// Runs a statement for each atom of a value, on a path of its own, and joins them. Do not break out of it.
typedef struct tlc_cases {
    tlc_value value;
    int next;
    tlc_path *rest, *done;
    tlc_atom atom;
} tlc_cases;
bool tlc_next_case(tlc_compiler *c, tlc_cases *cases);
#define TLC_RAW_CASES(c, name, of) for (tlc_cases name = {.value = tlc_prune(c, of)}; tlc_next_case(c, &(name));)
#define TLC_CASES(c, name, of) TLC_RAW_CASES(c, name, tlc_use_value(c, of))

// usage.c

// Whether a loop may carry copies of vectors. It may not once the second function has been given such a vector, as it
// is for anything that could tell a copy from the original.
bool tlc_may_copy_vectors(tlc_compiler *c);
void tlc_note_identity(tlc_compiler *c, const tlc_temp *temp);

// exit.c. `detail` must last as long as the program.

unsigned tlc_site_here(tlc_compiler *c, tlc_cause cause, const char *detail);
void tlc_exit(tlc_compiler *c, tlc_cause cause, const char *detail);
// The rows stay on the path and compute garbage, so do not rely on this to keep them from an invalid address.
void tlc_exit_if(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail);
void tlc_require(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail);
// Gives `usual` where the mask holds. The other rows get `other` in a thorough kernel, and otherwise exit.
tlc_value tlc_usually(tlc_compiler *c, tlc_ssa mask, tlc_atom usual, tlc_atom other, const char *detail);
// For an operation that the atom does not support: an error, unless a metamethod or a conversion might step in.
void tlc_refuse(tlc_compiler *c, tlc_atom atom, const char *detail);
const char *tlc_lasting_text(tlc_compiler *c, const char *format, ...) TIDE_PRINTF(2);

// A metamethod is a call, so compiling is recursive. These are the only functions that a lower folder calls in a
// higher one: the first is in flow/calls.c, and the others are in tables/index.c.

void tlc_call_value(tlc_compiler *c, tlc_value callee, const tlc_value *arguments, int count, bool ragged);
tlc_value tlc_metafield(tlc_compiler *c, tlc_atom atom, const char *name);
// Calls the metamethod of `a`, or else of `b`. Rows with neither get `otherwise`, or if that is NULL exit.
tlc_value tlc_call_metamethod(tlc_compiler *c, const char *name, tlc_atom a, tlc_atom b, tlc_value otherwise);

#endif
