// The translator's parts, as they see each other. It follows a function's instructions with a state, which says what
// is known of each register, and writes steps for just that case.
//
//   version   The steps that follow a label, a place where ways join, for one state. A label has a few.
//   virtual   A table, closure or reference that exists only in the state, as its parts. It is made real if it escapes.
//   observe   To look at a value as the program runs. The steps written so far must run first, so the translator
//             stops at a stub, and begins the instruction again when that is reached.
//   excerpt   A Lua function that runs one instruction: the way out for every case that has no steps. See bytecode.h.
//
// So an instruction may begin again at any time until it gives its results. Until then it may change how the state
// holds a value but not what the value is, and it must not write steps, and then observe, without such a change.
#ifndef TL_GENERAL_TRANSLATOR_H
#define TL_GENERAL_TRANSLATOR_H

#include "machine.h"

#include <setjmp.h>
#include <string.h>

enum {
    TLG_MAX_DEPTH = 12,     // of inlined calls
    TLG_MAX_VALUES = 768,   // of all their registers
    TLG_MAX_ARGUMENTS = 64, // of an inlined call
    TLG_MAX_LISTED = TLB_MAX_REGISTERS + TLG_MAX_ARGUMENTS,
    TLG_MAX_FIELDS = 16, // of a virtual table
    TLG_MAX_PARTS = 1 + 2 * TLG_MAX_FIELDS,
    TLG_MAX_VIRTUALS = 512, // references stop at twice the next, and each local may yet be captured
    TLG_MANY_VIRTUALS = 96, // from here on new ones are made real, and calls are not inlined
    TLG_MAX_MISSES = 8,     // objects that one instruction tells apart
    TLG_MAX_WORDS = 1 << 16,
    TLG_MOST_BYTES = 8 << 20, // of steps, their stubs and their sites
};

typedef enum tlg_form {
    TLG_FREE,
    TLG_NEW,        // a table, with room for `n` elements and `offset` other keys: its metatable, then keys and values
    TLG_CLOSURE,    // `about` is its code; the function that made it, then a variable for each local that it captures
    TLG_VARIABLE,   // a captured local: its value; or if `n` is not zero, a real closure whose upvalue `n` it is
    TLG_QUERY_LOOP, // the iterator of q:iter. `about` is a tlg_query_loop.
    TLG_MAP_LOOP,   // that of `pairs` on a map. `about` is its walk; the map, and the list of the keys given
    TLG_LINK_LOOP,  // that of world:targets or world:sources. `about` is its list; the entity, and the position
    TLG_COMPONENT,  // this and those below are references to a value of the type `n`, with the parts below
    TLG_RESOURCE,
    TLG_EVENT,
    TLG_LINK,  // its owner is the source, and its key the target
    TLG_KEPT,  // one that Lua has, which leads inside a root of the type `offset`
    TLG_CHILD, // its owner is a reference. It lies `offset` bytes into that, or if that is negative is an element.
} tlg_form;

// The owner is an entity, an event's number or a parent. The object is the userdata, once there is one. The address is
// dropped when other code may have run, and found again when it is needed.
enum { TLG_OWNER, TLG_KEY, TLG_OBJECT, TLG_ADDRESS, TLG_REFERENCE_PARTS };

typedef struct tlg_virtual {
    const void *about;
    int32_t n, offset;
    uint8_t form, count;
    bool readonly;
    bool marked;    // as changed, since its address was found
    tlg_value real; // that has just taken its place everywhere in the state
    tlg_value parts[TLG_MAX_PARTS];
} tlg_virtual;

// A function, as called along one chain of inlined calls.
typedef struct tlg_site {
    const tlb_function *function;
    struct tlg_site *caller, *sibling, *callees;
    int caller_pc;
    unsigned generation; // of `labels`
    struct tlg_label **labels;
} tlg_site;

// Its values are its function, its varargs, and from `base` on its registers.
typedef struct tlg_frame {
    tlg_site *site;
    int pc, base, varargs;
} tlg_frame;

// How far the present instruction has come.
typedef enum tlg_phase {
    TLG_NEXT_ROW,  // these two come before a row's function has a frame
    TLG_ARGUMENTS, //
    TLG_ARRIVE,    // it may be a label
    TLG_START,
    TLG_READY,       // its inputs are taken
    TLG_FETCHED,     // the result is what a look-up in the subject gave
    TLG_MISSED,      // the subject lacks the key
    TLG_GENERIC,     // it is left to an excerpt
    TLG_MEMBER,      // the result is a value of the enum `type`, which has yet to be named
    TLG_LIFT,        // its q:iter has entities enough to be run as a q:each
    TLG_LIFTED_LOOP, // which has run
    TLG_DELIVER,     // its results are given
} tlg_phase;

// What an instruction's results stand for.
typedef enum tlg_meaning {
    TLG_AS_GIVEN,
    TLG_AS_ELEMENT, // the one that `ipairs` has come to, whose position is the last input
    TLG_AS_JUMP,    // whether a test jumps, and not its outcome
} tlg_meaning;

typedef struct tlg_state {
    tlg_guard *guard; // the last, unless the epoch may have moved since
    uint8_t phase;
    uint8_t misses; // objects that this instruction has been translated for already
    uint8_t forks;  // tests that have failed since the last label
    bool joins;     // the next instruction is a label, whatever the code says
    uint8_t meaning;
    bool allocated; // since addresses were last known to be right
    tide_type_id type;
    const tlg_note *line; // that is being timed, if that is known
    int back_from;        // one more than the position of the backward jump that led here, or zero
    int pushes;           // since room was last made
    int function;         // which of the program's
    int depth, value_count, input_count, result_count, virtual_count;
    tlg_value subject; // the table that is being indexed, at the end of a chain of __index

    tlg_frame frames[TLG_MAX_DEPTH];
    tlg_value values[TLG_MAX_VALUES];
    tlg_value inputs[TLG_MAX_LISTED], results[TLG_MAX_LISTED];
    tlg_virtual virtuals[TLG_MAX_VIRTUALS];
} tlg_state;

// A state, packed.
typedef struct tlg_snapshot tlg_snapshot;

typedef struct tlg_translator {
    tlg_program *p;
    lua_State *L;
    int top;         // of its stack, as the steps have it
    tlg_step *first; // that has been written, and has not run
    bool behind;     // those steps change something
    bool ended;
    struct tlg_comparison *comparison;
    jmp_buf stop;
    tlg_state s, start;
} tlg_translator;

// Where a value lies in C memory.
typedef struct tlg_address {
    uint16_t word;
    int32_t offset;
} tlg_address;

#define TLG_IS(what) ((tlg_value){.kind = (what)})

static inline tlg_frame *tlg_here(tlg_translator *t) { return &t->s.frames[t->s.depth - 1]; }
static inline const tlb_function *tlg_function(tlg_translator *t) { return tlg_here(t)->site->function; }
static inline const tlb_code *tlg_code(tlg_translator *t) { return &tlg_function(t)->code[tlg_here(t)->pc]; }
static inline tlg_value tlg_boolean(bool value) { return TLG_IS(value ? TLG_TRUE : TLG_FALSE); }
static inline bool tlg_is_number(tlg_value value) { return value.kind == TLG_INT || value.kind == TLG_FLOAT; }
static inline bool tlg_same(tlg_value a, tlg_value b) { return a.kind == b.kind && a.word == b.word; }

static inline bool tlg_is_constant(const tlg_translator *t, tlg_value value) {
    return tlg_has_word(value) && t->p->uses[value.word].constant;
}

// Of a constant, or of any word after tlg_observe.
static inline tlg_word tlg_word_now(const tlg_translator *t, tlg_value value) { return t->p->words[value.word]; }

// NULL unless the value is a virtual of that form. Any reference will do for TLG_COMPONENT.
static inline tlg_virtual *tlg_as(tlg_translator *t, tlg_value value, tlg_form form) {
    tlg_virtual *found = value.kind == TLG_VIRTUAL ? &t->s.virtuals[value.word] : NULL;
    return found && (form == TLG_COMPONENT ? found->form >= form : found->form == form) ? found : NULL;
}

// words.c: words and constants.

uint16_t tlg_add_word(tlg_program *p, bool constant);
tlg_value tlg_new_value(tlg_translator *t, tlg_kind kind);
tlg_value tlg_int(tlg_translator *t, lua_Integer value);
tlg_value tlg_float(tlg_translator *t, double value);
uint16_t tlg_pointer(tlg_translator *t, const void *pointer);
tlg_value tlg_text(tlg_translator *t, const char *text);
tlg_value tlg_pop_constant(tlg_translator *t);
void tlg_push_constant(tlg_program *p, tlg_value value);
tlg_kind tlg_kind_at(lua_State *L, int index);
int tlg_lua_type(tlg_translator *t, tlg_value value); // of one that is narrowed
// The word for a step to read. A constant object is given a place, or else a step fetches it.
uint16_t tlg_use(tlg_translator *t, tlg_value value);
// Pushes a value that is not virtual. It observes, unless the value is constant.
void tlg_peek(tlg_translator *t, tlg_value value);
const char *tlg_constant_text(tlg_translator *t, tlg_value value);   // NULL unless it is a constant name
bool tlg_find_made(tlg_translator *t, const void *key, int variant); // pushes it if there is one
void tlg_keep_made(tlg_translator *t, const void *key, int variant); // leaves it on the stack

// state.c

void tlg_visit(tlg_state *s, void (*visit)(tlg_value *value, void *context), void *context);
void tlg_replace(tlg_translator *t, tlg_value old, tlg_value with);
void tlg_sweep(tlg_translator *t);                    // frees the words and virtuals that the state no longer has
bool tlg_is_needed(tlg_translator *t, uint16_t word); // other than as an input
void tlg_find_needed(tlg_translator *t, bool virtuals[TLG_MAX_VIRTUALS]); // the same
tlg_value tlg_new_virtual(tlg_translator *t, tlg_form form, int count);
const tlg_list *tlg_objects_of(tlg_translator *t);
const tlg_snapshot *tlg_save(tlg_translator *t);
void tlg_load(tlg_state *s, const tlg_snapshot *snapshot);
void tlg_copy_state(tlg_state *to, const tlg_state *from);

// emit.c: steps, and what follows when one's test fails.

void *tlg_take(tlg_translator *t, size_t size); // zeroed, until the next flush
tlg_list *tlg_list_of(tlg_translator *t, const tlg_value *values, int count);
tlg_step *tlg_emit(tlg_translator *t, tlg_step step);
tlg_step *tlg_emit_check(tlg_translator *t, tlg_step step); // a test that was just observed to pass
tlg_step *tlg_emit_value(tlg_translator *t, tlg_step step, tlg_kind kind, tlg_value *result);
tlg_value tlg_compute(tlg_translator *t, tlg_op op, tlg_kind kind, tlg_value a, tlg_value b);
tlg_step *tlg_next_step(tlg_translator *t); // the place of the one to be written
void tlg_make_room(tlg_translator *t);
void tlg_or_resume(tlg_translator *t, tlg_step *step, tlg_phase phase);
void tlg_or_retry(tlg_translator *t, tlg_step *step);
void tlg_or_give(tlg_translator *t, tlg_step *step, tlg_value value);
static inline void tlg_or_generic(tlg_translator *t, tlg_step *step) { tlg_or_resume(t, step, TLG_GENERIC); }
void tlg_observe(tlg_translator *t);
void tlg_pause(tlg_translator *t); // returns only if all the steps that were written have run
void tlg_flush(tlg_translator *t);
tlg_kind tlg_narrow(tlg_translator *t, tlg_value *value); // of the state, which is then not TLG_UNKNOWN
bool tlg_pin(tlg_translator *t, tlg_value *value);        // makes an object of the state constant, if it may

// These return true, for `return tlg_give(...)`.
bool tlg_give(tlg_translator *t, tlg_value value);
bool tlg_give_all(tlg_translator *t, const tlg_value *values, int count);
bool tlg_give_test(tlg_translator *t, tlg_step *step); // true if it passes, and false if not

// labels.c

void tlg_join(tlg_translator *t);

// virtuals.c

tlg_value tlg_realize(tlg_translator *t, tlg_value value);                           // the result is not virtual
tlg_value tlg_realize_table(tlg_translator *t, tlg_value table, tlg_value elements); // with room for so many
tlg_value tlg_box(tlg_translator *t, tlg_value value);                               // the result is an object
void tlg_drop_addresses(tlg_translator *t);
void tlg_drop_addresses_of(tlg_translator *t, tlg_form form, tide_type_id type); // with zero, of any type
void tlg_check_addresses(tlg_translator *t); // that no finalizer has made them wrong
// Before what lies `offset` bytes into values of the type may be displaced. Zero is any type, and -1 any offset.
void tlg_realize_children(tlg_translator *t, tide_type_id container, int offset);
void tlg_after_other_code(tlg_translator *t, tlg_step *step); // which calls tlg_other_code_ran
bool tlg_other_code_ran(tlg_program *p);

// variables.c: registers, upvalues and closures.

tlg_value tlg_register(tlg_translator *t, int index);
void tlg_set_register(tlg_translator *t, int index, tlg_value value);
void tlg_prune(tlg_translator *t, const tlb_registers *live);
void tlg_unwrap_variables(tlg_translator *t); // that no closure has any more
tlg_value tlg_get_upvalue(tlg_translator *t, int index);
void tlg_set_upvalue(tlg_translator *t, int index, tlg_value *value);
tlg_value tlg_make_closure(tlg_translator *t, const tlb_function *code);
tlg_value tlg_realize_closure(tlg_translator *t, tlg_value closure);
void tlg_share_upvalue(tlg_translator *t, tlg_value closure, int index, const tlb_capture *capture, tlg_value function,
                       int from);
tlg_value tlg_emit_get_upvalue(tlg_translator *t, tlg_value closure, int index);
void tlg_emit_set_upvalue(tlg_translator *t, tlg_value closure, int index, tlg_value value);
bool tlg_mark_to_close(tlg_translator *t, int index, tlg_value *value);
void tlg_close(tlg_translator *t, int first);

// assume.c. Each gives TLG_DEAD if it may not assume that.

void tlg_emit_guard(tlg_translator *t); // for the assumptions that follow
tlg_value tlg_assume_upvalue(tlg_translator *t, tlg_value function, int index, tide_string name);
tlg_value tlg_assume_field(tlg_translator *t, tlg_value table, tlg_value key);
tlg_value tlg_assume_metatable(tlg_translator *t, tlg_value object);
bool tlg_assume_unmarked(tlg_translator *t, tide_type_id type); // that a store to its values needs no mark
tlg_value tlg_assume_method(tlg_translator *t, const tide_type *type, tlg_value name); // or an operator; nil if none
// Before a store to an upvalue or a field of that name, or to any field of that table. It may pause.
void tlg_note_store(tlg_translator *t, tlg_upvalue names, tlg_value name);
void tlg_after_any_store(tlg_translator *t, tlg_value table); // to a field that is not known, of a table that is not

// notes.c

tlg_note *tlg_note_at(tlg_translator *t, const tlb_code *code, tlg_topic topic, const char *detail);
static inline tlg_note *tlg_note_here(tlg_translator *t, tlg_topic topic, const char *detail) {
    return tlg_note_at(t, tlg_code(t), topic, detail);
}
const char *tlg_callee_name(tlg_translator *t); // or NULL
void tlg_time_line(tlg_translator *t);
void tlg_stop_timing(tlg_program *p);

// The rest translate an instruction, or a call of a function that they know. They return false, having given
// nothing, to leave it to an excerpt.

// translate.c, calls.c and excerpts.c

void tlg_jump(tlg_translator *t, int target);
tlg_value tlg_join_strings(tlg_translator *t, const tlg_value *pieces, int count);
void tlg_fix_results(tlg_translator *t, int count);
void tlg_limit_results(tlg_translator *t);
bool tlg_expand_inputs(tlg_translator *t); // false if the last stays a spread
tlg_site *tlg_site_of(tlg_translator *t, tlg_site *caller, const tlb_function *function, int caller_pc);
bool tlg_can_translate(const tlb_function *function);
const tlb_function *tlg_read_function(tlg_translator *t, tlg_value function); // NULL unless it can be translated
tlg_value tlg_own_function(tlg_translator *t, const char *source); // Lua code that stands in for a C function
const tlg_frame *tlg_script_frame(tlg_translator *t);              // the innermost that is not of such code
void tlg_enter(tlg_translator *t, tlg_site *site, const tlg_value *call, int count); // the function, then arguments
bool tlg_inline(tlg_translator *t, const tlg_value *call, int count);
bool tlg_call(tlg_translator *t);
void tlg_return(tlg_translator *t);
void tlg_leave_to_lua(tlg_translator *t);
bool tlg_call_quietly(tlg_translator *t); // through an excerpt, what runs no other code and changes no assumption
// Calls a real function with no excerpt, and gives its results.
void tlg_emit_call(tlg_translator *t, const tlg_value *call, int count, int results, tlg_note *note, tlg_phase next);

// A call out, as a step has it.
typedef struct tlg_call {
    const tlg_site *site;
    tlg_note *note;       // NULL if it is quiet
    const tlg_list *list; // the function, then the arguments
    int results;
    uint16_t words[];
} tlg_call_out;

// rows.c

void tlg_begin_row(tlg_translator *t);
void tlg_pass_arguments(tlg_translator *t);
void tlg_end_function(tlg_translator *t);

// arith.c

bool tlg_arith(tlg_translator *t);
bool tlg_compare(tlg_translator *t);
// The instruction's last step, which may write over an input that nothing else needs.
tlg_step *tlg_emit_result(tlg_translator *t, tlg_step step, tlg_kind kind, tlg_value *result);
bool tlg_give_computed(tlg_translator *t, tlg_op op, tlg_kind kind, tlg_value a, tlg_value b);
tlg_value tlg_to_float(tlg_translator *t, tlg_value number);
tlg_value tlg_to_int(tlg_translator *t, tlg_value number); // or else an excerpt
void tlg_require_within(tlg_translator *t, tlg_value value, lua_Integer low, lua_Integer high);
tlg_step *tlg_emit_comparison(tlg_translator *t, tlb_op op, tlg_value a, tlg_value b); // of two numbers
bool tlg_raw_equal(tlg_translator *t, tlg_value *a, tlg_value *b);

// tables.c

bool tlg_get(tlg_translator *t, tlg_value *key); // from the subject
bool tlg_set(tlg_translator *t);
bool tlg_length(tlg_translator *t);
bool tlg_set_list(tlg_translator *t);
tlg_value tlg_new_table(tlg_translator *t, int elements, int keys);
tlg_value *tlg_virtual_field(tlg_virtual *table, tlg_value key);        // NULL if it has none
bool tlg_add_field(tlg_virtual *table, tlg_value key, tlg_value value); // false if it is full
int tlg_virtual_length(tlg_translator *t, tlg_virtual *table);          // -1 unless it is a sequence
void tlg_emit_set(tlg_translator *t, tlg_value table, tlg_value key, tlg_value value);
tlg_value tlg_operator_of(tlg_translator *t, tlg_value *operand, const char *name); // of a reference too; as the next
tlg_value tlg_metatable(tlg_translator *t, tlg_value *value);                       // constant, nil, or TLG_DEAD
tlg_value tlg_metafield(tlg_translator *t, tlg_value *value, const char *name);     // the same
bool tlg_is_plain(tlg_translator *t, tlg_value *value);        // makes it a real table, if it is one with no metatable
bool tlg_call_metamethod(tlg_translator *t, const char *name); // of the two inputs

// loops.c and queries.c

bool tlg_begin_for(tlg_translator *t);
void tlg_next_for(tlg_translator *t);
bool tlg_call_iterator(tlg_translator *t);
bool tlg_give_next(tlg_translator *t, tlg_value *table, tlg_value *key);
bool tlg_begins_loop(tlg_translator *t); // the results of this call are all that a `for` is given
bool tlg_begin_pairs(tlg_translator *t, tlg_value map);
tlg_value tlg_realize_map_loop(tlg_translator *t, tlg_value loop);
void tlg_name_element(tlg_translator *t);
bool tlg_next_entity(tlg_translator *t, const tlg_virtual *loop);
bool tlg_call_real_iterator(tlg_translator *t);
void tlg_lift_loop(tlg_translator *t);
void tlg_free_loops(tlg_program *p);

// references.c

tlg_value tlg_new_reference(tlg_translator *t, tlg_form form, tide_type_id type, tlg_value owner, bool readonly);
tlg_value tlg_component(tlg_translator *t, const tide_type *type, tlg_value entity, bool readonly); // true for a tag
tlg_value tlg_child(tlg_translator *t, tlg_value parent, tlg_value key, const tide_type *type, const tide_field *field);
tlg_virtual *tlg_reference(tlg_translator *t, tlg_value *value); // NULL if it is none of this world
tlg_value tlg_realize_reference(tlg_translator *t, tlg_value reference);
const tide_type *tlg_type_of(const tlg_translator *t, const tlg_virtual *reference);
bool tlg_is_readonly(const tlg_translator *t, const tlg_virtual *reference);
tlg_address tlg_address_of(tlg_translator *t, tlg_virtual *reference);
void tlg_mark(tlg_translator *t, tlg_virtual *reference);
// Before a field, or with NULL any element, of the container is displaced: it must have no real reference.
bool tlg_may_displace(tlg_translator *t, tlg_virtual *container, const tide_field *field);

// links.c

tlg_value tlg_link(tlg_translator *t, const tide_type *relation, tlg_value source, tlg_value target); // or true
tlg_value tlg_owner(tlg_translator *t, tide_type_id via, tlg_value entity); // of a query's argument; zero for none
bool tlg_find_link(tlg_program *p, const tlg_step *step);                   // from `a` to `b`, of the relation `n`
bool tlg_next_link(tlg_translator *t, const tlg_virtual *loop);

// world.c: the arguments and results of the world's methods.

// Whether it is a call on the program's own world, with from `least` to `most` arguments after that.
bool tlg_is_method(tlg_translator *t, tlg_value *arguments, int count, int least, int most);
tlg_value tlg_entity_in(tlg_translator *t, tlg_value *value);      // TLG_DEAD if it is neither an integer nor nil
const tide_type *tlg_type_in(tlg_translator *t, tlg_value *value); // that a handle or a name gives, or NULL
// Whether a value of the type can be built from this one, and that value. Nil is its default.
bool tlg_can_give(tlg_translator *t, const tide_type *type, tlg_value *value);
const void *tlg_given(tlg_translator *t, const tide_type *type, tlg_value value);
bool tlg_give_outcome(tlg_translator *t, tlg_value changed); // a word that is one or zero, as a boolean

// fields.c and values.c

bool tlg_reference_get(tlg_translator *t, tlg_value reference, tlg_value *key);
bool tlg_reference_set(tlg_translator *t, tlg_value reference, tlg_value *key, tlg_value *value);
bool tlg_give_place(tlg_translator *t, const tide_type *type, tlg_address at); // what is not read as a reference
bool tlg_give_entity(tlg_translator *t, tlg_value id);
void tlg_name_member(tlg_translator *t);
tlg_value tlg_load_number(tlg_translator *t, tide_kind kind, tlg_address at);
bool tlg_can_copy(tlg_translator *t, const tide_type *type);
tlg_value tlg_copy(tlg_translator *t, const tide_type *type, tlg_address at);
// Whether the two after it can take the value as that type. Only this one of the three may observe.
bool tlg_can_write(tlg_translator *t, const tide_type *type, tlg_value *value);
// The value in scratch memory, where it borrows what it points to. It starts as `initial`, or else as the default.
void *tlg_build(tlg_translator *t, const tide_type *type, const void *initial, tlg_value value);
bool tlg_store(tlg_translator *t, tlg_virtual *reference, const tide_type *type, const tide_field *field,
               tlg_address at, tlg_value value);

// vectors.c

// Loads one as a virtual table. With an owner, it is what `owner[key]` gives; with TLG_DEAD, a copy.
tlg_value tlg_vector_at(tlg_translator *t, const tide_type *type, tlg_address at, tlg_value owner, tlg_value key);
int tlg_vector_size(tlg_translator *t, const tlg_virtual *table); // zero for NULL; the coordinates are its first fields
bool tlg_copy_vector(tlg_translator *t, tlg_value vector);
// Leaves the instruction to Lua unless the real table is a vector of that size. Does not observe.
void tlg_read_real_vector(tlg_translator *t, tlg_value table, int size, tlg_value coordinates[4]);

// containers.c

bool tlg_can_index(tlg_translator *t, const tide_type *type, tlg_value *key);
bool tlg_container_get(tlg_translator *t, tlg_value reference, tlg_value *key);
bool tlg_container_set(tlg_translator *t, tlg_value reference, tlg_value *key, tlg_value *value);
bool tlg_container_length(tlg_translator *t, tlg_virtual *reference);
tlg_step *tlg_find_element(tlg_translator *t, tlg_virtual *container, tlg_value key, tlg_value *address);
bool tlg_list_insert(tlg_translator *t, tlg_value *list, tlg_value *position, tlg_value *value); // NULL is the end
bool tlg_list_remove(tlg_translator *t, tlg_value *list, tlg_value *position);

// The C functions that have steps of their own. Any other is called as Lua would call it.
//
// To add one, write a TLG_BUILTIN in the file of its library, and list it in the table at the end of that file. It ends
// with tlg_give, or returns false to leave the call to Lua. A new table also goes in `lists` in library.c.

typedef struct tlg_builtin {
    const char *name; // such as "math.floor"
    bool (*translate)(tlg_translator *t, tlg_value *arguments, int count, int variant);
    int variant;
} tlg_builtin;

#define TLG_BUILTIN(name)                                                                                              \
    static bool name(tlg_translator *t, TL_UNUSED tlg_value *arguments, TL_UNUSED int count, TL_UNUSED int variant)

// Each ends with a NULL name.
extern const tlg_builtin tlg_base_builtins[], tlg_math_builtins[], tlg_world_builtins[], tlg_link_builtins[],
    tlg_query_builtins[], tlg_search_builtins[], tlg_list_builtins[], tlg_vector_builtins[];

const char *tlg_name_of(tlg_translator *t, tlg_value function); // NULL unless it is a constant that Tide knows
bool tlg_call_host_function(tlg_translator *t);                 // in host.c
bool tlg_has_steps(const char *name);
bool tlg_call_builtin(tlg_translator *t, const char *name);

#endif
