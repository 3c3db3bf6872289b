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
#include "steps.h"

#include "private/direct.h"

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

typedef struct tlg_step tlg_step;

// Does the work of a step that is too rare or too long to have a case of its own. False goes to `other`.
typedef bool (*tlg_helper)(tlg_program *p, const tlg_step *step);

struct tlg_step {
    uint8_t op;   // tlg_op
    uint8_t code; // that runs it: its own, that of a variant, or that of a pair which it begins
    uint16_t d, a, b, c, line;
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

enum { TLG_GUARD_SIZE = 32 };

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
enum { TLG_GARBAGE = 64, TLG_MOST_PUSHES = 192, TLG_ROOM = TLG_MOST_PUSHES + 2 * LUA_MINSTACK };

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
    unsigned accesses; // through references, that have steps
    const tide_counters *counters;
    const struct tlg_call *calling; // the last call out
    bool disturbed;                 // a finalizer has changed the world, so addresses may be wrong
    bool running, translating;
    td_arena scratch; // for the translator
    struct tlg_translator *translator;

    const tl_signature *signature;
    int function_count;
    const char *refusal; // that lasts
    bool profiles;       // it times its lines
    tlg_note *line;      // that is being timed
    double line_began;
    uint64_t types_version;

    // What a reset drops: words, constants, and what was read of functions.
    td_arena lasting;
    tlg_word_use *uses;
    int word_count, word_capacity, places;
    uint32_t stamp;
    uint16_t row_word, dt_word, event_word, *function_words;
    struct tlg_site *sites;
    struct tlg_query_loop *loops;
    tlg_note *notes;

    // What a flush drops: steps, and what they assume.
    td_arena code;
    tlg_step *entry, *next, *block_end;
    tlg_step *last;    // that was written, unless a label follows it
    double last_float; // that the step before a stub gave
    size_t size;       // in bytes
    unsigned generation;
    struct tlg_assumption *assumptions;

    bool must_flush, must_reset;
    bool metatables_vary;
    unsigned overflows;
};

// execute.c

// Runs steps from `step` until the rows are done.
void tlg_execute(tlg_program *p, tlg_step *step);

// Moves the objects that are listed down to the floor, and drops the rest.
void tlg_keep_only(tlg_program *p, const tlg_list *objects);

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
