// The general tier: runs any Lua function a step at a time, with numbers in typed words, components read in place, and
// tables reached through Lua's API. What it has no step for, it has Lua do, and then carries on.
//
// A program is translated while it runs. Each stretch of code is translated when it is first reached, for the types
// that are there then, and again if it is reached with others.
#ifndef TL_GENERAL_GENERAL_H
#define TL_GENERAL_GENERAL_H

#include "query/signature.h"

typedef struct tlg_program tlg_program;

// Pushes a program for the `count` functions on top of the stack, which it pops. Each row is given to all of them in
// turn. The signature must outlive it. One that `profiles` is slower, and notes the time of each line. May raise.
tlg_program *tlg_push(lua_State *L, const tl_signature *signature, int count, bool profiles);

// Why the program cannot run now, or NULL if it can.
const char *tlg_refusal(const tlg_program *program);

// Pushes the function that runs the program whose userdata is at `index`, and its one argument. It takes the batch's
// rows from `row` to `end`, and stops at one that is out of date. Call it in protected mode, and then tlg_finish, which
// returns the row that it got to, or at which it raised. Neither raises.
void tlg_push_run(lua_State *L, int index, tide_batch *batch, size_t row, size_t end);
size_t tlg_finish(tlg_program *program);

// Pops another closure of the first function's code, which takes that one's place. Never raises.
void tlg_replace_function(lua_State *L, int index);

// For a message handler. If the function at `level` of the stack is a program, appends a line of a traceback for each
// inlined call that led to its last call out, and returns true.
bool tlg_trace(lua_State *L, int level, luaL_Buffer *out);

// The module's `push_compiled_line`, for an error in Tide's own Lua that the last call out ran or was part of.
bool tlg_push_line(lua_State *L, int level);

typedef enum tlg_topic {
    TLG_CALLS_C,   // the detail names the function, as it does for the next three
    TLG_CALLS_LUA, // that is not inlined, since it is one of many, or is called too deep
    TLG_RECURSES,
    TLG_CALLS_SLOWLY,  // a function that has steps of its own, but not for these arguments
    TLG_LEAVES_TO_LUA, // another instruction, which the detail describes
    TLG_NO_MEMBER,     // the detail is the whole message
    TLG_LIFTED,        // a loop that runs in blocks
    TLG_LINE,          // of a program that profiles
} tlg_topic;

// Something that a scripter may want to know about a line.
typedef struct tlg_note {
    struct tlg_note *next;
    tlg_topic topic;
    const char *source, *detail;
    int line;
    uint64_t count; // how often it has happened
    double seconds;
} tlg_note;

// Pushes the steps that it has so far, as text. May raise.
void tlg_push_listing(lua_State *L, const tlg_program *program);

// How many times it has had Lua run an instruction or a function. Steps that it had to drop count too.
uint64_t tlg_calls_out(const tlg_program *program);

// At how many places it indexes a reference, each of which would be a call in the interpreter.
unsigned tlg_accesses(const tlg_program *program);

// These last until the program next runs.
const tlg_note *tlg_notes(const tlg_program *program);

#endif
