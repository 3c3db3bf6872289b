// The machine that runs a general program.
//
//   word       Eight bytes with a number, an address, or the index at which Lua's stack has an object. Which it is, the
//              steps know. A constant word never changes; a constant object lies in an upvalue of the running function.
//   step       One operation on words. A step that tests something goes to `other` if the test fails.
//   stub       A step that stands for code that has not been needed yet. Reaching it calls the translator.
//   assumption Something that Lua code could change, and that steps have built in, such as the value of `math.floor`.
//   epoch      Moves whenever code may have run that the translator has not seen. A guard checks its assumptions once
//              in each.
//
// Steps push on Lua's stack and never pop, which saves a call for each. Loops drop what no word refers to any more:
//
//   | argument | ... <close> values | objects and garbage ...  | room |
//                                   ^ floor            ^ top   ^ limit
#ifndef TL_GENERAL_MACHINE_H
#define TL_GENERAL_MACHINE_H

#include "bytecode/bytecode.h"
#include "general.h"

#include <tide/kernel.h>

typedef union tlg_word {
    lua_Integer i;
    lua_Unsigned u;
    double f;
    char *p;
} tlg_word;

// What is known of a value's type.
typedef enum tlg_kind {
    TLG_DEAD, // there is no value, or it will never be read
    TLG_NIL,
    TLG_FALSE,
    TLG_TRUE,
    TLG_INT, // this and those below, but for TLG_VIRTUAL, have a word
    TLG_FLOAT,
    TLG_POINTER,
    TLG_STRING, // this and those below, but for TLG_VIRTUAL, are on Lua's stack
    TLG_TABLE,
    TLG_FUNCTION,
    TLG_USERDATA,
    TLG_OTHER,   // a thread or a light userdata
    TLG_UNKNOWN, // any Lua value
    TLG_SPREAD,  // any number of them: the word has the first's index, and their count above that
    TLG_VIRTUAL, // see translator.h
} tlg_kind;

typedef struct tlg_value {
    uint8_t kind;
    bool closes; // of a register: its value is closed when it goes out of scope
    uint16_t word;
} tlg_value;

static inline bool tlg_has_word(tlg_value value) { return value.kind >= TLG_INT && value.kind < TLG_VIRTUAL; }
static inline bool tlg_is_object(tlg_value value) { return value.kind >= TLG_STRING && value.kind < TLG_VIRTUAL; }
static inline int tlg_spread_first(tlg_word word) { return (int)(uint32_t)word.u; }
static inline int tlg_spread_count(tlg_word word) { return (int)(word.u >> 32); }

typedef struct tlg_list {
    int count;
    tlg_value values[];
} tlg_list;

// Each step, and whether it pushes. `d` is the word that it writes; `a`, `b` and `c` are words that it reads.
// clang-format off
#define TLG_STEPS(X) \
    X(STUB, 0) X(JUMP, 0) X(LOOP, 0) X(GUARD, 0) X(HELP, 0) X(HELP_PUSH, 2) X(CALL, 0) X(STEADY, 0) \
    X(ROW, 0) X(COLUMN, 0) \
    X(MOVE, 0) X(MOVE_TWO, 0) X(FOR_INT, 0) X(FOR_FLOAT, 0) \
    X(IADD, 0) X(ISUB, 0) X(IMUL, 0) X(IDIV, 0) X(IMOD, 0) X(AND, 0) X(OR, 0) X(XOR, 0) X(SHL, 0) X(SHR, 0) \
    X(IABS, 0) X(IMIN, 0) X(IMAX, 0) \
    X(FADD, 0) X(FSUB, 0) X(FMUL, 0) X(FDIV, 0) X(FMOD, 0) X(FNEG, 0) X(FABS, 0) X(FMIN, 0) X(FMAX, 0) X(SQRT, 0) \
    X(UNARY, 0) X(BINARY, 0) X(TO_FLOAT, 0) X(TO_INT, 0) X(FLOOR, 0) X(CEIL, 0) \
    X(ILT, 0) X(ILE, 0) X(IEQ, 0) X(FLT, 0) X(FLE, 0) X(FEQ, 0) X(WITHIN, 0) X(SAME, 0) X(IS, 0) \
    X(AS_INT, 0) X(AS_FLOAT, 0) X(AS_TYPE, 0) X(AS_BOOLEAN, 0) X(BOX, 1) \
    X(GET_INT, 1) X(GET_FLOAT, 1) X(GET_TYPE, 1) X(AT_INT, 1) X(AT_FLOAT, 1) X(AT_TYPE, 1) \
    X(SET, 0) X(SET_AT, 0) X(LENGTH, 0) X(BARE, 1) X(HAS_METATABLE, 1) X(NEW_TABLE, 1) X(UPVALUE, 1) \
    X(FIND, 0) X(HAS, 0) X(ITEM, 0) X(SLOT, 0) X(COPY, 0) \
    X(LOAD_I8, 0) X(LOAD_I16, 0) X(LOAD_I32, 0) X(LOAD_U8, 0) X(LOAD_U16, 0) X(LOAD_U32, 0) X(LOAD_F32, 0) \
    X(LOAD_64, 0) X(STORE_8, 0) X(STORE_16, 0) X(STORE_32, 0) X(STORE_F32, 0) X(STORE_64, 0)
// clang-format on

#define TLG_ENUMERATE(name, pushes) TLG_##name,
typedef enum tlg_op { TLG_STEPS(TLG_ENUMERATE) } tlg_op;

typedef struct tlg_step tlg_step;

// Does the work of a step that is too rare or too long to have a case of its own. False goes to `other`.
typedef bool (*tlg_helper)(tlg_program *p, const tlg_step *step);

struct tlg_step {
    uint16_t op, d, a, b, c, line;
    int32_t n;
    tlg_step *other;
    void *data;
    union {
        const void *identity;
        size_t size;
        tlg_helper helper;
        double (*unary)(double);
        double (*binary)(double, double);
    } as;
};

enum { TLG_GUARD_SIZE = 16 };

typedef struct tlg_guard {
    uint64_t epoch;
    struct tlg_guard *earlier; // that has run in the same epoch on every way here
    int count;
    struct tlg_assumption *assumptions[TLG_GUARD_SIZE];
} tlg_guard;

// Of a TLG_LOOP step.
typedef struct tlg_turn {
    const tlg_list *objects; // that are still needed
    const tlb_function *function;
    int pc; // of the jump
} tlg_turn;

// The first upvalues of the running function, which are all tables.
typedef enum tlg_upvalue {
    TLG_OBJECTS = 1,      // a constant's word to its object
    TLG_WORDS,            // an object or an integer to its constant's word
    TLG_FLOATS,           // the same for a float's bits
    TLG_MADE,             // what has been made for a function, an instruction or a type
    TLG_VARYING_FIELDS,   // names that no assumption is made about; these two outlast a reset
    TLG_VARYING_UPVALUES, //
    TLG_FUNCTIONS,        // the program's own
    TLG_FIRST_PLACE,      // the rest hold constant objects
    TLG_UPVALUE_COUNT = 255,
} tlg_upvalue;

// Steps push at most TLG_MOST_PUSHES values between two that make room.
enum { TLG_GARBAGE = 64, TLG_MOST_PUSHES = 64, TLG_ROOM = TLG_MOST_PUSHES + 2 * LUA_MINSTACK };

typedef struct tlg_word_use {
    uint32_t stamp; // of a variable: the translator's, while it holds a value
    bool constant;
} tlg_word_use;

struct tlg_program {
    // Of the run that is going on.
    tlg_word *words;
    lua_State *L;
    tide_world *core;
    tl_world *world;
    tide_batch *batch;
    size_t row, end; // until the first row begins, `row` is one before it
    int floor, limit;
    uint64_t epoch;
    uint64_t runs, calls_out;
    const tide_counters *counters;
    const struct tlg_call *calling; // the last call out
    bool disturbed;                 // a finalizer has changed the world, so addresses may be wrong
    bool running, translating;
    tl_arena scratch; // for the translator
    struct tlg_translator *translator;

    const tl_signature *signature;
    int function_count;
    const char *refusal; // that lasts
    bool profiles;       // it times its lines
    tlg_note *line;      // that is being timed
    double line_began;
    uint64_t types_version;

    // What a reset drops: words, constants, and what was read of functions.
    tl_arena lasting;
    tlg_word_use *uses;
    int word_count, word_capacity, places;
    uint32_t stamp;
    uint16_t row_word, dt_word, event_word, *function_words;
    struct tlg_site *sites;
    struct tlg_query_loop *loops;
    tlg_note *notes;

    // What a flush drops: steps, and what they assume.
    tl_arena code;
    tlg_step *entry, *next, *block_end;
    size_t size; // in bytes
    unsigned generation;
    struct tlg_assumption *assumptions;

    bool must_flush, must_reset;
    bool metatables_vary;
    unsigned overflows;
};

// execute.c

// Runs steps from `step` until the rows are done.
void tlg_execute(tlg_program *p, tlg_step *step);

// Pushes the value, or all those of a spread.
void tlg_push_value(tlg_program *p, tlg_value value);

static inline int tlg_index(const tlg_program *p, uint16_t word) { return (int)p->words[word].i; }

// A step that takes a type holds its id, since a finalizer may replace the type itself.
static inline void *tlg_type_data(const tide_type *type) {
    return (void *)(uintptr_t)type->id;
} // NOLINT(performance-*)
static inline const tide_type *tlg_step_type(const tlg_program *p, const tlg_step *step) {
    return tide_type_get(p->core, (tide_type_id)(uintptr_t)step->data);
}

static inline char *tlg_step_address(const tlg_program *p, const tlg_step *step) {
    return p->words[step->a].p + step->n;
}

// Gives the step's `d` the object on top of the stack.
static inline bool tlg_take_top(tlg_program *p, const tlg_step *step) {
    p->words[step->d].i = lua_gettop(p->L);
    return true;
}

// What the machine asks of the translator: the code that a stub stands for, and whether assumptions still hold.
tlg_step *tlg_translate(tlg_program *p, tlg_step *stub);
bool tlg_guard_holds(tlg_program *p, tlg_guard *guard);

#endif
