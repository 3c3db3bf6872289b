// The compiler's parts, as they see each other. It runs the bytecode once, on abstract values, following both sides of
// each branch that depends on the row; what it cannot work out now becomes the kernel's instructions.
//
// A path is a set of rows (the builder's `when`) and a value for each slot. Slots hold results, registers, the fields
// of tables made here, and what was stored to the row's own fields. Paths part at a branch and are joined where they
// meet. A path that exits has no rows left, and all that is done on it afterwards is harmless.
#ifndef TL_COMPILE_COMPILER_H
#define TL_COMPILE_COMPILER_H

#include "bytecode/bytecode.h"
#include "compile.h"
#include "ref/ref.h"
#include "ssa.h"

#include <string.h>

enum {
    TLC_MAX_ATOMS = 33,
    TLC_MAX_RESULTS = 16, // the first slots
    TLC_MAX_SLOTS = 2048,
    TLC_MAX_DEPTH = 16,
    TLC_MAX_SAMPLES = 32,
    TLC_MAX_CHOICES = 8,   // keys or indices that are told apart by comparing with each
    TLC_MAX_UNROLLED = 16, // turns of a loop
};

// The order matters: up to TLC_FLOAT come the values with no metatable of their own, and from TLC_PENDING on those that
// no loop can carry.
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

// A Lua value: atoms whose masks divide the rows of the path among them. It never changes.
typedef const struct tlc_union {
    int count;
    tlc_atom atoms[];
} * tlc_value;

typedef struct tlc_samples {
    int count;
    tlc_object *tables[TLC_MAX_SAMPLES];
} tlc_samples;

// A table made by the function, which exists only as slots.
typedef struct tlc_temp {
    int born;
    int metatable; // a slot
    bool regular;  // a constructor made it, and each key is added in one place and stays
    int hash_size; // that the constructor asked for
    struct tlc_temp_field {
        struct tlc_temp_field *next;
        tide_tagged key;
        int slot;
    } * fields;
} tlc_temp;

// A real upvalue of `owner`, or else the slot of a register.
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

// How the functions use one piece of memory: a component's field, a resource's, an upvalue, a table's slot.
typedef enum tlc_use {
    TLC_OWN_READ = 1, // of the row's own entity
    TLC_OWN_WRITE = 2,
    TLC_FAR_READ = 4, // where another row may reach it too
    TLC_FAR_WRITE = 8,
    TLC_INDEXED = 16, // by a number that varies, so it cannot be kept in slots
    TLC_ORDERED = 32, // it is written, and its value is needed for more than adding to
    TLC_AT_ONCE = 64, // it is stored to before the row is done
} tlc_use;

typedef struct tlc_usage {
    struct tlc_usage *next;
    uint64_t key;
    unsigned uses;                        // found so far, in all passes
    unsigned asked;                       // by decisions of this pass
    int stores;                           // compiled so far
    const tide_kernel_callback *callback; // of a map's type: what finds its entries
    int last_stored; // a slot with the number that the row stored, or nil; zero until this pass has one
} tlc_usage;

typedef struct tlc_pending {
    tlc_usage *usage;
    int stores, loops; // as they were when it was read
    tlc_ssa address;
    size_t offset;
    tide_op op; // of a sum
} tlc_pending;

typedef enum tlc_space {
    TLC_IN_ROW, // of a column, at an offset known now
    TLC_IN_OWN, // of the row's entity, through an address
    TLC_IN_FAR, // of any entity
    TLC_IN_RESOURCE,
} tlc_space;

// What the compiler knows of where a reference leads. Equal spots are one.
typedef struct tlc_spot {
    struct tlc_spot *next;
    const tide_type *type, *root;
    const tide_field *field; // of the root, that it lies in; NULL for the root itself
    const char *name;
    size_t offset;
    tlc_space space;
    int column; // or -1
    bool readonly;
} tlc_spot;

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
    int unroll_turns;
    bool captured;     // a closure refers to its registers
    tlc_path *waiting; // for instructions to come
    const tlc_value *varargs;
    int vararg_count;
} tlc_frame;

struct tlc_heir;

typedef struct tlc_compiler {
    lua_State *L;
    const tl_signature *signature;
    lua_State *functions;
    int function_count;
    tide_world *world;
    const tlc_hints *hints;
    tlc_program *program;
    tlc_cells *cells;
    const struct tlb_known *known;
    bool thorough, any_type;
    td_arena arena;      // until compiling ends
    td_arena pass_arena; // until the pass does
    tlc_usage *usages;
    struct tlc_lookup *lookups;
    int named_lookups;
    const tide_string *characters; // each byte as a string, and then the empty one
    bool again;                    // this pass decided something on what has turned out to be wrong

    struct tlc_pass {
        tlc_value nil, unusable;
        tlc_frame *frame;
        int depth;
        int calls;    // that are being compiled, of any kind of function
        int nesting;  // of the kernel's loops
        int births;   // numbers the tables and closures, so that a loop knows those made inside it
        int loops;    // that have begun or ended
        int unrolled; // the product of the turns of the unrolled loops around here
        int steps;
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
} tlc_compiler;

#define TLC_NEW(c, T, ...) ((T *)memcpy(TL_TAKE((c)->L, &(c)->pass_arena, T, 1), &(T){__VA_ARGS__}, sizeof(T)))

static inline bool tlc_is_live(const tlc_compiler *c) { return c->b.when != TLC_FALSE; }

// value.c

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

// Without the atoms that no row of this path has. The second is for using the value, which a pending one forbids.
tlc_value tlc_prune(tlc_compiler *c, tlc_value value);
tlc_value tlc_use_value(tlc_compiler *c, tlc_value value);
tlc_value tlc_merge(tlc_compiler *c, tlc_ssa mask, tlc_value yes, tlc_value no);
tlc_ssa tlc_mask_of(tlc_compiler *c, tlc_value value, tlc_kind kind);
tlc_ssa tlc_truth(tlc_compiler *c, tlc_value value);

// path.c

int tlc_new_slots(tlc_compiler *c, int count, int born);
tlc_path *tlc_copy_path(tlc_compiler *c);
tlc_path *tlc_branch(tlc_compiler *c, tlc_ssa mask); // takes those rows off this path; NULL if there are none
void tlc_enter_path(tlc_compiler *c, const tlc_path *path);
tlc_path *tlc_switch(tlc_compiler *c, tlc_path *path); // to that path, and returns this one
void tlc_join(tlc_compiler *c, tlc_path *path);

// Operations leave their results on the path, so that joining paths merges them.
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

// exit.c. `detail` must last as long as the program.

unsigned tlc_site_here(tlc_compiler *c, tlc_cause cause, const char *detail);
void tlc_exit(tlc_compiler *c, tlc_cause cause, const char *detail);
// The rows stay on the path, computing garbage, so this must not be what keeps an address valid.
void tlc_exit_if(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail);
void tlc_require(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail);
// The usual atom where the mask holds. The other rows get the other atom in a thorough kernel, and exit in any other.
tlc_value tlc_usually(tlc_compiler *c, tlc_ssa mask, tlc_atom usual, tlc_atom other, const char *detail);
// For an operation that the atom does not support: an error, unless a metamethod or a conversion might step in.
void tlc_refuse(tlc_compiler *c, tlc_atom atom, const char *detail);
const char *tlc_lasting_text(tlc_compiler *c, const char *format, ...) TIDE_PRINTF(2);

// usage.c

tlc_usage *tlc_usage_of(tlc_compiler *c, const void *owner, uint64_t part);
unsigned tlc_ask(tlc_usage *usage, unsigned uses);
void tlc_note(tlc_compiler *c, tlc_usage *usage, unsigned uses);
unsigned tlc_varying_tags(const tlc_compiler *c, const tlc_cell *cell); // zero if it has never changed
tlc_value tlc_pending_value(tlc_compiler *c, tlc_usage *usage, tlc_ssa address, size_t offset);
// Defers storing a pending atom back where it came from. False, with nothing done, if it is no such atom.
bool tlc_defer_sum(tlc_compiler *c, tlc_atom atom, tide_instruction store);

// flow.c, step.c and loop.c

void tlc_call_value(tlc_compiler *c, tlc_value callee, const tlc_value *arguments, int count, bool ragged);
void tlc_call_object(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count, bool ragged);
void tlc_send(tlc_compiler *c, tlc_frame *frame, tlc_path *path, int target); // NULL is fine
tlc_path *tlc_receive(tlc_frame *frame, int target);
void tlc_run(tlc_compiler *c, tlc_frame *frame, int first, int last, bool in_loop);
int tlc_step_once(tlc_compiler *c, tlc_frame *frame, int pc); // returns the next
void tlc_run_loop(tlc_compiler *c, tlc_frame *frame, int head);
void tlc_step_for(tlc_compiler *c, tlc_frame *frame, int pc);

static inline int tlc_target(int pc, int target) { return target > pc ? target : ~target; }

// arith.c and compare.c. `op` is LUA_OPADD or another of lua_arith's; for a unary one, `b` is `a`.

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

// index.c: Lua's indexing, with its metamethods.

tlc_value tlc_index(tlc_compiler *c, tlc_value table, tlc_value key);
void tlc_assign(tlc_compiler *c, tlc_value table, tlc_value key, tlc_value value);
tlc_value tlc_length(tlc_compiler *c, tlc_value value, bool raw);
tlc_value tlc_raw_index(tlc_compiler *c, tlc_atom table, tlc_atom key);
tlc_value tlc_metatable(tlc_compiler *c, tlc_atom atom);
tlc_value tlc_metafield(tlc_compiler *c, tlc_atom atom, const char *name);
// Calls the metamethod of `a`, or else of `b`. Rows with neither get `otherwise`, or if that is NULL exit.
tlc_value tlc_call_metamethod(tlc_compiler *c, const char *name, tlc_atom a, tlc_atom b, tlc_value otherwise);

// temp.c: tables made by the function. All access to them here is raw.

tlc_value tlc_new_temp(tlc_compiler *c, int born);
tlc_value tlc_temp_get(tlc_compiler *c, tlc_temp *temp, tlc_atom key);
void tlc_temp_set(tlc_compiler *c, tlc_temp *temp, tlc_atom key, tlc_value value);
tlc_value tlc_temp_length(tlc_compiler *c, tlc_temp *temp);
tlc_value tlc_temp_next(tlc_compiler *c, const tlc_temp *temp, tlc_atom key);     // the key that follows
int tlc_temp_slot(tlc_compiler *c, tlc_temp *temp, tide_tagged key, bool adding); // -1 if there is none

// carry.c: on the path that goes round a loop again, hands on the tables made since `births`. `heirs` starts as NULL.

void tlc_carry_tables(tlc_compiler *c, int births, struct tlc_heir **heirs);

// state.c and lookup.c: upvalues and real tables.

tlc_cell *tlc_lasting_cell(tlc_compiler *c, tlc_cell_kind kind, tlc_object *owner, tide_tagged key);
tlc_value tlc_read_cell(tlc_compiler *c, tlc_cell *cell); // one that the kernel never writes
tlc_value tlc_get_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue);
void tlc_set_upvalue(tlc_compiler *c, const tlc_upvalue *upvalue, tlc_value value);
tlc_value tlc_read_looked_up(tlc_compiler *c, tlc_cell_kind kind, tlc_atom table, tlc_atom key);
tlc_value tlc_table_get(tlc_compiler *c, tlc_atom table, tlc_atom key);
void tlc_table_set(tlc_compiler *c, tlc_atom table, tlc_atom key, tlc_value value);
tlc_value tlc_table_length(tlc_compiler *c, tlc_atom table);
tlc_value tlc_table_next(tlc_compiler *c, tlc_atom table, tlc_atom key);
int tlc_table_keys(tlc_compiler *c, tlc_object *table, tide_tagged *keys, int limit); // -1 if more, or they vary
bool tlc_is_weak(const tlc_compiler *c, const tlc_object *table);
tlc_value tlc_pool_tables(tlc_compiler *c, tlc_value tables, tlc_value key);
tlc_ssa tlc_same_bits(tlc_compiler *c, tlc_ssa x, tlc_ssa y);

// What a cell may hold.
typedef struct tlc_expected {
    unsigned tags;
    const tlc_samples *tables;
    tlc_samples others;    // functions, and tables that are told apart
    const tlc_object *ref; // one like the references that it holds
    int table_entries;     // that were sampled
} tlc_expected;

tlc_value tlc_unpack_cell(tlc_compiler *c, tide_op op, tlc_ssa address, const tlc_cell *cell,
                          const tlc_expected *expected);
tlc_ssa tlc_look_up(tlc_compiler *c, tlc_cell_kind kind, tlc_atom table, tlc_atom key);
tlc_expected tlc_sample(tlc_compiler *c, tlc_cell_kind kind, tlc_atom table, tlc_atom key);

// place.c, store.c and walk.c: references.

tlc_value tlc_component(tlc_compiler *c, tlc_ssa entity, const tide_type *type, bool readonly);
tlc_value tlc_column_value(tlc_compiler *c, int column, bool readonly);
tlc_value tlc_resource(tlc_compiler *c, const tide_type *type);
tlc_value tlc_kept_reference(tlc_compiler *c, tlc_cell *cell, const tl_ref *ref);
tlc_value tlc_ref_get(tlc_compiler *c, tlc_atom ref, tlc_atom key);
void tlc_ref_set(tlc_compiler *c, tlc_atom ref, tlc_atom key, tlc_value value);
tlc_value tlc_ref_length(tlc_compiler *c, tlc_atom ref);
tlc_value tlc_ref_case(tlc_compiler *c, tlc_atom ref);
// What `pairs` gives a loop over the reference. Its step gives a third result: where it has got to.
void tlc_begin_walk(tlc_compiler *c, tlc_atom ref);
void tlc_finish_row(tlc_compiler *c);

// library.c and the files of its functions.

typedef struct tlc_builtin {
    const char *library, *name;
    void (*compile)(tlc_compiler *c, const struct tlc_builtin *self, const tlc_value *arguments, int count);
    int variant;
} tlc_builtin;

#define TLC_BUILTIN(name)                                                                                              \
    static void name(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count)

extern const tlc_builtin tlc_math_builtins[], tlc_base_builtins[], tlc_text_builtins[],
    tlc_world_builtins[]; // each ends with a NULL name
extern const tlc_builtin tlc_ipairs_step, tlc_pairs_step, tlc_walk_step;

void tlc_call_c_function(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count);
void tlc_decline(tlc_compiler *c, const tlc_builtin *builtin); // exits, since it does not compile with these arguments
bool tlc_squares_by_multiplying(const tlc_compiler *c);

#endif
